local includes = require "ansible.includes"
local inclusions = require "ansible.inclusions"
local runner = require "ansible.runner"

return ansible.module {
  summary = "Run the tasks of a file.",
  free_form = "file",
  args = { file = { "str", required = true }, apply = { "unevaluated" } },
  facts = true,
  run = function(args, task)
    local entries, frame = includes.load(args.file, includes.frame_of(task))
    inclusions.defer(task, frame.files[#frame.files], function()
      runner.announce(entries, frame)
      runner.run(entries, frame)
    end)
    return { include = args.file }
  end,
}

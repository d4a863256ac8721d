local engine = require "ansible.engine"
local includes = require "ansible.includes"
local inclusions = require "ansible.inclusions"
local roles = require "ansible.roles"

return ansible.module {
  summary = "Run a role.",
  args = engine.runtime.extend(require "ansible.modules._role", { apply = { "unevaluated" } }),
  facts = true,
  run = function(args, task)
    local use = roles.use_of_task(args, task.entry, includes.frame_of(task))
    if use.role.tasks_file then
      includes.in_file(use.frame, use.role.tasks_file)
    end
    inclusions.defer(task, use.key, function()
      roles.announce(use, args.public)
      roles.run(use)
    end)
  end,
}

local includes = require "ansible.includes"

return ansible.module {
  summary = "Put the tasks of a file in this place.",
  free_form = "file",
  args = { file = { "str", required = true } },
  import = function(args, frame)
    local entries, inner = includes.load(args.file, frame)
    return { entries = entries, frame = inner }
  end,
}

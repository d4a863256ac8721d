local command = require "ansible.modules._command"

return ansible.module {
  summary = "Run shell text.",
  differences = { "The result has no `start`, `end` or `delta`." },
  free_form = "cmd",
  options = command.options,
  runs_in_background = true,
  args = command.args { cmd = { "secret", required = true }, executable = { "path" } },
  run = function(args, task)
    local fields = command.run(command.in_shell(args.cmd, args.executable), args, task)
    fields.cmd = args.cmd
    return fields
  end,
}

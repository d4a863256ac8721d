local command = require "ansible.modules._command"

return ansible.module {
  summary = "Run shell text, as `shell` does.",
  differences = { "It runs in `sh` unless `executable` names another, and with no terminal, so lines end in LF." },
  free_form = "cmd",
  options = { "executable" },
  args = { cmd = { "secret", required = true }, executable = { "path" } },
  run = function(args, task)
    return command.run(command.in_shell(args.cmd, args.executable), {}, task)
  end,
}

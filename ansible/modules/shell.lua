local command = require "ansible.modules._command"

return ansible.module {
  summary = "Run shell text.",
  differences = { "The result has no `start`, `end` or `delta`." },
  free_form = "cmd",
  options = command.options,
  args = command.args { cmd = { "secret", required = true }, executable = { "path" } },
  run = function(args, task)
    local text = command.deriving(args.cmd, function(script)
      return args.executable and ("exec %s -c %s"):format(quote(args.executable), quote(script)) or script
    end)
    local fields = command.run(text, args, task)
    fields.cmd = args.cmd
    return fields
  end,
}

local service = require "ansible.modules._service"

return ansible.module {
  summary = "Keep the service of an init script started, stopped or enabled; or restart or reload it.",
  differences = { service.differences.dies, service.differences.script, "The result has no `status`." },
  args = {
    name = { "str", required = true, aliases = { "service" } },
    state = service.state,
    enabled = { "bool" },
    daemonize = { "bool", choices = { false } },
  },
  run = function(args, task)
    if not args.state and args.enabled == nil then
      task:fail "`sysvinit` needs `state` or `enabled`"
    end
    return service.call("sysvinit.service", args, task)
  end,
}

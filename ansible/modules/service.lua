local systemd = require "ansible.modules.systemd_service"

return ansible.module {
  summary = "Keep a service started, stopped or enabled; or restart or reload it.",
  args = systemd.args,
  run = function(args, task)
    if args.daemon_reload or args.masked ~= nil then
      return systemd.run(args, task)
    end
    task:call("server.service", {
      service = args.name,
      running = not args.state and "any" or args.state ~= "stopped",
      restarted = args.state == "restarted",
      reloaded = args.state == "reloaded",
      enabled = args.enabled,
    })
    return { name = args.name, state = args.state, enabled = args.enabled }
  end,
}

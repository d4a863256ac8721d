return ansible.module {
  summary = "Keep a systemd unit started, stopped, enabled or masked; or restart or reload it.",
  args = {
    name = { "str", aliases = { "service", "unit" } },
    state = { "str", choices = { "started", "stopped", "restarted", "reloaded" } },
    enabled = { "bool" },
    masked = { "bool" },
    daemon_reload = { "bool", default = false, aliases = { "daemon-reload" } },
  },
  run = function(args, task)
    if args.daemon_reload then
      task:call("systemd.daemon_reload", {
        force = true,
        _changed_if = function()
          return false
        end,
      })
    end
    if args.name then
      task:call("systemd.service", {
        service = args.name,
        running = not args.state and "any" or args.state ~= "stopped",
        restarted = args.state == "restarted",
        reloaded = args.state == "reloaded",
        enabled = args.enabled,
        masked = args.masked,
      })
    end
    return { name = args.name, state = args.state, enabled = args.enabled }
  end,
}

local manager = require "deploy.tools.systemd_manager"

return operation {
  summary = "Have systemd read its configuration again, if that has changed.",
  details = "`systemd.service` does this for its own unit. `facts.systemd.needs_reload` says what is noticed.",
  example = [[systemd.daemon_reload {}]],
  args = manager.args {
    force = { "boolean", default = false, doc = "Reload even if no change is noticed." },
    reexec = { "boolean", default = false, doc = "Have systemd run itself anew, as after its upgrade, every time." },
  },
  observe = function(args)
    return { changed = facts.systemd.needs_reload(manager.choice(args)) }
  end,
  plan = function(args, seen)
    if args.force or args.reexec then
      local verb = args.reexec and "daemon-reexec" or "daemon-reload"
      return change.run {
        target = "systemctl " .. verb,
        run = manager.command(args, verb),
        expect = manager.expect(args, {}, nil, true),
        surely = true,
      }
    elseif not seen.changed then
      return nil, "no unit has changed"
    end
    local reload = manager.reload(args, seen.changed)
    -- A reload that may not happen would put every later start in doubt.
    reload.expect = reload.maybe and {} or reload.expect
    return reload
  end,
}

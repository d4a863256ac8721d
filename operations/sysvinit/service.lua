local init_script = require "deploy.services.init_script"

local ENABLE = [[if command -v update-rc.d >/dev/null; then
  [ "$2" = disable ] || update-rc.d "$1" defaults || exit
  update-rc.d "$1" "$2"
else
  chkconfig "$1" "$3"
fi]]

return init_script.operation({
  fact = facts.sysvinit.service,
  control = 'control() { (cd / && "/etc/init.d/$name" "$@"); }',
  is_enabled = function(_, found)
    return #found.runlevels > 0
  end,
  enable = function(args, found)
    found.runlevels = args.enabled and { "2", "3", "4", "5" } or json.list {}
    return sh(ENABLE, args.service, args.enabled and "enable" or "disable", args.enabled and "on" or "off")
  end,
}, {
  summary = "Keep the service of a script in `/etc/init.d` running or stopped, and enabled; or restart or reload it.",
  details = "Its `status` must exit with 0 only while it runs. `enabled` uses update-rc.d or chkconfig.",
  example = [[sysvinit.service { service = "cron", enabled = true }]],
})

local init_script = require "deploy.services.init_script"
local recheck = require "deploy.services.recheck"

local ENABLE = [[if command -v update-rc.d >/dev/null; then
  [ "$2" = disable ] || update-rc.d "$1" defaults || exit
  update-rc.d "$1" "$2"
else
  chkconfig "$1" "$3"
fi]]

-- The standard's codes for a program that is dead and has left its pid file or its lock.
local DEAD = { [1] = true, [2] = true }

---@param name string
---@param verb string
---@param readings { now: table, first: table }
---@param later LaterCall[]
---@return Finding?
local function judge(name, verb, readings, later)
  if readings.now.state ~= "stopped" then
    return nil
  elseif DEAD[readings.now.status_code] and recheck.stopped_by(later, name) ~= "named" then
    return recheck.died(name, verb)
  end
  return recheck.by_commands(later, name, recheck.died(name, verb))
end

return init_script.operation({
  name = "sysvinit",
  judge = judge,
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
  details = "Its `status` must exit with 0 only while it runs. `enabled` uses update-rc.d or chkconfig. "
    .. "One that has died by the end of the batch or the run fails.",
  example = [[sysvinit.service { service = "cron", enabled = true }]],
})

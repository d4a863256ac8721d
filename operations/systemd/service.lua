local activity = require "operations.systemd._activity"
local install = require "operations.systemd._install"
local manager = require "deploy.tools.systemd_manager"
local owned = require "deploy.services.owned"
local service = require "deploy.services.operations"
local units = require "deploy.tools.systemd"

---@param args table
---@param seen table
---@return table
local function observe(args, seen)
  local planned = seen.unit and seen.unit.planned_file
  return {
    unit = manager.unit(args),
    user = args.user_mode and not args.user_name and facts.server.whoami() or nil,
    file = planned and fs.lookup(planned, { follow = true, detail = "content" }),
    has_looped = seen.unit and activity.memo(args, seen.unit),
    conditions_met = seen.unit and activity.look_at_conditions(args, seen.unit),
    triggers = seen.unit and install.look_for_triggers(args, seen.unit),
    others = seen.unit
      and (seen.file or not planned)
      and install.look_for_others(args, seen.unit, seen.file and seen.file.content),
    -- A linked unit's file may be anywhere, and only this fact follows changes outside systemd's folders.
    linked = seen.unit and seen.unit.linked_to and facts.systemd.unit_of(args.service, false),
  }
end

local INVALID = "systemd rejects the files of %s, so it cannot start again; `systemd-analyze verify %s` says why"
local CHECK_LOADED = [[case $(manager show -p LoadState -- "$1") in *=bad-setting | *=error)
  echo "$2" >&2; exit 1 ;; esac]]

---@param args table
---@return boolean?
local function is_wanted(args)
  return args.running == true or args.enabled
end

--- A unit that systemd rejects goes on running, and may go on asking for a reload, so that is checked at once.
---@param args table
---@param unit table
---@return Change
local function reload(args, unit)
  local planned = manager.reload(args, is_unknown(unit.stale) and unit.stale or args.service)
  planned.reason = not unit.stale and "systemd has rejected the files of " .. args.service or planned.reason
  local check = manager.script(args, CHECK_LOADED, args.service, INVALID:format(args.service, args.service))
  check.label = "systemctl show -p LoadState " .. args.service
  planned.run = { planned.run, is_wanted(args) and check or nil }
  return planned
end

local unmask = operation {
  observe = observe,
  plan = function(args, seen)
    return install.mask(args, seen.unit)
  end,
}

local converge = operation {
  observe = observe,
  owns = function(args, seen)
    local unit, user_mode, user_name, machine = seen.linked or seen.unit, manager.choice(args)
    local place =
      { init = "systemd", service = unit.id, user_mode = user_mode, user_name = user_name, machine = machine }
    return owned.resources(args, place, { running = unit.running, enabled = unit.enabled, user = seen.user })
  end,
  plan = function(args, seen)
    local unit, changes = seen.linked or seen.unit, {}
    if not unit.exists and service.needs_it(args) then
      missing(("the unit %s does not exist"):format(args.service))
    elseif unit.masked and (args.running == true and not unit.running or args.enabled) then
      refuse(("%s is masked; set `masked = false` to use it"):format(args.service))
    elseif seen.file and seen.file.content then
      install.foresee(unit, seen.file.content, seen.others or {})
    end
    local enable, why_not = install.enable(args, unit, seen)
    -- systemd does not always notice that the drop-ins of a unit which it has rejected were mended.
    changes[#changes + 1] = (unit.stale or unit.invalid and is_wanted(args)) and reload(args, unit) or nil
    changes[#changes + 1] = activity.plan(args, unit, seen)
    changes[#changes + 1] = enable
    changes[#changes + 1] = args.masked and install.mask(args, unit) or nil
    changes[#changes + 1] = args.command and activity.command(args, unit) or nil
    local condition = not unit.exists and " does not exist" or unit.state == "failed" and " has failed"
    return changes, why_not or condition and args.service .. condition or nil
  end,
  recheck = function(args, seen, earlier)
    return activity.adopt(args, seen.linked or seen.unit, earlier)
  end,
}

local listen = operation {
  observe = function(args)
    return { unit = manager.unit(args) }
  end,
  plan = function(args, seen)
    return activity.listen(args, seen.unit)
  end,
}

return operation {
  summary = "Keep a systemd unit running or stopped, enabled or masked; or restart or reload it.",
  details = "It takes any kind of unit: `backup.timer`, `worker@1`. If its files changed, systemd is reloaded. "
    .. "A unit that is not up `settle` seconds after a start, restart or reload fails, with the end of its journal. "
    .. "So does a service that has died by the end of the batch or the run. "
    .. "Stopping an absent unit is `skipped`. So is enabling one with no `[Install]` section, "
    .. "but for a lasting service in `/etc/systemd/system` that nothing else starts, that is an error. "
    .. "Disabling one that has none, but that a boot starts, is an error too. One that has only `Also=` is enabled "
    .. "when those units are. A socket that does not listen where its files say is restarted, with its service. "
    .. "Where `ssh.socket` listens for sshd, a restart or reload of `ssh` moves it to sshd's `Port`, or fails. "
    .. "A service that is stopped or disabled can still be started by its socket or timer, so name that too. "
    .. "A oneshot service without `RemainAfterExit` is never running, so `running = true` runs it every time.",
  example = [[systemd.service { service = "nginx", enabled = true }]],
  subject = "service",
  args = service.args(manager.args {
    masked = { "boolean", doc = "Whether it is barred from starting. With true, `running` defaults to false." },
    daemon_reload = { "boolean", default = false, doc = "Do `systemd.daemon_reload` first, which looks at all units." },
  }),
  prepare = function(args, is_left_over)
    service.prepare(args, is_left_over)
    args.service = units.full_name(args.service)
    if args.masked and (args.running == true or args.enabled) then
      refuse("a masked unit cannot be started or enabled")
    end
  end,
  independent = true,
  owns = "steps",
  steps = function(args)
    local steps = {}
    if args.daemon_reload then
      steps[1] = step(
        "systemd.daemon_reload",
        { user_mode = args.user_mode, user_name = args.user_name, machine = args.machine }
      )
    end
    steps[#steps + 1] = args.masked == false and step(unmask, args) or nil
    steps[#steps + 1] = step(converge, args)
    steps[#steps + 1] = args.service:find("%.socket$") and step(listen, args) or nil
    return steps
  end,
}

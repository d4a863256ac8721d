-- Starting, stopping, restarting and reloading a unit.
local manager = require "operations.systemd._manager"
local service = require "deploy.services.operations"

local activity = {}

-- systemctl succeeds as soon as a simple service is forked, so the unit is looked at again a little later. Another
-- invocation id then means that it died and systemd started it again.
local BRING_UP = [[verb=$1 unit=$2 settle=$3 journal=$4
look() {
  state=$(manager show --property=ActiveState,InvocationID,NeedDaemonReload,Type,ConditionResult -- "$unit") || exit
}
has() { case $state in *"$1"*) return 0;; esac; return 1; }
invocation() { rest=${state#*InvocationID=}; printf %s "${rest%%[!0-9a-f]*}"; }
give_up() {
  journalctl --sync 2>/dev/null
  journalctl --quiet --no-pager --output=cat --lines=8 "$journal=$unit" >&2
  echo "$unit $1" >&2
  exit 1
}
look
if has NeedDaemonReload=yes; then manager daemon-reload || exit; fi
# Failures before the fix would count against the unit's start limit.
if has ActiveState=failed; then manager reset-failed -- "$unit"; fi
manager "$verb" -- "$unit" || give_up "failed to $verb"
look
! has ConditionResult=no || has ActiveState=active || give_up "was not started: one of its conditions is not met"
! has Type=oneshot || exit 0
first=$(invocation)
case $unit in *.service) sleep "$settle"; look;; esac
has ActiveState=active || has ActiveState=reloading || give_up "is not running after its $verb"
case $state in *InvocationID=*) [ "$first" = "$(invocation)" ] || give_up "died after its $verb";; esac]]

--- An `expect` for a unit that starts or stops, and for those that go with it.
---@param args table
---@param unit table
---@param running boolean
---@return table
local function expect_running(args, unit, running)
  local affected = { [unit.id] = not unit.oneshot }
  for _, name in ipairs(running and unit.starts or unit.stops) do
    affected[name] = true
  end
  return manager.expect(args, function(other)
    if affected[other.id] and not (running and (other.oneshot or other.masked or not other.exists)) then
      other.running, other.state = running, running and "active" or "inactive"
    end
  end)
end

--- The change that `running`, `restarted` and `reloaded` ask for, if any.
---@param args table
---@param unit table
---@return Change?
function activity.plan(args, unit)
  local verb = service.verb(args, unit.running, unit.state == "inactive" or unit.state == "failed")
  if not verb then
    return nil
  end
  local journal = manager.choice(args) and "--user-unit" or "--unit"
  local command = verb == "stop" and manager.command(args, "stop", "--", args.service)
    or manager.script(args, BRING_UP, verb, args.service, tostring(args.settle), journal)
  command.label = ("systemctl %s %s"):format(verb, args.service)
  local planned = service.change(args, verb, command)
  if unit.oneshot and verb == "start" then
    local reason = args.service .. " is a oneshot unit, so it runs every time"
    planned = change.run { target = "start " .. args.service, reason = reason, run = planned.run, stale = everything }
  end
  planned.expect = expect_running(args, unit, verb ~= "stop")
  return planned
end

return activity

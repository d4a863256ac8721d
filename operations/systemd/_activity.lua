-- Starting, stopping, restarting and reloading a unit.
local manager = require "operations.systemd._manager"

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
manager "$verb" -- "$unit" || give_up "failed to $verb"
look
! has ConditionResult=no || has ActiveState=active || give_up "was not started: one of its conditions is not met"
! has Type=oneshot || exit 0
first=$(invocation)
case $unit in *.service) sleep "$settle"; look;; esac
has ActiveState=active || has ActiveState=reloading || give_up "is not running after its $verb"
case $state in *InvocationID=*) [ "$first" = "$(invocation)" ] || give_up "died after its $verb";; esac]]

---@param args table
---@param verb string
---@return Command[]
local function bring_up(args, verb)
  local journal = manager.choice(args) and "--user-unit" or "--unit"
  local command = manager.script(args, BRING_UP, verb, args.service, tostring(args.settle), journal)
  return args.validate and { sh(args.validate), command } or { command }
end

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

---@param args table
---@param unit table
---@return Change
local function start(args, unit)
  local fields = {
    target = args.service,
    reason = args.service .. (unit.oneshot and " is a oneshot unit, so it runs every time" or " is not running"),
    run = bring_up(args, "start"),
    expect = expect_running(args, unit, true),
    stale = everything,
    surely = args.restarted or args.reloaded,
  }
  if unit.oneshot then
    return change.run(fields)
  end
  fields.before, fields.after = { running = false }, { running = true }
  return change.update(fields)
end

--- The change that `running`, `restarted` and `reloaded` ask for, if any.
---@param args table
---@param unit table
---@return Change?
function activity.plan(args, unit)
  if args.running == false then
    return unit.state ~= "inactive"
        and unit.state ~= "failed"
        and change.update {
          target = args.service,
          before = { running = true },
          after = { running = false },
          reason = args.service .. " is running",
          run = manager.command(args, "stop", "--", args.service),
          expect = expect_running(args, unit, false),
          stale = everything,
        }
      or nil
  elseif not unit.running then
    return args.running == true and start(args, unit) or nil
  end
  local verb = args.restarted and "restart" or args.reloaded and "reload"
  return verb
      and change.run {
        target = verb .. " " .. args.service,
        reason = ("a %s was asked for"):format(verb),
        run = bring_up(args, verb),
        expect = expect_running(args, unit, true),
        stale = everything,
        surely = args.running == true,
      }
    or nil
end

return activity

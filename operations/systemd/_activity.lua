-- Starting, stopping, restarting and reloading a unit.
local health = require "operations.systemd._health"
local manager = require "deploy.tools.systemd_manager"
local recheck = require "deploy.services.recheck"
local service = require "deploy.services.operations"
local sockets = require "operations.systemd._sockets"
local units = require "deploy.tools.systemd"

local activity = {}

-- systemctl succeeds as soon as a simple service is forked, so the unit is looked at again a little later. Another
-- invocation id then means that it died and systemd started it again.
local BRING_UP = [[verb=$1 unit=$2 settle=$3 left_over=$4 may_be_skipped=$5 newline='
'
look() {
  state=$(manager show -p ActiveState,InvocationID,NeedDaemonReload,Type,ConditionResult,NRestarts -- "$unit") || exit
}
has() { case $state in *"$1"*) return 0;; esac; return 1; }
invocation() { rest=${state#*InvocationID=}; printf %s "${rest%%[!0-9a-f]*}"; }
give_up() {
  said=$(journal --output=cat --all --lines=200 "--since=@$began" | grep -aEv "$left_over")
  # What a restart's old process said as it ended is no part of this start.
  [ "$verb" != restart ] || case $newline$said in *"${newline}Stopped "*"$newline"*)
    said=$newline$said; said=${said#*"${newline}Stopped "}; said=${said#*"$newline"};;
  esac
  [ -z "$said" ] || printf '%s\n' "$said" >&2
  echo "$unit $1" >&2
  exit 1
}
look
if has NeedDaemonReload=yes; then manager daemon-reload || exit; fi
# Failures before the fix would count against the unit's start limit.
if has ActiveState=failed || { [ "$verb" != reload ] && has NRestarts= && ! has NRestarts=0; }; then
  manager reset-failed -- "$unit"
fi
# With %6N, the date of uutils drops leading zeros. That of BusyBox may know no %N.
began=$(date +%s.%N)
case $began in *.?????????) began=${began%???};; *) began=${began%%.*};; esac
act || give_up "failed to $verb"
look
if has ConditionResult=no && ! has ActiveState=active; then
  [ -n "$may_be_skipped" ] || give_up "was not started: one of its conditions is not met"
  echo skipped
  exit 0
fi
! has Type=oneshot || exit 0
first=$(invocation)
case $unit in *.service) [ "${DEPLOY_WATCHES_LATER-}" ] || { sleep "$settle"; look; };; esac
has ActiveState=active || has ActiveState=reloading || give_up "is not running after its $verb"
case $state in *InvocationID=*) [ "$first" = "$(invocation)" ] || give_up "died after its $verb";; esac]]

--- An `expect` for a unit that starts or stops, and for those that go with it.
---@param args table
---@param unit table
---@param running boolean
---@return table
local function expect_running(args, unit, running)
  local affected, about = { [unit.id] = not unit.oneshot }, { { id = unit.id } }
  for _, name in ipairs(running and unit.starts or unit.stops) do
    affected[name], about[#about + 1] = true, { id = name }
  end
  return manager.expect(args, about, function(other)
    if affected[other.id] and not (running and (other.oneshot or other.masked or not other.exists)) then
      other.running, other.state = running, running and "active" or "inactive"
      other.deaf = other.id ~= unit.id and other.deaf
    end
  end)
end

--- The fact that says whether it kept dying in an earlier run. The file tells two users' units apart.
---@param args table
---@param unit table
---@return Fact
function activity.memo(args, unit)
  return recheck.memo("systemd", unit.id, table.concat(manager.options(args), " "), args.user_mode and unit.file or "")
end

---@param unit table
---@return string?
local function trouble(unit)
  return unit.state == "failed" and "has failed"
    or unit.state == "activating" and unit.sub_state:find("auto%-restart") and "keeps dying"
    or nil
end

---@param args table
---@param unit table
---@param verb string
---@return Recheck?
local function recheck_of(args, unit, verb)
  if verb == "stop" or unit.oneshot or not args.service:find("%.service$") then
    return nil
  end
  return {
    fact = facts.systemd.health(args.service, manager.choice(args)),
    after = recheck.after(args.settle),
    check = health.check(args, verb),
    memo = activity.memo(args, unit),
  }
end

--- How long to wait for a service that the call has not watched.
---@param args table
---@return number
local function unwatched(args)
  return args.settle > 0 and math.max(args.settle, recheck.MINIMUM_AGE) or 0
end

--- The checks for a unit, and for the services that start and stop with it, as a database's clusters do.
---@param args table
---@param unit table
---@param verb string
---@return Recheck[]
local function rechecks_of(args, unit, verb)
  local found, is_started = { recheck_of(args, unit, verb) }, {}
  for _, name in ipairs((verb == "start" or verb == "restart") and not unit.oneshot and unit.starts or {}) do
    is_started[name] = name:find("%.service$") ~= nil
  end
  for _, name in ipairs(unit.stops) do
    if is_started[name] then
      is_started[name] = false
      found[#found + 1] = {
        fact = facts.systemd.health(name, manager.choice(args)),
        after = unwatched(args),
        check = health.check_part(merge(args, { service = name }), verb),
        memo = activity.memo(args, unit),
      }
    end
  end
  return found
end

--- Instances of one template are usually copies of each other, which must not all go down together.
---@param name string
---@return string
local function family(name)
  return (name:gsub("@.*", "@"))
end

--- Lets unrelated work go on while the unit settles. Whoever asks for a longer watch gets it in full.
---@param fields Recheck That of the unit itself.
---@param args table
---@param unit table
local function settle_later(fields, args, unit)
  local needs = { family(unit.id) }
  for _, names in pairs { unit.starts, unit.stops, unit.follows } do
    for _, name in ipairs(names) do
      needs[#needs + 1] = family(name)
    end
  end
  fields.settle = { seconds = args.settle, name = needs[1], needs = needs }
  fields.check = health.from_start(fields.check)
end

--- The check for a unit that is found running, if a package or a command may just have started it.
---@param args table
---@param unit table
---@param earlier LaterCall[]
---@return Recheck?
function activity.adopt(args, unit, earlier)
  local fields = args.running == true and recheck_of(args, unit, "start")
  return fields and recheck.may_have_started(earlier, args.service) and merge(fields, { after = unwatched(args) })
    or nil
end

--- The change for `command`, which is checked again if it is one such as "try-restart" and the unit is to be up.
---@param args table
---@param unit table
---@return Change
function activity.command(args, unit)
  local run = manager.command(args, service.command_words(args))
  table.move({ "--", args.service }, 1, 2, #run + 1, run)
  local planned, word = service.command(args, run), service.command_words(args)
  local verb = word:find("start$") and "restart" or word:find("reload$") and "reload"
  if verb and (args.running == true or args.running == "any" and unit.running) then
    planned.recheck = rechecks_of(args, unit, verb)
    for _, fields in ipairs(planned.recheck) do
      fields.after = unwatched(args)
    end
  end
  return planned
end

---@param args table
---@param unit table
---@param verb string
---@param may_be_skipped boolean?
---@return Command
local function command_for(args, unit, verb, may_be_skipped)
  local script = units.journal(manager.choice(args)) .. sockets.act(args, unit, verb) .. BRING_UP
  local command = verb == "stop" and manager.command(args, "stop", "--", args.service)
    or manager.script(
      args,
      script,
      verb,
      args.service,
      tostring(args.settle),
      health.LEFT_OVER,
      may_be_skipped and "yes" or ""
    )
  command.label = ("systemctl %s %s"):format(verb, args.service)
  return command
end

--- The change for a socket that a reload has left without its addresses, if it needs one.
---@param args table
---@param unit table
---@return Change?
function activity.listen(args, unit)
  if not (unit.running and unit.deaf) then
    return nil
  end
  local command, is_doubtful = command_for(args, unit, "restart"), is_unknown(unit.deaf)
  return change.update {
    target = args.service,
    before = { listening = false },
    after = { listening = true },
    reason = not is_doubtful and args.service .. " does not listen where its files say",
    maybe = is_doubtful and "its addresses may change, and it is then restarted with its service",
    run = args.validate and { sh(args.validate), command } or command,
    expect = expect_running(args, unit, true),
    stale = everything,
  }
end

--- The fact that tells whether systemd would skip a start, where the call allows for that.
---@param args table
---@param unit table
---@return Fact?
function activity.look_at_conditions(args, unit)
  return args.may_be_skipped
      and args.running == true
      and unit.exists
      and not unit.running
      and facts.systemd.conditions_met(args.service, manager.choice(args))
    or nil
end

--- A start that systemd is likely to skip. It is tried all the same, since systemd has the last word.
---@param args table
---@param unit table
---@return Change
local function try_start(args, unit)
  local rechecks = rechecks_of(args, unit, "start")
  for _, fields in ipairs(rechecks) do
    fields.check = health.if_started(fields.check)
  end
  return change.run {
    target = "start " .. args.service,
    reason = ("systemd skips %s while one of its conditions is not met"):format(args.service),
    run = service.change(args, "start", command_for(args, unit, "start", true)).run,
    changed_if = function(out)
      return not out.stdout:find("skipped\n$")
    end,
    recheck = rechecks[1] and rechecks,
    stale = everything,
  }
end

--- The change that `running`, `restarted` and `reloaded` ask for, if any.
---@param args table
---@param unit table
---@param seen { has_looped: boolean?, conditions_met: boolean? } The values of `memo` and `look_at_conditions`.
---@return Change?
function activity.plan(args, unit, seen)
  local has_looped = seen.has_looped
  args = service.after_loop(args, has_looped)
  local verb = service.verb(args, unit.running, unit.state == "inactive" or unit.state == "failed")
  if not verb then
    return nil
  elseif verb == "start" and seen.conditions_met == false and activity.look_at_conditions(args, unit) then
    return try_start(args, unit)
  end
  local planned = service.change(args, verb, command_for(args, unit, verb), trouble(unit))
  if unit.oneshot and verb == "start" then
    local reason = args.service
      .. " is a oneshot unit, so it runs every time"
      .. (unit.state == "failed" and "; it failed last time" or "")
    planned = change.run { target = "start " .. args.service, reason = reason, run = planned.run, stale = everything }
  end
  planned.expect = expect_running(args, unit, verb ~= "stop")
  local rechecks = rechecks_of(args, unit, verb)
  local is_brief = args.settle > 0 and args.settle <= recheck.SETTLE and not args.command
  if is_brief and verb ~= "reload" and recheck_of(args, unit, verb) then
    settle_later(rechecks[1], args, unit)
  end
  return rechecks[1] and recheck.add(planned, rechecks, has_looped) or planned
end

return activity

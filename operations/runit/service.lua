local folders = require "operations.runit._folders"
local owned = require "deploy.services.owned"
local recheck = require "deploy.services.recheck"
local service = require "deploy.services.operations"

-- runsv starts a dead service again at once, so only an unchanged pid shows that it stayed up.
-- sv compares whole seconds, so it takes a process that has only just started for the restarted one.
local BRING_UP = folders.AWAIT
  .. [[look() { status=$(sv status "$1"); pid=${status#*\(pid }; pid=${pid%%\)*}; }
is_up() { case $status in run:*) return 0;; esac; return 1; }
look "$1"
old=$pid waits=0
sv -w "$2" "$3" "$1" >&2 || exit
look "$1"
while [ "$3" = restart ] && { ! is_up || [ "$pid" = "$old" ]; } && [ $((waits += 1)) -le 3 ]; do
  sleep 1
  look "$1"
done
first=$pid
sleep "$4"
look "$1"
if is_up && [ "$pid" = "$first" ]; then exit 0; fi
printf '%s\n' "$status" "${1##*/} is not running after its $3" >&2
exit 1]]
local STOP = folders.AWAIT .. [[sv -w "$2" stop "$1" >&2]]

--- runsv keeps no count, so another process with no command in between means that the first one died.
---@param name string
---@param verb string
---@return fun(now: table|false, first: table|false, later: LaterCall[]): Finding?
local function check(name, verb)
  return function(now, first, later)
    if not first then
      return { remember = now and now.wanted and verb ~= "reload" }
    elseif not (now and now.wanted) or now.pid and now.pid == first.pid then
      return nil
    end
    local was_told = now.last_command ~= first.last_command
      or not now.last_command and recheck.may_have_restarted(later, name)
    return not was_told and recheck.loops(name, verb) or nil
  end
end

---@param args table
---@param seen table
---@param starts_itself boolean It is being linked, and has no `down` file.
---@return Change?
local function activity(args, seen, starts_itself)
  args = service.after_loop(args, seen.has_looped)
  local status = seen.link.type and seen.status or {}
  local verb = service.verb(args, status.running, not (status.running or status.wanted or starts_itself))
  if not verb then
    return nil
  end
  local command = sh(verb == "stop" and STOP or BRING_UP, args.link, args.timeout, verb, tostring(args.settle))
  command.label = ("sv %s %s"):format(verb, args.link)
  local planned = service.change(args, verb, command, status.wanted and not status.running and "keeps dying" or nil)
  planned.expect = { status = { supervised = true, running = verb ~= "stop", wanted = verb ~= "stop" } }
  if verb == "stop" then
    return planned
  end
  return recheck.add(planned, {
    fact = facts.runit.health(args.link),
    after = recheck.after(args.settle),
    check = check(args.service, verb),
    memo = recheck.memo("runit", args.link),
  }, seen.has_looped)
end

local converge = operation {
  observe = function(args, seen)
    local observed = folders.observe(args)
    observed.down = seen.link and fs.lookup((seen.link.type and args.link or args.source) .. "/down")
    observed.has_looped = recheck.memo("runit", args.link)
    return observed
  end,
  owns = function(args, seen)
    local list, place =
      folders.owns(args, seen), { init = "runit", service = args.service, svdir = args.link:match("^(.*)/") }
    -- Without a `down` file it counts as enabled, but nothing starts it until it is linked.
    local now = { running = seen.status.running, enabled = not seen.down.type, is_idle = not seen.link.type }
    local own = owned.resources(args, place, now)
    return table.move(own, 1, #own, #list + 1, list)
  end,
  plan = function(args, seen)
    if not (seen.link.type or seen.source.type) and not service.needs_it(args) then
      return nil, args.service .. " does not exist"
    end
    local link, changes = folders.manage(args, seen), { folders.auto(seen.down, args.enabled) }
    local linking = args.managed and link ~= nil
    local automatic = args.enabled or args.enabled == nil and not seen.down.type
    if link and linking and args.validate and automatic then
      link.run = { sh(args.validate), link.run }
    end
    changes[#changes + 1] = linking and link or nil
    changes[#changes + 1] = activity(args, seen, linking and automatic)
    changes[#changes + 1] = not args.managed and link or nil
    if args.command then
      local run = { "sv", service.command_words(args) }
      run[#run + 1] = args.link
      changes[#changes + 1] = service.command(args, run)
    end
    return changes
  end,
}

return folders.operation {
  summary = "Keep a runit service linked, running or stopped, and enabled; or restart or reload it.",
  details = "`enabled = false` is a `down` file. With `managed = false`, `running` defaults to false. "
    .. "One that has died by the end of the batch or the run fails, although runsv has started it again.",
  example = [[runit.service { service = "nginx", enabled = true }]],
  args = service.args(merge(folders.args, {
    timeout = { "integer", default = 30, doc = "Seconds to wait for runsv, and for the service to start or stop." },
  })),
  prepare = function(args, is_left_over)
    service.prepare(args, is_left_over)
    if not args.managed and (args.running == true or args.command) then
      refuse("a service with `managed = false` cannot be started or given a `command`")
    end
  end,
  steps = function(args)
    return step(converge, args)
  end,
}

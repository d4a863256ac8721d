-- Services that are a script in /etc/init.d, under OpenRC or SysV init.
local owned = require "deploy.services.owned"
local recheck = require "deploy.services.recheck"
local service = require "deploy.services.operations"

local init_script = {}

---@class ScriptInit
---@field name string The module of its operation.
---@field runlevel (fun(args: table): string)? The one that `enabled = true` adds it to.
---@field fact fun(service: string): Fact The fact that gives a service's `exists`, `running` and `state`.
---@field judge fun(name: string, verb: string, readings: { now: table, first: table }, later: LaterCall[]): Finding?
---@field control string Shell text that defines `control`, which calls the script of the service "$name".
---@field is_enabled fun(args: table, found: table): boolean
---@field enable fun(args: table, found: table): Command Enables or disables it, and updates `found` to match.

-- A script's `start` often succeeds as soon as the daemon is forked.
local BRING_UP = [[verb=$1 settle=$2
control "$verb" || exit
sleep "$settle"
said=$(control status 2>&1) || { printf '%s\n' "$said" "$name is not running after its $verb" >&2; exit 1; }]]

-- A crashed service still counts as started, and its `stop` may fail for want of a process.
local FORGET = "control stop >/dev/null 2>&1 || control zap || exit\n"

---@param init ScriptInit
---@param args table
---@param script string
---@param ... string
---@return Command
local function command(init, args, script, ...)
  local run = sh(("name=%s\n%s\n%s"):format(quote(args.service), init.control, script), ...)
  run.label = ("/etc/init.d/%s %s"):format(args.service, (...))
  return run
end

---@param init ScriptInit
---@param args table
---@param found table
---@param has_looped boolean?
---@return Change?
local function activity(init, args, found, has_looped)
  args = service.after_loop(args, has_looped)
  local verb = service.verb(args, found.running, found.state == "stopped")
  if not verb then
    return nil
  end
  local clean_up = found.state == "crashed" and FORGET or nil
  local script = verb == "stop" and (clean_up or 'control "$1"') or (clean_up or "") .. BRING_UP
  found.running, found.state = verb ~= "stop", verb == "stop" and "stopped" or "started"
  local planned =
    service.change(args, verb, command(init, args, script, verb, tostring(args.settle)), clean_up and "has crashed")
  if verb == "stop" then
    return planned
  end
  return recheck.add(planned, {
    fact = init.fact(args.service),
    after = recheck.after(args.settle),
    check = function(now, first, later)
      first = first or verb == "reload" and now or {}
      local is_unwanted = not now.exists or recheck.stopped_by(later, args.service) == "asked"
      return not is_unwanted and init.judge(args.service, verb, { now = now, first = first }, later) or nil
    end,
    memo = recheck.memo("init.d", args.service),
  }, has_looped)
end

---@param init ScriptInit
---@param args table
---@param found table
---@param has_looped boolean?
---@return Change[]?
---@return string? reason
local function plan(init, args, found, has_looped)
  if not found.exists and service.needs_it(args) then
    missing(("the service %s does not exist"):format(args.service))
  elseif not found.exists then
    return nil, args.service .. " does not exist"
  elseif found.state == "unknown" and (args.running ~= "any" or args.restarted or args.reloaded) then
    local advice = 'it may need root, or mode 755. If it has no `status`, set `running = "any"` and give a `command`'
    refuse(("/etc/init.d/%s status cannot tell whether it runs; %s"):format(args.service, advice))
  end
  local changes = { activity(init, args, found, has_looped) }
  if args.enabled ~= nil and args.enabled ~= init.is_enabled(args, found) then
    changes[#changes + 1] = service.enabling(args, init.enable(args, found))
  end
  if args.command then
    changes[#changes + 1] = service.command(args, command(init, args, 'control "$@"', service.command_words(args)))
  end
  for _, planned in ipairs(changes) do
    planned.expect = planned.expect or {}
    planned.expect.service = found
  end
  return changes, found.state == "crashed" and args.service .. " has crashed" or nil
end

---@param init ScriptInit
---@param definition table
---@return Operation
function init_script.operation(init, definition)
  definition.subject = "service"
  definition.args = service.args(definition.args or {})
  definition.prepare = function(args, is_left_over)
    service.prepare(args, is_left_over)
    service.check_name("service", args.service)
    service.check_name("runlevel", args.runlevel or "default")
  end
  definition.observe = function(args)
    return { service = init.fact(args.service), has_looped = recheck.memo("init.d", args.service) }
  end
  definition.owns = function(args, seen)
    local enabled = init.is_enabled(merge(args, { enabled = true }), seen.service)
    local now = { running = seen.service.running, enabled = enabled, runlevel = init.runlevel and init.runlevel(args) }
    return owned.resources(args, { init = init.name, service = args.service }, now)
  end
  definition.plan = function(args, seen)
    return plan(init, args, merge(seen.service), seen.has_looped)
  end
  return operation(definition)
end

return init_script

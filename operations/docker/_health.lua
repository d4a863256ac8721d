-- Whether a container that was started has died since, by two readings of `facts.docker.health`.
local recheck = require "deploy.services.recheck"

local health = {}

-- What `stop` leaves: the container's own answer to SIGTERM, or that signal's or SIGKILL's code.
local STOPPED_CODES = { [0] = true, [137] = true, [143] = true }

--- The lines since `started`, without their times. The engine writes both in one zone, so they sort as text.
---@param log string
---@param started string
---@return string
local function since(log, started)
  local lines = {}
  for time, line in log:gmatch("(%d%d%d%d%-%S+) ([^\n]*)") do
    lines[#lines + 1] = time >= started:sub(1, #"2000-01-01T00:00:00") and line or nil
  end
  return table.concat(lines, "\n")
end

---@param name string
---@param verb string
---@param readings { now: table, first: table }
---@param later LaterCall[]
---@return Finding?
local function judge(name, verb, readings, later)
  local now, first, cause = readings.now, readings.first, recheck.stopped_by(later, name)
  if
    now.state == "restarting"
    or now.state == "running" and now.started ~= first.started and now.restarts > first.restarts
  then
    return recheck.loops(name, verb)
  elseif now.state == "running" or now.state == "paused" or cause == "asked" or cause == "named" then
    return nil
  end
  local death = recheck.died(name, verb, now.out_of_memory and "out of memory" or "exit code " .. now.exit_code)
  -- Podman shows a container as exited between two tries.
  death.remember = now.restarts > 0
  if STOPPED_CODES[now.exit_code] and not now.out_of_memory then
    return recheck.by_commands(later, name, death)
  end
  return death
end

--- What is wrong with a container that was started, with its log.
---@param container { name: string, verb: string, engine: string? }
---@param now table|false|nil
---@param first table|false|nil
---@param later LaterCall[]
---@return Finding?
function health.check(container, now, first, later)
  local name, verb = container.name, container.verb
  if not now then
    return recheck.by_commands(later, name, recheck.died(name, verb, "it is gone"))
  end
  first = first or { started = "", restarts = verb == "start" and 0 or now.restarts }
  local finding = judge(name, verb, { now = now, first = first }, later)
  local command = ("%s logs %s"):format(container.engine or "docker", name)
  return finding and merge(finding, { output = since(now.log, first.started), command = command })
end

---@param args table
---@return Fact
function health.memo(args)
  return recheck.memo("container", args.container)
end

--- Makes a change that starts the container ask to be checked again.
---@param planned Change
---@param args table
---@param verb string
---@param has_looped boolean?
---@return Change
function health.add(planned, args, verb, has_looped)
  local name = args.container
  local function check(now, first, later)
    return health.check({ name = name, verb = verb, engine = args.engine }, now, first, later)
  end
  -- One that removes itself is a job, which is meant to end.
  if not args.start or args.auto_remove then
    return planned
  end
  local fact = facts.docker.health(name, args.engine)
  return recheck.add(
    planned,
    { fact = fact, after = recheck.MINIMUM_AGE, check = check, memo = health.memo(args) },
    has_looped
  )
end

return health

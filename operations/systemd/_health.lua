-- Whether a unit that was started has died since, by two readings of `facts.systemd.health`.
local manager = require "deploy.tools.systemd_manager"
local recheck = require "deploy.services.recheck"

local health = {}

--- systemd logs this of each process that outlives a unit, such as sshd's logins. It would push the cause out of sight.
health.LEFT_OVER = "remains running after unit stopped|Found left-over process|indicates unclean termination"

---@class JournalSummary
---@field text string
---@field has_systemd boolean Whether systemd's own entries could be read.
---@field job string? The type of the last job that started or stopped the unit.
---@field has_failed boolean

--- What the journal says since the start.
---@param now table
---@param first table
---@return JournalSummary
local function since_start(now, first)
  local summary, lines, from, after_systemd = { has_systemd = false, has_failed = false }, {}, 1, 1
  for _, entry in ipairs(now.journal) do
    -- systemd has forgotten a unit that ended before the first reading. Its last start stands in, which a quick
    -- process's first lines can precede.
    from = first.started == 0 and entry.job == "start" and after_systemd or from
    if entry.time >= first.started and not regex.test(health.LEFT_OVER, entry.text) then
      lines[#lines + 1] = entry.text
      after_systemd = entry.is_systemd and #lines + 1 or after_systemd
      summary.has_systemd = summary.has_systemd or entry.is_systemd
      summary.has_failed = summary.has_failed or entry.result ~= nil
      summary.job = entry.job ~= "reload" and entry.job or summary.job
    end
  end
  summary.text = table.concat(lines, "\n", from)
  return summary
end

--- How often systemd has started it again, or is about to. A start by hand sets systemd's count to 0.
---@param now table
---@param first table
---@return integer
local function automatic_restarts(now, first)
  local counted = now.restarts > first.restarts and now.restarts - first.restarts or now.restarts
  return (now.invocation ~= first.invocation and counted or 0) + (now.sub_state:find("auto%-restart") and 1 or 0)
end

---@param now table
---@return string?
local function how(now)
  if now.result ~= "success" and now.result ~= "exit-code" and now.result ~= "signal" then
    return now.result
  end
  return now.exit_code and "exit code " .. now.exit_code or now.signal and "signal " .. now.signal or nil
end

---@param name string
---@param verb string
---@param readings { now: table, first: table, journal: JournalSummary }
---@param later LaterCall[]
---@return Finding?
local function judge(name, verb, readings, later)
  local now, first, journal = readings.now, readings.first, readings.journal
  local cause, death = recheck.stopped_by(later, name), recheck.died(name, verb, how(now))
  if now.running or now.state == "activating" then
    local restarts = automatic_restarts(now, first)
    -- A worker that a command tells to finish exits with 0, and counts on `Restart=always`.
    local was_told = restarts == 1 and cause and journal.has_systemd and not journal.has_failed
    return restarts > 0 and not was_told and recheck.loops(name, verb) or nil
  elseif cause == "asked" or now.result == "success" and (first.on_demand or cause == "named") then
    return nil
  elseif journal.has_systemd then
    -- A unit that is bound to another gets a stop job when that one dies.
    local was_stopped = (journal.job == "stop" or journal.job == "restart") and (cause or not first.bound)
    return not was_stopped and death or nil
  elseif now.left > 0 and now.exited > 0 then
    -- A unit that is stopped leaves the active state before its process exits.
    return not (cause and now.left < now.exited) and death or nil
  end
  return recheck.by_commands(later, name, death)
end

--- The `check` for a unit that gets a `verb`.
---@param args table
---@param verb string
---@return fun(now: table|false, first: table|false, later: LaterCall[]): Finding?
function health.check(args, verb)
  return function(now, first, later)
    if not now then
      return nil
    end
    -- A start sets the count to 0, so after one that failed at once every automatic restart is its own.
    first = first or merge(now, { restarts = 0, invocation = verb == "reload" and now.invocation })
    local journal = since_start(now, first)
    local finding = judge(args.service, verb, { now = now, first = first, journal = journal }, later)
    local option = manager.choice(args) and "--user-unit=" or "--unit="
    return finding and merge(finding, { output = journal.text, command = "journalctl " .. option .. args.service })
  end
end

--- Has a `check` count the automatic restarts before the first reading too, since a start sets their number to 0.
---@param check fun(now: table|false, first: table|false, later: LaterCall[]): Finding?
---@return fun(now: table|false, first: table|false, later: LaterCall[]): Finding?
function health.from_start(check)
  return function(now, first, later)
    return check(now, first and first.restarts == 0 and first, later)
  end
end

--- Limits a `check` to a unit that did start. One that is masked, or whose conditions are not met, does not.
---@param check fun(now: table|false, first: table|false, later: LaterCall[]): Finding?
---@return fun(now: table|false, first: table|false, later: LaterCall[]): Finding?
function health.if_started(check)
  return function(now, first, later)
    return first and first.state ~= "inactive" and check(now, first, later) or nil
  end
end

--- The `check` for a service that starts with another unit. That stays up, so the host remembers to restart it.
---@param args table
---@param verb string
---@return fun(now: table|false, first: table|false, later: LaterCall[]): Finding?
function health.check_part(args, verb)
  local check = health.if_started(health.check(args, verb))
  return function(now, first, later)
    local finding = check(now, first, later)
    return finding and merge(finding, { remember = finding.error ~= nil })
  end
end

return health

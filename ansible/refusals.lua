-- Refuses a run that could reach what is not supported. A survey finds it, before the plan. A survey knows no task's
-- result, so what it finds in a task that the plan then skips is taken back.

local engine = require "ansible.engine"
local native, runtime = engine.native, engine.runtime

local refusals = {}

---@type Survey?
local survey
---@type Finding[]
local findings = {}

--- By `refusals.key`: true for a task that the plan has skipped each time.
---@type table<string, boolean>
local skipped = {}

--- The same for a task in the survey and in the plan.
---@param entry Entry
---@param frame Frame
---@return string
function refusals.key(entry, frame)
  return entry.source .. " " .. table.concat(frame.callers, " ")
end

---@param trail Trail?
---@return boolean
local function is_skipped(trail)
  if not trail or trail.is_skipped or skipped[trail.key] then
    return trail ~= nil
  end
  for _, notifier in ipairs(trail.notifiers or {}) do
    if not is_skipped(notifier) then
      return false
    end
  end
  return trail.notifiers ~= nil or is_skipped(trail.outer)
end

---@return boolean is_refused No plan can take all of it back.
local function report()
  local standing, is_refused = {}, false
  for _, finding in ipairs(findings) do
    if not is_skipped(finding.trail) then
      standing[#standing + 1] = { message = finding.message, condition = finding.condition }
      is_refused = is_refused or not finding.condition
    end
  end
  native.report(standing)
  return is_refused
end

--- Surveys the playbook, or a script's role.
---@param part "playbook"|"role"
---@return boolean is_refused
function refusals.survey(part, ...)
  if not (runtime.native.planning and runtime.native.is_reported) or runtime.native.only_handlers then
    return false
  end
  survey = survey or engine.new_instance().require "ansible.survey.init"
  survey[part](...)
  -- A playbook is surveyed once, and its hosts may all be waiting at the same time, each with this in memory.
  findings, survey = survey.findings, part == "role" and survey or nil
  return report()
end

---@param entry Entry
---@param frame Frame
---@param is_left_out boolean For every item of its loop.
function refusals.note_task(entry, frame, is_left_out)
  if findings[1] then
    local key = refusals.key(entry, frame)
    local before = skipped[key] or false
    skipped[key] = is_left_out and skipped[key] ~= false
    if skipped[key] ~= before then
      report()
    end
  end
end

return refusals

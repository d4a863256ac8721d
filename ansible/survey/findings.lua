-- What a survey has found, and by which tasks it came there.

local engine = require "ansible.engine"
local gathering = require "ansible.facts"
local problems = require "ansible.problems"

--- A task, with the includes and blocks that lead to it.
---@class Trail
---@field key string?
---@field frame Frame?
---@field task AnsibleTask?
---@field outer Trail?
---@field notifiers Trail[]? Of a handler, in place of `outer`.
---@field is_skipped boolean?

---@class Finding
---@field message string
---@field trail Trail
---@field condition string? What decides whether a host comes to it.

local findings = {}

---@type Finding[]
findings.all = {}

---@type Trail
local trail = {}

--- The conditions that are no task's result, by their cause.
local conditions = {}

---@return Trail
function findings.trail()
  return trail
end

--- A cause for a frame to wait on.
---@param source string
---@param condition string
---@return string
function findings.doubt(source, condition)
  conditions[source] = condition
  return source
end

---@return string?
local function condition()
  local frame = trail.task and trail.task.frame or trail.frame
  local cause = frame and frame.waits_on
  if cause and gathering.unread[cause] then
    return "depending on the host's facts"
  end
  return cause and (conditions[cause] or ("depending on " .. cause))
end

--- Only `deploy check` lists what is no matter of support. A plan reports those that a host is sure to come to.
---@param message string With its file and line.
---@param is_unsupported boolean
function findings.note(message, is_unsupported)
  if is_unsupported or engine.native.is_checking then
    table.insert(findings.all, { message = message, trail = trail, condition = condition() })
  end
end

---@param problem Problem?
function findings.note_problem(problem)
  if problem and (problem.kind == "error" or problem.kind == "unsupported") then
    local source = trail.frame and trail.frame.source or engine.runtime.source()
    findings.note(problems.placed(source, problem.message), problem.kind == "unsupported")
  end
end

--- Calls `body`, and notes the problem that ends it.
---@param body function
---@return any
function findings.attempt(body, ...)
  local problem, value = problems.catch(body, ...)
  findings.note_problem(problem)
  return value
end

--- The same, one step further along the trail.
---@param step Trail
---@param body function
function findings.within(step, body, ...)
  local outer = trail
  step.outer, trail = outer, step
  findings.attempt(body, ...)
  trail = outer
end

return findings

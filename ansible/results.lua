-- What `register` gets. A result is worked out only when it is read, and in a plan any field may be unknown.

local engine = require "ansible.engine"
local problems = require "ansible.problems"
local values = require "ansible.values"
local native, runtime = engine.native, engine.runtime

--- Gives a table of fields, or an unknown value.
---@alias LazyResult fun(): any

local results = {}

---@param value any
---@return LazyResult
function results.fixed(value)
  return function()
    return value
  end
end

--- True if any is, or else unknown if any is.
---@param flags any[]
---@return any
local function any(flags)
  local found = false
  for _, flag in ipairs(flags) do
    found = flag == true or found or flag
  end
  return found
end

--- A function's value, which may be unknown. After a failure it may have nothing to go by.
---@param work_out function
---@param has_failed boolean?
---@return any
local function field(work_out, has_failed, ...)
  local problem, value = problems.catch(work_out, ...)
  if problem and problem.kind == "unknown" then
    return values.unknown(problem.message)
  elseif problem and not has_failed then
    error(problem, 0)
  end
  return value
end

--- As the module and its calls leave it, before `changed_when` and `failed_when`.
---@param task AnsibleTask
---@return table
function results.of(task)
  local changes, failures, message = {}, { task.failure ~= nil }, task.failure
  for index, call in ipairs(task.calls) do
    changes[index] = field(task.read, false, task, call, "changed")
    failures[index + 1] = field(task.read, false, task, call, "failed")
    message = message or failures[index + 1] == true and task:read(call, "error") or nil
  end
  local result = { changed = any(changes), failed = any(failures), msg = message }
  if task.async then
    result.started, result.finished = true, true
  end
  local others = task.fields.other_fields and field(task.fields.other_fields, message ~= nil)
  task.has_unknown = task.has_unknown or values.cause(others) ~= nil
  for name, value in pairs(runtime.extend(type(others) == "table" and others or {}, task.fields)) do
    if name == "other_fields" then
      value = nil
    elseif type(value) == "function" then
      value = field(value, message ~= nil)
    end
    if name == "failed" then
      result.failed = any { result.failed, value or false }
    elseif value ~= nil and not (name == "msg" and message and value == "") then
      result[name] = value
    end
  end
  return result
end

---@param condition any The one that is false.
---@return LazyResult
function results.skipped(condition)
  local reason = "Conditional result was False"
  return results.fixed { changed = false, skipped = true, skip_reason = reason, false_condition = condition }
end

--- One turn's result, with the loop's variables.
---@param result LazyResult
---@param names table
---@return LazyResult
function results.of_item(result, names)
  return function()
    local fields = result()
    return type(fields) == "table" and runtime.extend(fields, names) or fields
  end
end

---@param turns LazyResult[]
---@return LazyResult
function results.of_loop(turns)
  return function()
    local all, changes, failures, runs = {}, {}, {}, {}
    for index, turn in ipairs(turns) do
      local fields = turn()
      local is_known = type(fields) == "table"
      all[index], runs[index] = fields, not is_known and fields or not fields.skipped
      changes[index] = not is_known and fields or fields.changed or false
      failures[index] = not is_known and fields or fields.failed or false
    end
    local has_run, has_failed = any(runs), any(failures)
    local result = { results = native.list(all), changed = any(changes), failed = has_failed or nil }
    result.skipped = values.cause(has_run) and has_run or not has_run
    if not all[1] then
      result.skipped_reason = "No items in the list"
    else
      result.msg = has_failed == true and "One or more items failed"
        or has_run and "All items completed"
        or "All items skipped"
    end
    return result
  end
end

return results

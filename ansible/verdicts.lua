-- `changed_when`, `failed_when` and `until`. The engine asks for them as a call ends, so that its report and its
-- handlers agree with them. It has only a command's output then, so they are evaluated again on the whole result.

local engine = require "ansible.engine"
local conditions = require "ansible.conditions"
local frames = require "ansible.frames"
local problems = require "ansible.problems"
local results = require "ansible.results"
local state = require "ansible.state"
local values = require "ansible.values"
local variables = require "ansible.variables"
local runtime = engine.runtime

local verdicts = {}

local DEFAULT_RETRIES, DEFAULT_DELAY = 3, 5

--- True, false or an unknown value.
---@param task AnsibleTask
---@param keyword string
---@param result any
---@return any
local function test(task, keyword, result)
  local own, frame = task.entry.keywords, task.frame
  frame = own.register and frames.with_data(frame, { [own.register.written] = result }) or frame
  local verdict, cause = conditions.test(frame, conditions.of(own[keyword]))
  return verdict == nil and values.unknown(assert(cause)) or verdict
end

--- What a keyword says whatever the result is, if anything.
---@param task AnsibleTask
---@param keyword string
---@return boolean?
function verdicts.in_advance(task, keyword)
  if task.entry.keywords[keyword] then
    local _, verdict = problems.catch(test, task, keyword, values.unknown(task.frame.source))
    if type(verdict) == "boolean" then
      return verdict
    end
  end
end

--- Applies `changed_when` and `failed_when`.
---@param task AnsibleTask
---@return LazyResult result
---@return { changed: any, failed: any } said
function verdicts.apply(task)
  local own, said = task.entry.keywords, {}
  local function result()
    local fields = runtime.extend(results.of(task), said)
    fields.failed_when_result, fields.attempts = said.failed, (own["until"] or own.retries) and task.tries or nil
    return fields
  end
  for _, field in ipairs { "changed", "failed" } do
    if own[field .. "_when"] and not task.fields.skipped then
      said[field] = test(task, field .. "_when", task.output and result() or variables.lazy(result))
    end
  end
  return result, said
end

--- How often the task is tried again, and the seconds between.
---@param task AnsibleTask
---@return integer retries
---@return number delay
function verdicts.retries(task)
  local own = task.entry.keywords
  local retries = frames.number(task.frame, own.retries) or own["until"] and DEFAULT_RETRIES or 0
  local delay = frames.number(task.frame, own.delay) or DEFAULT_DELAY
  return math.max(math.floor(retries), 0), delay < 0 and 1 or delay
end

--- Whether the task needs no further try: true, false or an unknown value.
---@param task AnsibleTask
---@param result LazyResult
---@return any
function verdicts.is_done(task, result)
  if task.entry.keywords["until"] then
    return test(task, "until", result())
  end
  return result().failed ~= true
end

local MOST_SHOWN = 2000

--- For a result that has failed.
---@param fields table
---@return string
function verdicts.explain(fields)
  local lines = { fields.failed_when_result and "`failed_when` is true" or nil }
  lines[#lines + 1] = math.type(fields.rc) and "the exit code is " .. fields.rc or nil
  for _, name in ipairs { "msg", "stdout", "stderr" } do
    local text = fields[name]
    lines[#lines + 1] = type(text) == "string" and text ~= "" and #text <= MOST_SHOWN and text or nil
  end
  return lines[1] and table.concat(lines, "\n") or "the task failed"
end

--- A function for the engine to call with a command's output.
---@param task AnsibleTask
---@param answer fun(result: LazyResult, said: table): boolean
---@return fun(output: table): boolean
local function callback(task, answer)
  return function(output)
    task.output, state.is_in_callback = output, true
    local problem, verdict = problems.catch(function()
      return answer(verdicts.apply(task))
    end)
    task.output, state.is_in_callback = nil, nil
    if problem and problem.kind == "failure" then
      refuse(problem.message)
    end
    -- Any other comes again with the whole result.
    return problem ~= nil or verdict
  end
end

--- The common arguments with which the engine judges one of the task's calls.
---@param task AnsibleTask
---@param args table The call's own.
---@return table
function verdicts.arguments(task, args)
  local own, retries, delay = task.entry.keywords, verdicts.retries(task)
  local takes_any_code = args._success_exit_codes ~= nil
  local common = { _ignore_errors = task.ignores_errors or own.failed_when and not takes_any_code or nil }
  if own.changed_when or task.notify and takes_any_code then
    -- A task that fails notifies nothing.
    common._changed_if = callback(task, function(result, said)
      return not task.is_unchanging and said.changed ~= false and not (task.notify and result().failed == true)
    end)
  end
  if retries > 0 then
    common._retries, common._retry_delay = math.max(retries + 1 - task.tries, 0), delay
    common._until = callback(task, function(result)
      local is_done = verdicts.is_done(task, result) ~= false
      task.tries = task.tries + ((is_done or task.tries > retries) and 0 or 1)
      return is_done
    end)
  elseif takes_any_code and verdicts.in_advance(task, "failed_when") ~= false then
    common._retries = 0
    common._until = callback(task, function(result)
      return result().failed ~= true or problems.failure(verdicts.explain(result()))
    end)
  end
  if not task.is_planning and (own.failed_when or own["until"] or own.changed_when and not task.is_unchanging) then
    variables.supply_all()
  end
  return common
end

return verdicts

-- What a call or a block gives the script. Reading a field has the engine settle the calls above.

---@class Runtime
local runtime = ...
local native, raise = runtime.native, runtime.raise

local FLAGS = { changed = true, executed = true, failed = true }
runtime.result_fields = { "status", table.unpack(native.result_fields) }

--- A call that a failure kept from running has no outcome, and reads as skipped.
---@param call QueuedCall
---@return table
function runtime.outcome_of(call)
  if not (call.same_as or call).outcome then
    runtime.ask("settle")
  end
  return (call.same_as or call).outcome or native.skipped_result
end

--- A plan follows a guess at a yes-or-no, and stops at anything else that is unknown.
---@param call QueuedCall
---@param field string
---@param value any
---@return any
local function known(call, field, value)
  if runtime.kind(value) ~= "unknown" then
    return value
  elseif FLAGS[field] then
    return runtime.ask("assume", call.sources[1], value)
  end
  local why = ("it reads the `%s` of %s, which only execution gives"):format(field, call.sources[1])
  runtime.ask("end_plan", runtime.source(), why)
end

--- Notes what the script reads, since a branch on it may leave out a call. A trial gets an earlier run's value.
---@param question string
---@param value any
---@param is_public boolean? No secret can be in it.
---@return any
function runtime.answer(question, value, is_public)
  local recalled = native.answer(question, is_public or false, runtime.source(), value)
  if recalled == nil then
    return value
  end
  return recalled
end

---@param subject string
---@param outcome fun(field: string): any
---@param own table<string, any>? The fields that its operation adds.
---@return Result
local function result(subject, outcome, own)
  ---@param field string
  ---@return any
  local function read(field)
    return runtime.conceal(runtime.answer(subject .. " " .. field, outcome(field)))
  end
  return setmetatable({}, {
    kind = "result",
    not_data = "a result is not data; use one of its fields, such as `.changed` or `.stdout`",
    __index = function(_, field)
      if field == "status" then
        return read "failed" and "failed"
          or read "changed" and "executed-changed"
          or read "executed" and "executed-unchanged"
          or "skipped"
      elseif runtime.contains(runtime.result_fields, field) or own and own[field] then
        return read(field)
      end
      local fields = runtime.keys(own or {})
      fields = table.move(fields, 1, #fields, #runtime.result_fields + 1, { table.unpack(runtime.result_fields) })
      local hint = native.suggestion(tostring(field), fields)
      raise(
        ("a result has no field `%s`%s"):format(field, hint ~= "" and hint or "; it has " .. table.concat(fields, ", "))
      )
    end,
    __newindex = function()
      raise("a result cannot be changed")
    end,
  })
end

---@param call QueuedCall
---@return Result
function runtime.call_result(call)
  local own = call.settings.dry_run and { would_change = true } or call.step.definition.results
  return result(call.subject, function(field)
    if own and own[field] then
      return (known(call, field, runtime.outcome_of(call).own) or {})[field]
    end
    return known(call, field, runtime.outcome_of(call)[field])
  end, own)
end

--- One result for the calls from `first` to the latest.
---@param first integer
---@return Result
function runtime.block_result(first)
  local last = #runtime.calls
  return result("from " .. (last >= first and runtime.calls[first].subject or ""), function(field)
    local calls = {}
    for index = first, last do
      calls[#calls + 1] = runtime.calls[index].no_step ~= "not selected" and runtime.calls[index] or nil
    end
    if not FLAGS[field] then
      local call = calls[#calls]
      return known(call, field, (call and runtime.outcome_of(call) or native.skipped_result)[field])
    end
    -- What is known comes first, so that a plan guesses only when it must.
    for index = #calls, 1, -1 do
      if runtime.outcome_of(calls[index])[field] == true then
        return true
      end
    end
    for _, call in ipairs(calls) do
      if known(call, field, runtime.outcome_of(call)[field]) then
        return true
      end
    end
    return false
  end)
end

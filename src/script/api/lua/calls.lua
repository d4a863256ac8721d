-- Calling an operation queues it and gives a result that is read later.

---@class Runtime
local runtime = ...
local native, raise = runtime.native, runtime.raise

local MOST_CALLS = 100000
local MOST_MEGABYTES = 256
local FIELDS = { "status", "changed", "executed", "failed", "stdout", "stderr", "exit_code", "error" }
local NOT_SELECTED = { status = "skipped", changed = false, executed = false, failed = false, stdout = "", stderr = "" }

local bytes_given = 0

--- The engine keeps a copy of each call's text, which the limit on Lua's memory does not see.
---@param values table
local function count_text(values)
  for _, value in next, values do
    bytes_given = bytes_given + (type(value) == "string" and #value or 0)
  end
  if bytes_given > MOST_MEGABYTES << 20 then
    raise(("operations were given over %d MB of text; give large files as `src`"):format(MOST_MEGABYTES))
  end
end

--- A field of a settled call. A plan follows a guess at a yes-or-no, and stops at anything else unknown.
---@param call table
---@param field string
---@return any
local function outcome_field(call, field)
  if not call.outcome then
    runtime.ask("settle")
  end
  local outcome = call.outcome or NOT_SELECTED
  local value = outcome[field]
  if runtime.kind(value) ~= "unknown" then
    return value
  elseif field == "status" then
    return outcome_field(call, "failed") and "failed"
      or outcome_field(call, "changed") and "executed-changed"
      or outcome_field(call, "executed") and "executed-unchanged"
      or "skipped"
  elseif field == "changed" or field == "executed" or field == "failed" then
    return runtime.ask("assume", call.source, value)
  end
  runtime.ask(
    "end_plan",
    native.caller(),
    ("it reads the `%s` of %s, which only execution gives"):format(field, call.source)
  )
end

---@param read fun(field: string): any
---@return Result
local function result(read)
  return setmetatable({}, {
    kind = "result",
    not_data = "a result is not data; use one of its fields, such as `.changed` or `.stdout`",
    __index = function(_, field)
      if not runtime.contains(FIELDS, field) then
        local hint = native.suggestion(tostring(field), FIELDS)
        raise(
          ("a result has no field `%s`%s"):format(
            field,
            hint ~= "" and hint or "; it has " .. table.concat(FIELDS, ", ")
          )
        )
      end
      return read(field)
    end,
    __newindex = function()
      raise("a result cannot be changed")
    end,
  })
end

--- One result for the calls from `first` to `last`.
---@param first integer
---@param last integer
---@return Result
function runtime.block_result(first, last)
  ---@param field string
  ---@return boolean
  local function any(field)
    if last >= first and not runtime.calls[last].outcome then
      runtime.ask("settle")
    end
    -- What is known comes first, so that a plan guesses only when it must.
    for index = first, last do
      if (runtime.calls[index].outcome or NOT_SELECTED)[field] == true then
        return true
      end
    end
    for index = first, last do
      if outcome_field(runtime.calls[index], field) then
        return true
      end
    end
    return false
  end
  return result(function(field)
    if field == "status" then
      return any "failed" and "failed"
        or any "changed" and "executed-changed"
        or any "executed" and "executed-unchanged"
        or "skipped"
    elseif field == "changed" or field == "executed" or field == "failed" then
      return any(field)
    end
    return outcome_field(last >= first and runtime.calls[last] or { outcome = NOT_SELECTED }, field)
  end)
end

---@param name string
---@param definition Operation
---@param args table
---@return string
local function default_label(name, definition, args)
  ---@type any
  local subject = definition.subject and args[definition.subject]
  if runtime.kind(subject) == "table" then
    subject = type(subject[1]) == "string" and table.concat(subject, ", ") or nil
  end
  if type(subject) ~= "string" and type(subject) ~= "number" then
    return name
  end
  local first_line, rest = tostring(subject):match("^%s*([^\n]*)%s*(.*)$")
  return name .. " " .. first_line .. (rest ~= "" and " ..." or "")
end

--- The arguments that apply once the thing exists, under `_create_only`.
---@param name string
---@param definition Operation
---@param args table
---@param attributes string[]
---@return table
local function lasting_arguments(name, definition, args, attributes)
  if not definition.exists then
    raise(name .. " does not take `_create_only`")
  end
  local known, lasting = runtime.extend(definition.args or {}, args), runtime.extend(args)
  for _, attribute in ipairs(attributes) do
    if known[attribute] == nil or attribute == definition.subject then
      local hint = native.suggestion(tostring(attribute), runtime.keys(known))
      raise(("%s: `%s` in `_create_only` is not an attribute that it sets%s"):format(name, attribute, hint))
    end
    lasting[attribute] = nil
  end
  return lasting
end

---@param own function?
---@return boolean
local function conditions_hold(own)
  for _, condition in ipairs(runtime.scope.conditions) do
    if not condition() then
      return false
    end
  end
  return own == nil or own() and true or false
end

---@param name string
---@param definition Operation
---@param given table?
---@return Result
function runtime.declare(name, definition, given)
  runtime.forbid_under_pcall(name)
  local scope, specs = runtime.scope, definition.args or {}
  local args, own = runtime.check_call(name, specs, given, runtime.common_arguments)
  runtime.check_common(name, own)
  count_text(args)
  count_text(own)
  runtime.complete(name, specs, args)
  local common = runtime.nest_common(scope.common, own)
  local call = { operation = name, source = native.caller() or "?", scope = scope, common = common }
  -- Hosts may flush a handler at different lines, and still mean the same call.
  call.callers = common._run_once and not scope.handler and native.callers() or nil
  call.label = own.name or default_label(name, definition, args)

  if runtime.joining or not (runtime.is_selected(common._tags) or scope.handler) then
    call.outcome = NOT_SELECTED
  elseif not conditions_hold(own._if) then
    call.skipped = "`_if` said no"
  else
    args = runtime.prepare(name, definition, args)
    call.step = { definition = definition, args = args }
    if own._create_only or (common._create_only and definition.exists) then
      call.step.lasting = lasting_arguments(name, definition, args, common._create_only)
    end
  end
  call = runtime.repeated_in_handler(call) or call
  if not call.outcome and not call.queued then
    if #runtime.calls == MOST_CALLS then
      raise(("more than %d operations; to wait for something, use server.wait"):format(MOST_CALLS))
    end
    call.queued = true
    runtime.calls[#runtime.calls + 1] = call
  end
  return result(function(field)
    return outcome_field(call, field)
  end)
end

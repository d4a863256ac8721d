-- Calling an operation queues it and gives a result that is read later.

---@class Runtime
local runtime = ...
local native, raise = runtime.native, runtime.raise

--- The engine decodes it, and sets `outcome` or `same_as`.
---@class QueuedCall
---@field operation string
---@field name string?
---@field subject string
---@field sources string[] Its line, and those that lead to it.
---@field block Block?
---@field settings Settings
---@field step { definition: Operation, args: table, lasting: table? }
---@field no_step "not selected"|"skipped"|"unknown arguments"|nil
---@field waits_on string?
---@field is_conditional boolean?
---@field answers integer? How many facts and results the script had read by then.
---@field outcome table?
---@field same_as QueuedCall? The equal call of another declaration of its handler, which stands for both.

local MOST_CALLS = 100000
local MOST_MEGABYTES = 256

--- The engine keeps a copy of each call's text, which the limit on Lua's memory does not see.
---@param values table
local function count_text(values)
  local used = runtime.used
  for _, value in next, values do
    used.bytes = used.bytes + (type(value) == "string" and #value or 0)
  end
  if used.bytes > MOST_MEGABYTES << 20 then
    raise(("operations were given over %d MB of text; give large files as `src`"):format(MOST_MEGABYTES))
  end
end

---@param name string
---@param definition Operation
---@param args table
---@return string
local function default_label(name, definition, args)
  ---@type any
  local subject = definition.subject
  subject = type(subject) == "function" and subject(args) or subject and args[subject]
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

---@param name string
---@param definition Operation
---@param given table?
---@param lacks_arguments boolean? Some of them only execution gives.
---@return Result
function runtime.declare(name, definition, given, lacks_arguments)
  runtime.forbid_under_pcall(name)
  local scope, specs = runtime.scope, definition.args or {}
  local args, common = runtime.check_call(name, specs, given, runtime.common_arguments)
  local settings = runtime.inner_settings(name, common)
  if settings.dry_run and runtime.is_inside "owned" then
    raise("`_dry_run` cannot be inside owned, which would take what it names for made")
  end
  count_text(args)
  count_text(common)
  if not (lacks_arguments or runtime.is_outside_undo()) then
    runtime.complete(name, specs, args)
  end
  ---@type QueuedCall
  local call = {
    operation = name,
    name = common.name,
    subject = default_label(name, definition, args),
    sources = scope.sources or native.callers(),
    block = scope.block,
    settings = settings,
    step = { definition = definition, args = args },
    waits_on = scope.waits_on,
    is_conditional = scope.is_conditional,
    answers = definition.owns and native.count_answers(),
  }
  if runtime.joining or not (native.is_selected(settings, scope.is_needed) or runtime.is_inside "handler") then
    call.no_step, call.outcome = "not selected", native.skipped_result
  elseif scope.is_skipped or common._if and not common._if() then
    call.no_step = "skipped"
  elseif lacks_arguments then
    call.no_step = "unknown arguments"
  else
    call.step.args = runtime.prepare(name, definition, args)
    if common._create_only or (definition.exists and settings.create_only) then
      call.step.lasting = lasting_arguments(name, definition, call.step.args, settings.create_only)
    end
  end
  runtime.used.calls = runtime.used.calls + 1
  if runtime.used.calls > MOST_CALLS then
    raise(("more than %d operations; to wait for something, use server.wait"):format(MOST_CALLS))
  end
  runtime.calls[#runtime.calls + 1] = call
  return runtime.call_result(call)
end

---@class CallData
---@field operation string
---@field args table? Its own and the common ones.
---@field source string As "file:line". It need not be a Lua file.
---@field callers string[]? The lines that lead to it, innermost first.
---@field waits_on string? In a plan, the line whose unknown result decides whether it runs, or with what.
---@field is_conditional boolean? It is made because of what this run found or did, so the next may leave it out.
---@field lacks_arguments boolean? `args` has only those that do not come from that result.

--- For a front end that reads its calls from a document.
---@param data CallData
---@return Result
function runtime.authoring.call_from_data(data)
  native.check_fields(
    "call_from_data",
    data,
    { "operation", "args", "source", "callers", "waits_on", "is_conditional", "lacks_arguments" }
  )
  if not (data.operation and data.source) or data.lacks_arguments and not data.waits_on then
    raise("call_from_data needs `operation` and `source`, and with `lacks_arguments` also `waits_on`")
  end
  local changes = { sources = { data.source, table.unpack(data.callers or {}) }, waits_on = data.waits_on }
  changes.is_conditional = data.is_conditional
  return runtime.within(changes, function()
    local definition = runtime.definition("operations", data.operation)
    return runtime.declare(data.operation, definition, data.args, data.lacks_arguments)
  end)
end

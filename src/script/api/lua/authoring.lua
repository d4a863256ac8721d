-- What the files in `operations/` and `facts/` are written with.

---@class Runtime
local runtime = ...
local native, authoring, raise = runtime.native, runtime.authoring, runtime.raise

---@param what string
---@param fields string
---@param declared any
local function check_fields(what, fields, declared)
  if type(declared) ~= "table" then
    raise(what .. " takes one table")
  end
  for name in next, declared do
    if not fields:find(" " .. tostring(name) .. " ", 1, true) then
      local known = {}
      for field in fields:gmatch("%S+") do
        known[#known + 1] = field
      end
      raise(("%s has no field `%s`%s"):format(what, name, native.suggestion(tostring(name), known)))
    end
  end
end

local operation_marker, fact_marker = { kind = "operation" }, { kind = "fact definition" }

---@param definition Operation
---@return Operation
function authoring.operation(definition)
  local fields = " summary details example args subject prepare observe exists plan steps compare "
  check_fields("operation", fields, definition)
  if (definition.plan == nil) == (definition.steps == nil) then
    raise("an operation needs either `plan` or `steps`")
  end
  return setmetatable(definition, operation_marker)
end

---@param definition FactDefinition
---@return FactDefinition
function authoring.fact(definition)
  local fields = " summary details example returns args requires command success_codes batch preview from parse"
    .. " paths foresee stable volatile fickle large per_user "
  check_fields("fact", fields, definition)
  if (definition.command == nil) == (definition.from == nil) or not definition.parse then
    raise("a fact needs `parse`, and either `command` or `from`")
  end
  return setmetatable(definition, fact_marker)
end

authoring.change = {}
for _, action in ipairs { "create", "update", "replace", "delete", "run" } do
  authoring.change[action] = function(fields)
    local known = " target before after reason run expect leaves stale maybe surely watch changed_if verify login "
    check_fields("change." .. action, known, fields)
    fields.action = action
    return fields
  end
end

--- Shell text. Further arguments arrive as "$1", "$2" and so on, so that they stay text.
---@param script string
---@param ... string|number
---@return Command
function authoring.sh(script, ...)
  return { script = script, ... }
end

authoring.unknown, authoring.refuse, authoring.missing = native.unknown, native.refuse, native.missing
authoring.everything, authoring.quote = "everything", native.quote

---@param value any
---@return boolean
function authoring.is_unknown(value)
  return runtime.kind(value) == "unknown"
end

--- Checked arguments, made ready for `observe` and `plan`.
---@param name string
---@param definition Operation
---@param args table
---@return table
function runtime.prepare(name, definition, args)
  runtime.complete(name, definition.args or {}, args)
  return definition.prepare and definition.prepare(args) or args
end

--- One part of an operation that has `steps`.
---@param operation string|Operation A name such as "apt.update", or a definition of its own.
---@param given table?
---@return Step
function authoring.step(operation, given)
  local name = type(operation) == "string" and operation or "step"
  local definition = type(operation) == "string" and runtime.definition("operations", name) or operation
  if not definition.args then
    return { definition = definition, args = given or {} }
  end
  return {
    definition = definition,
    args = runtime.prepare(name, definition, runtime.check_call(name, definition.args, given, {})),
  }
end

--- Renders a template on the controller, reading the facts that it asks for. Only for `prepare`.
---@param path string
---@param data table?
---@param options table?
---@return Content
function authoring.render_template(path, data, options)
  local role_args = runtime.scope.role_args
  if role_args then
    data = runtime.extend(runtime.extend({ args = role_args }, role_args), data)
  end
  local reads = {}
  while true do
    local content, needs = native.render(path, data or {}, options or {}, reads)
    if content then
      return content
    elseif not needs then
      runtime.ask("end_plan", native.caller(), "its template uses a value that only execution gives")
    end
    runtime.read_needs(needs)
    table.move(needs, 1, #needs, #reads + 1, reads)
  end
end

-- What the files in `operations/` and `facts/` are written with.

---@class Runtime
local runtime = ...
local native, authoring, raise = runtime.native, runtime.authoring, runtime.raise

local OPERATION_FIELDS = {
  "summary",
  "details",
  "example",
  "args",
  "subject",
  "prepare",
  "observe",
  "read_ahead",
  "exists",
  "plan",
  "steps",
  "compare",
  "remember",
  "recheck",
  "independent",
  "results",
  "fetches",
  "owns",
  "after",
}
local FACT_FIELDS = {
  "summary",
  "details",
  "example",
  "returns",
  "args",
  "requires",
  "command",
  "success_codes",
  "batch",
  "preview",
  "from",
  "parse",
  "paths",
  "foresee",
  "foresee_about",
  "stable",
  "volatile",
  "fickle",
  "private",
  "large",
  "costly",
  "per_user",
}

local operation_marker, fact_marker = { kind = "operation" }, { kind = "fact definition" }

---@param definition Operation
---@return Operation
function authoring.operation(definition)
  native.check_fields("operation", definition, OPERATION_FIELDS)
  native.check_argument_fields(definition.args)
  if (definition.plan == nil) == (definition.steps == nil) then
    raise("an operation needs either `plan` or `steps`")
  end
  local owns = definition.owns
  if owns ~= nil and type(owns) ~= "function" and not (owns == "steps" and definition.steps) then
    raise('`owns` must be a function, or "steps" in an operation that has steps')
  end
  for name, field in next, definition.results or {} do
    if type(field) ~= "function" or runtime.contains(runtime.result_fields, name) then
      raise(("`%s` in `results` must be a function, under a name that not every result has"):format(name))
    end
  end
  return setmetatable(definition, operation_marker)
end

---@param definition FactDefinition
---@return FactDefinition
function authoring.fact(definition)
  native.check_fields("fact", definition, FACT_FIELDS)
  native.check_argument_fields(definition.args)
  if (definition.command == nil) == (definition.from == nil) or not definition.parse then
    raise("a fact needs `parse`, and either `command` or `from`")
  end
  return setmetatable(definition, fact_marker)
end

authoring.change = {}
for _, action in ipairs { "create", "update", "replace", "delete", "run" } do
  authoring.change[action] = function(fields)
    native.check_change_fields(action, fields)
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
authoring.everything, authoring.quote, authoring.lists = "everything", native.quote, native.lists

---@param value any
---@return boolean
function authoring.is_unknown(value)
  return runtime.kind(value) == "unknown"
end

--- Checked arguments, made ready for `observe` and `plan`.
---@param name string
---@param definition Operation
---@param args table
---@param is_left_over boolean?
---@return table
local function prepare(name, definition, args, is_left_over)
  runtime.complete(name, definition.args or {}, args)
  return definition.prepare and definition.prepare(args, is_left_over) or args
end

--- The same for a call of the script.
---@param name string
---@param definition Operation
---@param args table
---@return table
function runtime.prepare(name, definition, args)
  return prepare(name, definition, args, runtime.scope.is_left_over)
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
    args = prepare(name, definition, (runtime.check_call(name, definition.args, given, {}))),
  }
end

--- Renders a template on the controller, reading the facts that it asks for.
---@param path string
---@param text string? In place of the file's.
---@param data table?
---@param options table?
---@return Content
local function render(path, text, data, options)
  native.check_fields(
    text and "render_string" or "render_template",
    options or {},
    { "trim_blocks", "lstrip_blocks", "ansible" }
  )
  local role_args = runtime.scope.role_args
  if role_args then
    data = runtime.extend(runtime.extend({ args = role_args }, role_args), data)
  end
  local content = runtime.with_facts(function(reads)
    return native.render(path, text, data or {}, options or {}, reads)
  end, not (options and options.ansible))
  return content or runtime.ask("end_plan", runtime.source(), "its template uses a value that only execution gives")
end

--- Only for `prepare`.
---@param path string
---@param data table?
---@param options table?
---@return Content
function authoring.render_template(path, data, options)
  return render(path, nil, data, options)
end

---@param text string
---@param data table?
---@param options table?
---@return string|Secret
function runtime.globals.render_string(text, data, options)
  if runtime.kind(text) == "secret" then
    raise("a template's text cannot be a secret, since errors quote it; pass the secret in `data`")
  elseif not utf8.len(runtime.check_value("render_string", "text", { "string", required = true }, text)) then
    raise("a template's text must be UTF-8")
  end
  runtime.check_value("render_string", "data", { "table" }, data or {})
  return render(authoring.fs.local_path("(template text)"), text, data, options):text()
end

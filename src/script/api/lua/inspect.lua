-- What `deploy doc` and `deploy check` ask about declarations. A run does not load it.

---@class Runtime
local runtime = ...
local kind = runtime.kind

--- A value as a script would write it.
---@param value any
---@return string
local function literal(value)
  if type(value) == "string" then
    return (("%q"):format(value):gsub("\\\n", "\\n"))
  elseif kind(value) ~= "table" then
    return type(value) == "userdata" and "(" .. kind(value) .. ")" or tostring(value)
  end
  local items = {}
  for key, item in pairs(value) do
    items[#items + 1] = (math.type(key) == "integer" and "" or tostring(key) .. " = ") .. literal(item)
  end
  return #items == 0 and "{}" or "{ " .. table.concat(items, ", ") .. " }"
end

---@param owner string
---@param name any
---@param spec Argument
---@return table
local function describe_argument(owner, name, spec)
  if type(name) ~= "string" or type(spec) ~= "table" or type(spec[1]) ~= "string" then
    local form = type(name) == "string" and name .. ' = { "string", doc = "..." }' or '{ "string", name = "..." }'
    runtime.raise(("%s: an argument needs a name and a type, such as %s"):format(owner, form))
  end
  for type_name in spec[1]:gmatch("[^|]+") do
    runtime.argument_type(owner, name, type_name)
  end
  local choices = {}
  for index, choice in ipairs(spec.choices or {}) do
    choices[index] = literal(choice)
  end
  return {
    name = name,
    type = spec[1],
    required = spec.required and spec.default == nil,
    default = spec.default ~= nil and type(spec.default) ~= "function" and literal(spec.default) or nil,
    choices = choices,
    doc = spec.doc,
  }
end

---@param owner string
---@param declared table
---@param in_order boolean? The arguments are a list, as a fact's are.
---@return table
local function describe(owner, declared, in_order)
  local args = {}
  for key, spec in pairs(declared.args or {}) do
    args[#args + 1] = describe_argument(owner, in_order and type(spec) == "table" and spec.name or key, spec)
  end
  return {
    name = owner,
    summary = declared.summary,
    details = declared.details,
    example = declared.example,
    returns = declared.returns,
    results = runtime.keys(declared.results or {}),
    create_only = declared.exists ~= nil,
    args = args,
  }
end

---@param folder "operations"|"facts"
---@param name string
---@return table
function runtime.describe(folder, name)
  return describe(folder == "facts" and "facts." .. name or name, runtime.definition(folder, name), folder == "facts")
end

---@return table
function runtime.describe_common()
  return describe("common", { args = runtime.common_arguments })
end

---@param module string Such as "roles.web".
---@return table? description Nil if the module is not a role.
function runtime.describe_role(module)
  local role = require(module)
  return kind(role) == "role" and describe(module, getmetatable(role).role) or nil
end

local NESTING = { ["operation module"] = true, ["fact family"] = true }

--- Follows a name such as `files.put` for as far as the tool defines it, which raises at a misspelt part.
---@param globals table
---@param path string[]
---@param authoring boolean The file is in `operations/` or `facts/`.
---@return "operations"|"facts"|nil folder Where the whole path is defined.
function runtime.look_up(globals, path, authoring)
  local value = authoring and runtime.authoring[path[1]] or globals[path[1]]
  for index = 2, #path do
    if type(value) ~= "table" or (index > 2 and not NESTING[kind(value)]) then
      return nil
    end
    value = value[path[index]]
  end
  return kind(value) == "operation module" and "operations" or kind(value) == "fact family" and "facts" or nil
end

local BLOCKS = {
  with = { fields = {} },
  guarded = { fields = runtime.guard_fields },
  owned = { fields = runtime.owned_fields },
  role = { fields = runtime.role_fields, common = {} },
  stage = { fields = runtime.stage_fields, common = {} },
  try = { fields = runtime.try_fields, common = {} },
}

--- Checks one argument of a call that was not evaluated.
---@param operation string An operation, or a block such as "with".
---@param name string
---@param value any Nil unless it is a literal.
---@return string type
function runtime.check_written_argument(operation, name, value)
  local block = BLOCKS[operation]
  local specs = block and block.fields or runtime.definition("operations", operation).args or {}
  local common = block and block.common or runtime.common_arguments
  local spec = specs[name] or common[name]
  if value ~= nil or not spec then
    runtime.check_call(operation, specs, { [name] = value or false }, common)
  end
  return spec[1]
end

--- Raises as a method does that is called with a dot.
---@param object "host"|"inventory"
---@param method string
function runtime.call_without_self(object, method)
  local value = runtime.globals[object][method]
  if type(value) == "function" then
    value()
  end
end

--- Raises if a required argument is not among `names`.
---@param operation string
---@param names string[]
function runtime.check_written_names(operation, names)
  local absent = {}
  for name, spec in pairs(runtime.definition("operations", operation).args or {}) do
    if spec.required and spec.default == nil and not runtime.contains(names, name) then
      absent[#absent + 1] = "`" .. name .. "`"
    end
  end
  if #absent > 0 then
    runtime.raise(("%s needs %s"):format(operation, table.concat(absent, " and ")))
  end
end

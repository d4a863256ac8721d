-- Checks a call against an `args` table, and copies it so that later edits cannot reach it.

---@class Runtime
local runtime = ...
local native, kind, raise = runtime.native, runtime.kind, runtime.raise
local entries = native.lazy.entries

---@param value any
---@param copies table<table, table>?
---@return any
local function deep_copy(value, copies)
  if kind(value) ~= "table" then
    return value
  end
  copies = copies or {}
  if not copies[value] then
    local copy = {}
    copies[value] = copy
    for key, item in entries(value) do
      copy[key] = deep_copy(item, copies)
    end
    setmetatable(copy, getmetatable(value))
  end
  return copies[value]
end

--- A list of the kinds in `allowed`, or one such value alone.
---@param allowed table<string, boolean>
---@return fun(value: any): any[]?
local function list_of(allowed)
  return function(value)
    if allowed[kind(value)] then
      return { value }
    elseif kind(value) ~= "table" then
      return nil
    end
    local list = {}
    for index, item in ipairs(value) do
      if not allowed[kind(item)] or (type(item) == "string" and item:find("\0", 1, true)) then
        return nil
      end
      list[index] = item
    end
    return #list == #runtime.keys(value) and list or nil
  end
end

---@param ... string
---@return fun(value: any): any
local function one_of(...)
  local allowed = {}
  for _, name in ipairs { ... } do
    allowed[name] = true
  end
  return function(value)
    if allowed[kind(value)] then
      return deep_copy(value)
    end
  end
end

---@param value any
---@return string?
local function text(value)
  return type(value) == "string" and not value:find("\0", 1, true) and value or nil
end

---@param value any
---@return string?
local function path(value)
  return value ~= "" and text(value) or nil
end

---@param value any
---@return string?
local function local_path(value)
  if not path(value) or value:sub(1, 1) == "/" then
    return path(value)
  end
  local own, other = runtime.scope.folder .. "/" .. value, runtime.scope.other_folder
  return other and controller.stat(other .. "/" .. value) and other .. "/" .. value or own
end

--- Each type: how a message names it, and a function that gives the accepted value or nil.
local types = {
  string = { "a string", text },
  path = { "a path", path },
  boolean = { "true or false", one_of "boolean" },
  number = { "a number", one_of "number" },
  table = { "a table", one_of "table" },
  secret = { "a string or a secret", one_of("string", "secret") },
  content = { "a string or a secret", one_of("string", "secret", "content") },
  list = { "a string or a list of strings", list_of { string = true, number = true } },
  facts = { "a fact or a list of facts", list_of { fact = true } },
  families = { "a list of facts or fact families", list_of { fact = true, ["fact family"] = true } },
  handlers = { "a handler, as handler(name, function) returns, or a list of them", list_of { handler = true } },
  ["function"] = { "a function", one_of "function" },
  integer = {
    "a whole number",
    function(value)
      return type(value) == "number" and math.tointeger(value) or nil
    end,
  },
  seconds = {
    "a number of seconds, 0 or more",
    function(value)
      return type(value) == "number" and value >= 0 and value < 1e9 and value or nil
    end,
  },
  mode = {
    'a mode such as "644" or "u=rw,go=r"',
    function(value)
      return text(value) and runtime.authoring.fs.mode(value, 0, false) and value or nil
    end,
  },
  local_path = { "a path on the controller", local_path },
  any = {
    "a value",
    function(value)
      return deep_copy(value)
    end,
  },
}

---@param value any
---@param wanted string
---@return string
local function describe_mistake(value, wanted)
  if wanted:find("mode") and type(value) == "number" then
    local digits = tostring(value):match("^[0-7][0-7][0-7][0-7]?$") or "644"
    return ('the number %s; Lua has no octal, so write "%s"'):format(value, digits)
  elseif kind(value) == "secret" then
    return "a secret, which would show in the process list or the output; pass it in `_env` or `_stdin`"
  elseif type(value) == "string" then
    return value:find("\0", 1, true) and "text with a NUL byte" or ("the string %q"):format(value)
  elseif kind(value) == "table" and wanted:find("list") then
    for _, item in pairs(value) do
      if type(item) ~= "number" and not text(item) then
        return "a list that holds " .. describe_mistake(item, "")
      end
    end
    return "a table with named keys or a nil in it"
  elseif kind(value) == "table" and (wanted:find("facts") or wanted:find("families")) then
    for _, item in ipairs(value) do
      if kind(item) == "fact family" and wanted:find("facts") then
        return ("a list that holds a family; name one fact, as in facts.%s(...)"):format(getmetatable(item).family)
      elseif kind(item) ~= "fact" and kind(item) ~= "fact family" then
        return "a list that holds " .. describe_mistake(item, "") .. '; write facts.files.stat("/path") or the like'
      end
    end
  elseif type(value) == "number" or type(value) == "boolean" then
    return ("the %s %s"):format(type(value), value)
  end
  return "a " .. kind(value)
end

---@param owner string
---@param name string
---@param type_name string
---@return table
function runtime.argument_type(owner, name, type_name)
  if not types[type_name] then
    local hint = native.suggestion(type_name, runtime.keys(types))
    raise(("%s: argument `%s` has the unknown type `%s`%s"):format(owner, name, type_name, hint))
  end
  return types[type_name]
end

--- The names in a type such as "string|integer".
---@type table<string, string[]>
local alternatives = setmetatable({}, {
  __index = function(known, written)
    local names = {}
    for name in written:gmatch("[^|]+") do
      names[#names + 1] = name
    end
    known[written] = names
    return names
  end,
})

--- The value as its argument takes it.
---@param owner string
---@param name string
---@param spec Argument
---@param value any
---@return any
function runtime.check_value(owner, name, spec, value)
  local type_names = alternatives[spec[1]]
  for index = 1, #type_names do
    local accepted = runtime.argument_type(owner, name, type_names[index])[2](value)
    if accepted ~= nil then
      if spec.choices and not runtime.contains(spec.choices, accepted) then
        local choices = table.concat(spec.choices, ", ")
        raise(("%s: `%s` must be one of %s, not %s"):format(owner, name, choices, describe_mistake(value, "")))
      end
      return accepted
    end
  end
  local wanted = {}
  for index, type_name in ipairs(type_names) do
    wanted[index] = types[type_name][1]
  end
  raise(
    ("%s: `%s` must be %s, not %s"):format(owner, name, table.concat(wanted, " or "), describe_mistake(value, spec[1]))
  )
end

---@param list any[]
---@param wanted any
---@return boolean
function runtime.contains(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then
      return true
    end
  end
  return false
end

--- Splits a call into checked own arguments and common ones, without defaults.
---@param owner string
---@param specs table<string, Argument>
---@param given any
---@param common_specs table<string, Argument>
---@return table args
---@return table common
function runtime.check_call(owner, specs, given, common_specs)
  if given ~= nil and kind(given) ~= "table" then
    raise(("%s takes one table of named arguments: %s { key = value }"):format(owner, owner))
  end
  local args, common = {}, {}
  for name, value in pairs(given or {}) do
    if specs[name] then
      args[name] = runtime.check_value(owner, name, specs[name], value)
    elseif common_specs[name] then
      common[name] = runtime.check_value(owner, name, common_specs[name], value)
    elseif type(name) ~= "string" then
      raise(("%s: every argument needs a name, one of: %s"):format(owner, table.concat(runtime.keys(specs), ", ")))
    else
      local known = runtime.extend(specs, common_specs)
      local hint = runtime.argument_advice(name, known) or native.suggestion(name, runtime.keys(known))
      hint = hint ~= "" and hint
        or "; it takes " .. table.concat(runtime.keys(next(specs) and specs or common_specs), ", ")
      raise(("%s has no argument `%s`%s"):format(owner, name, hint))
    end
  end
  return args, common
end

--- Fills in defaults, those that are functions of the other arguments last.
---@param owner string
---@param specs table<string, Argument>
---@param args table
---@return table
function runtime.complete(owner, specs, args)
  local derived, lacks_one = {}, false
  for name, spec in entries(specs) do
    if args[name] == nil then
      if spec.default ~= nil and type(spec.default) == "function" and spec[1] ~= "function" then
        derived[#derived + 1] = name
      elseif spec.default ~= nil then
        args[name] = runtime.check_value(owner, name, spec, spec.default)
      end
      lacks_one = lacks_one or spec.required and args[name] == nil
    end
  end
  if lacks_one then
    local absent = {}
    for _, name in ipairs(runtime.keys(specs)) do
      absent[#absent + 1] = specs[name].required and args[name] == nil and "`" .. name .. "`" or nil
    end
    raise(("%s needs %s; a nil value counts as missing"):format(owner, table.concat(absent, " and ")))
  elseif not derived[1] then
    return args
  end
  -- One derived default may read another, so each is made when first read.
  local pending = {}
  local lazy = setmetatable({}, {
    __index = function(self, name)
      if pending[name] then
        pending[name] = nil
        local value = specs[name].default(self)
        if value ~= nil then
          args[name] = runtime.check_value(owner, name, specs[name], value)
        end
      end
      return args[name]
    end,
  })
  table.sort(derived)
  for _, name in ipairs(derived) do
    pending[name] = true
  end
  for _, name in ipairs(derived) do
    local _ = lazy[name]
  end
  return args
end

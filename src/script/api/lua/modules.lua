-- Finds operations, facts and library modules by name, and loads each on first use.

---@class Runtime
local runtime = ...
local script_globals = select(2, ...)
local native, raise = runtime.native, runtime.raise

---@alias Folder "operations"|"facts"|"owned"

local NOUNS = { operations = "operation", facts = "fact", owned = "kind of resource" }

local loaded = {}
local own_environment = setmetatable({}, {
  __index = function(environment, name)
    local value = runtime.authoring[name] or runtime.globals[name] or _G[name]
    environment[name] = value
    return value
  end,
})
-- It gets a `require`, a `step` and a `facts` that never lead to a project's file.
local builtin_environment = setmetatable({ fs = runtime.builtin_fs }, getmetatable(own_environment))
runtime.own_environment, runtime.builtin_environment = own_environment, builtin_environment

--- The names that start or end with `name`, as when a module is called or its name left out, or else the nearest.
---@param folder Folder
---@param name string
---@return string
local function advice(folder, name)
  local names, related = native.names(folder), {}
  for _, other in ipairs(names) do
    if other:sub(1, #name + 1) == name .. "." or other:sub(-#name - 1) == "." .. name then
      related[#related + 1] = other
    end
  end
  return related[1] and "; there is " .. table.concat(related, ", ") or native.suggestion(name, names)
end

---@param id string
---@param chunk function
---@return any
local function run_module(id, chunk)
  if loaded[id] == false then
    raise(id .. " requires itself")
  end
  loaded[id] = false
  loaded[id] = chunk() or true
  return loaded[id]
end

---@param folder Folder
---@param name string
---@return any
local function load_module(folder, name)
  local id = folder .. "." .. name
  if loaded[id] then
    return loaded[id]
  end
  local chunk = native.load(folder, name, native.is_own(folder, name) and own_environment or builtin_environment)
  if not chunk then
    raise(("there is no %s `%s`%s"):format(NOUNS[folder], name, advice(folder, name)))
  end
  return run_module(id, chunk)
end

---@param name string
---@return any
local function load_library(name)
  if loaded[name] then
    return loaded[name]
  end
  local chunk = native.load_library(name, builtin_environment)
  if not chunk then
    raise(("the library has no module `%s`%s"):format(name, native.suggestion(name, native.library_names())))
  end
  return run_module(name, chunk)
end

--- The project's own file if it has one, or else a built-in definition or a module of the library.
---@param name string
---@return any
function runtime.authoring.require(name)
  local top, rest = tostring(name):match("^(%a+)%.(.+)$")
  if top == "operations" or top == "facts" then
    if name:find("._", 1, true) and not native.is_own(top, rest) then
      local message = "no module `%s`: the script's folder has no %s.lua; built-in shared code is named `deploy.NAME`"
      raise(message:format(name, (name:gsub("%.", "/"))))
    end
    return load_module(top, rest)
  elseif top == "deploy" and not native.has_own_module(name) then
    return load_library(name)
  end
  return (require(name))
end

---@param name string
---@return any
function builtin_environment.require(name)
  local top, rest = name:match("^(%a+)%.(.+)$")
  if top == "operations" or top == "facts" then
    return load_module(top, native.builtin_name(top, rest))
  end
  return load_library(name)
end

---@param operation string|Operation
---@param given table?
---@return Step
function builtin_environment.step(operation, given)
  local builtin = type(operation) == "string" and native.builtin_name("operations", operation)
  return runtime.authoring.step(builtin or operation, given)
end

---@param folder Folder
---@param name string
---@return any
function runtime.definition(folder, name)
  local definition = load_module(folder, name)
  local maker = folder == "facts" and "fact" or "operation"
  if runtime.kind(definition) ~= (maker == "fact" and "fact definition" or maker) then
    raise(("%s/%s.lua must end with `return %s { ... }`"):format(folder, (name:gsub("%.", "/")), maker))
  end
  return definition
end

---@param name string
---@param ... any
---@return Fact
---@return boolean depends_on_scope
local function new_fact(name, ...)
  local owner, specs, given = "facts." .. name, runtime.definition("facts", name).args or {}, table.pack(...)
  if given.n > #specs then
    raise(("%s takes %d argument(s), not %d"):format(owner, #specs, given.n))
  end
  local args, has_local_path = {}, false
  for index, spec in ipairs(specs) do
    has_local_path = has_local_path or spec[1]:find("local_path", 1, true) ~= nil
    local value = given[index]
    if value == nil then
      value = spec.default
    end
    if value ~= nil then
      args[index] = runtime.check_value(owner, spec.name, spec, value)
    elseif spec.required then
      raise(("%s needs `%s`"):format(owner, spec.name))
    end
  end
  return native.fact(name, table.unpack(args, 1, #specs)), has_local_path
end

--- By name and argument. Operations name the same few, such as a file's owner, each time that they look.
---@type table<string, Fact>
local recent_facts = setmetatable({}, { __mode = "v" })

---@param name string
---@param ... any
---@return Fact
function runtime.name_fact(name, ...)
  local argument = ...
  local key = type(argument) == "string" and select("#", ...) == 1 and name .. "\0" .. argument
  local known = recent_facts[key]
  if known then
    return known
  end
  local fact, depends_on_scope = new_fact(name, ...)
  if key and not depends_on_scope then
    recent_facts[key] = fact
  end
  return fact
end

--- A fact as the command line names it, where every argument is text.
---@param name string
---@param words string[]
---@return Fact
function runtime.fact_from_words(name, words)
  ---@type any[]
  local args = { table.unpack(words) }
  for index, spec in ipairs(runtime.definition("facts", name).args or {}) do
    local word = words[index]
    if word and spec[1]:find("boolean") and (word == "true" or word == "false") then
      args[index] = word == "true"
    elseif word and (spec[1]:find("integer") or spec[1]:find("number")) then
      args[index] = tonumber(word) or word
    end
  end
  return runtime.name_fact(name, table.unpack(args))
end

---@param prefix string
---@param key any
---@return string
local function member_name(prefix, key)
  return prefix == "" and tostring(key) or prefix .. "." .. tostring(key)
end

--- `facts`, `facts.files` or `facts.files.stat`: each names a family, and the last also makes facts.
---@param name string
---@param builtin boolean Whether its members are the built-in facts, whatever the project defines.
---@return table
local function fact_family(name, builtin)
  return setmetatable({}, {
    kind = "fact family",
    family = name,
    not_data = "a fact has no value until host:get reads it",
    __call = function(_, ...)
      return runtime.name_fact(name, ...)
    end,
    __index = function(family, key)
      local member = member_name(name, key)
      if not native.has("facts", member) then
        raise(("there is no fact `%s`%s"):format(member, native.suggestion(member, native.names("facts", name == ""))))
      end
      family[key] = fact_family(builtin and native.builtin_name("facts", member) or member, builtin)
      return family[key]
    end,
  })
end
runtime.globals.facts = fact_family("", false)
builtin_environment.facts = fact_family("", true)

--- `files` or `files.put`.
---@param name string
---@param helper table? One of the same name, whose functions stay within reach.
---@return table
local function operation_module(name, helper)
  return setmetatable({}, {
    kind = "operation module",
    __call = function(module, given, extra)
      if extra ~= nil and runtime.kind(given) == runtime.kind(module) then
        raise(("write %s { ... } with a dot, not a colon"):format(name))
      end
      return runtime.declare(name, runtime.definition("operations", name), given)
    end,
    __index = function(module, key)
      local member = member_name(name, key)
      if not native.has("operations", member) then
        if helper then
          return helper[key]
        end
        raise(("there is no operation `%s`%s"):format(member, native.suggestion(member, native.names("operations"))))
      end
      module[key] = operation_module(member)
      return module[key]
    end,
  })
end

-- A release that adds a helper must not take the place of a project's operations.
for _, name in ipairs(native.helper_names) do
  if native.has("operations", name) then
    rawset(script_globals, name, operation_module(name, type(_G[name]) == "table" and _G[name] or nil))
  end
end

---@param name string
---@return any
function runtime.resolve_global(name)
  if runtime.globals[name] == nil and native.has("operations", name) then
    runtime.globals[name] = operation_module(name)
  elseif runtime.globals[name] == nil and name == "ansible" then
    runtime.globals[name] = runtime.ansible().globals
  end
  return runtime.globals[name]
end

---@return string[]
function runtime.global_names()
  local names = runtime.keys(runtime.globals)
  local modules = native.names("operations", true)
  return table.move(modules, 1, #modules, #names + 1, names)
end

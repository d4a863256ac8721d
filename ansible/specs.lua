-- A role's argument specification, which its variables are checked against before its first task.

local engine = require "ansible.engine"
local paths = require "ansible.paths"
local values = require "ansible.values"
local native = engine.native

local specs = {}

--- The task that checks them, if the role has a specification.
---@param role Role
---@return Entry[]
function specs.tasks(role)
  local file = paths.with_ending(role.path .. "/meta/argument_specs")
  local root = file and native.document(file) or role.meta
  local all = root and root:get "argument_specs"
  local spec = all and all:get(role.entry_point)
  local options = spec and spec:get "options"
  if not options then
    return {}
  end
  local source = options.source
  local own = { tags = { source = source, data = native.data "always" } }
  return { { source = source, keywords = own, strays = {}, action = "validate_argument_spec", spec = options } }
end

---@param data Data
---@return boolean
local function is_anything(data)
  return data ~= nil
end

--- Whether Ansible can convert a value to each type. Any other type takes all.
---@type table<string, fun(data: Data): boolean>
local ACCEPTS = {
  bool = function(data)
    return values.boolean(data) ~= nil
  end,
  int = function(data)
    return data.kind == "boolean" or math.tointeger(values.number(data)) ~= nil
  end,
  float = function(data)
    return data.kind == "boolean" or values.number(data) ~= nil
  end,
  list = function(data)
    return data.kind ~= "map"
  end,
  dict = function(data)
    local text = values.text(data) or ""
    return data.kind == "map" or text:find("^{") ~= nil or text:find("=") ~= nil
  end,
}

---@param option YamlNode
---@param key string
---@return any
local function field(option, key)
  local node = option:get(key)
  return node and node.written
end

---@param option YamlNode
---@param data Data
---@return boolean
local function is_a_choice(option, data)
  local choices = option:get "choices"
  for _, choice in ipairs(choices and choices:items() or {}) do
    local is_switch = data.kind == "boolean" or choice.data.kind == "boolean"
    if
      values.text(choice.data) == values.text(data)
      or is_switch and values.boolean(choice.data) == values.boolean(data)
    then
      return true
    end
  end
  return not choices
end

---@param option YamlNode
---@param data Data
---@param name string
---@param found string[]
local function check_value(option, data, name, found)
  local kind, elements = field(option, "type") or "str", field(option, "elements")
  if not (ACCEPTS[kind] or is_anything)(data) then
    found[#found + 1] = ("`%s` must be of type %s"):format(name, kind)
    return
  end
  for _, item in ipairs(kind == "list" and data:items() or { data }) do
    local inner = option:get "options"
    if kind == "list" and not (ACCEPTS[elements] or is_anything)(item) then
      found[#found + 1] = ("each item of `%s` must be of type %s"):format(name, elements)
    elseif not is_a_choice(option, item) then
      found[#found + 1] = ("`%s` is not one of its choices"):format(name)
    elseif inner and item.kind == "map" then
      local known = specs.check(inner, function(key)
        return item:get(key)
      end, name .. ".", found)
      for _, key in ipairs(item:keys()) do
        found[#found + 1] = not known[key] and ("`%s` has no option `%s`"):format(name, key) or nil
      end
    end
  end
end

--- Adds what is wrong to `found`.
---@param options YamlNode
---@param value_of fun(name: string): Data?
---@param prefix string
---@param found string[]
---@return table<string, true> names With the aliases.
function specs.check(options, value_of, prefix, found)
  local known = {}
  for _, name in ipairs(options:keys()) do
    local option, data = assert(options:get(name)), value_of(name)
    local aliases = option:get "aliases"
    known[name] = true
    for _, alias in ipairs(aliases and aliases:items() or {}) do
      known[alias.written], data = true, data or value_of(alias.written)
    end
    if not data and field(option, "required") then
      found[#found + 1] = ("`%s%s` is required"):format(prefix, name)
    elseif data and data.kind ~= "unknown" and not values.is_absent(data) then
      check_value(option, data, prefix .. name, found)
    end
  end
  return known
end

return specs

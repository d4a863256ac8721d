-- Evaluated values as keywords and arguments take them, and values that only execution gives.

local engine = require "ansible.engine"
local problems = require "ansible.problems"
local state = require "ansible.state"
local native = engine.native

local values = {}

--- The line that each unknown value waits on, by its number.
local causes = {}

---@param cause string
---@return Data
function values.unknown(cause)
  local data = native.data(unknown())
  local number = native.unknown_number(data)
  causes[number] = cause
  if state.uses.meetings then
    native.keep("cause " .. number, cause)
  end
  return data
end

--- Gives each unknown part of a fact's value a line to wait on.
---@param value any
---@param cause string
---@return boolean has_any
function values.note_unknowns(value, cause)
  if is_unknown(value) then
    local number = native.unknown_number(value)
    causes[number] = causes[number] or cause
    return true
  end
  local has_any = false
  for _, item in pairs(type(value) == "table" and value or {}) do
    has_any = values.note_unknowns(item, cause) or has_any
  end
  return has_any
end

--- The line that a value waits on, if it is unknown.
---@param value any
---@param otherwise string? For one that came about without a line.
---@return string?
function values.cause(value, otherwise)
  local number = type(value) == "userdata" and native.unknown_number(value)
  if number and not causes[number] then
    local of_another_host = native.kept("cause " .. number)
    causes[number] = of_another_host and of_another_host:plain() or otherwise or engine.runtime.source()
  end
  return number and causes[number] or nil
end

---@param data Data
---@return Data
function values.known(data)
  local cause = values.cause(data)
  return cause and problems.unknown(cause) or data
end

--- Whether it is null, omitted or not set.
---@param data Data?
---@return boolean
function values.is_absent(data)
  return not data or data.kind == "nothing" or data.kind == "null"
end

local SWITCHES = { y = true, yes = true, on = true, ["1"] = true, ["1.0"] = true, ["true"] = true, t = true }
for _, word in ipairs { "n", "no", "off", "0", "0.0", "false", "f" } do
  SWITCHES[word] = false
end

--- A scalar as text, with any secret revealed. It stays masked in output.
---@param data Data
---@return string?
function values.text(data)
  local kind = values.known(data).kind
  if kind == "boolean" then
    return data:plain() and "True" or "False"
  elseif kind == "text" or kind == "number" or kind == "secret" then
    return tostring(secret.reveal(data:plain()))
  end
end

---@param data Data
---@return boolean?
function values.boolean(data)
  return SWITCHES[(values.text(data) or ""):lower():match("^%s*(.-)%s*$")]
end

--- A switch of `ansible.cfg` or the environment.
---@param name string
---@param default boolean
---@return boolean?
function values.boolean_setting(name, default)
  return values.boolean(native.data(native.setting(name) or default))
end

---@param data Data
---@return number?
function values.number(data)
  local text = values.text(data)
  return text and not text:find("[xX]") and tonumber(text) or nil
end

--- A new map, with the entries of each of these over those before.
---@param ... any
---@return Data
function values.merged(...)
  local map = native.data {}
  for _, other in ipairs { ... } do
    map:merge(other)
  end
  return map
end

--- A new list, with the items of each.
---@param ... any[]
---@return any[]
function values.joined(...)
  local lists, all, count = { ... }, {}, 0
  for place = 1, #lists do
    local list = lists[place]
    for index = 1, #list do
      all[count + index] = list[index]
    end
    count = count + #list
  end
  return all
end

return values

-- Sources in the one-line format of apt's `.list` files.
local address = require "deploy.commands.address"

local one_line = {}

local ENTRY = [=[^\s*(deb|deb-src)\s+(?:\[([^\]]*)\]\s*)?(\w[\w+-]*:\S+?)/*\s+([^\s#]+)([^#]*)]=]

---@class AptSource
---@field type string
---@field uri string With its login, and without a last slash.
---@field suite string
---@field components string[] Sorted.
---@field options table<string, string>
---@field identity string Which source it is, whatever its options, login, spacing and order.

---@param line string
---@return AptSource?
function one_line.parse(line)
  local found = regex.match(ENTRY, line)
  if not found or (found[4]:sub(-1) == "/") ~= not found[5]:find("%S") then
    return nil
  end
  local components, options = {}, {}
  for component in found[5]:gmatch("%S+") do
    components[#components + 1] = component
  end
  table.sort(components)
  for name, value in (found[2] or ""):gmatch("([^%s=]+)=?(%S*)") do
    options[name] = value
  end
  return {
    type = found[1],
    uri = found[3],
    suite = found[4],
    components = components,
    options = options,
    identity = table.concat({ found[1], (address.split(found[3])), found[4], table.unpack(components) }, " "),
  }
end

--- Whether two lines for one source also have the same login and options.
---@param one AptSource
---@param other AptSource
---@return boolean
function one_line.is_same(one, other)
  for name in pairs(merge(one.options, other.options)) do
    if one.options[name] ~= other.options[name] then
      return false
    end
  end
  return one.uri == other.uri
end

--- The line with one option set, or with nil taken out.
---@param line string
---@param name string
---@param value string?
---@return string
function one_line.with_option(line, name, value)
  local start, options, rest = line:match("^(%s*%S+%s+)%[(.-)%]%s*(.*)$")
  if not start then
    start, rest = line:match("^(%s*%S+%s+)(.*)$")
  end
  local words = {}
  for word in (options or ""):gmatch("%S+") do
    words[#words + 1] = word:match("^[^=]*") ~= name and word or nil
  end
  words[#words + 1] = value and name .. "=" .. value
  return start .. (words[1] and ("[%s] "):format(table.concat(words, " ")) or "") .. rest
end

return one_line

-- The lines of an `authorized_keys` file.
local edit = require "deploy.files.edit"
local parse = require "deploy.accounts.authorized_key"

local keys = {}

--- The keys that `public_keys` names: each item is one or more lines, or a file on the controller.
---@param items any[]
---@return Key[]
function keys.read(items)
  local list = {}
  for index, item in ipairs(items) do
    local text = tostring(item)
    local source = ("item %d of `public_keys`"):format(index)
    if not text:find("[\r\n]") and not parse(text) then
      local file = io.open(text) or refuse(source .. " is neither a public key nor a file: " .. text:sub(1, 60))
      source, text = text, file:read("a")
    end
    for line in text:gmatch("[^\r\n]+") do
      if not line:find("^%s*#") and line:find("%S") then
        list[#list + 1] = parse(line:match("^%s*(.-)%s*$")) or refuse(source .. " holds a line that is no public key")
      end
    end
  end
  return list
end

---@param list Key[]
---@param entry Key?
---@param with_options boolean
---@return boolean
local function holds(list, entry, with_options)
  for _, other in ipairs(entry and list or {}) do
    if entry and other.key == entry.key and (not with_options or other.options == entry.options) then
      return true
    end
  end
  return false
end

--- The text with the keys in it. A key's comment does not count. Other options for the same key give
--- way, since sshd would accept whichever allows more.
---@param text string
---@param wanted Key[]
---@param alone boolean Remove every other line.
---@return string
function keys.add(text, wanted, alone)
  local lines, present = edit.split(text), {}
  for index = #lines, 1, -1 do
    local entry = parse(lines[index])
    if holds(wanted, entry, true) then
      present[#present + 1] = entry
    elseif alone or holds(wanted, entry, false) then
      edit.remove(lines, index)
    end
  end
  for _, entry in ipairs(wanted) do
    if not holds(present, entry, true) then
      edit.insert(lines, #lines + 1, entry.line)
      present[#present + 1] = entry
    end
  end
  return edit.join(lines)
end

--- The text without the keys, whatever their options and comments.
---@param text string
---@param unwanted Key[]
---@return string
function keys.remove(text, unwanted)
  local lines = edit.split(text)
  for index = #lines, 1, -1 do
    if holds(unwanted, parse(lines[index]), false) then
      edit.remove(lines, index)
    end
  end
  return edit.join(lines)
end

return keys

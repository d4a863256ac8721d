-- The lines of an `authorized_keys` file.
local edit = require "deploy.files.edit"
local parse = require "deploy.accounts.authorized_key"
local read_keys = require "deploy.accounts.public_keys"

local keys = {}

--- The keys that `public_keys` names.
---@param args table
---@return Key[]
function keys.read(args)
  local list = read_keys(args.public_keys, "public_keys")
  if args.delete_keys and args.public_keys[1] and not list[1] then
    refuse("`public_keys` holds no key, so `delete_keys` would remove them all; to mean that, write `public_keys = {}`")
  end
  return list
end

---@param list Key[]
---@param entry Key?
---@param with_options boolean
---@return boolean
local function holds(list, entry, with_options)
  for _, other in ipairs(entry and list or {}) do
    if
      entry
      and other.key:match("%S+$") == entry.key:match("%S+$")
      and (not with_options or other.options == entry.options)
    then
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

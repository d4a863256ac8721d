-- The lines of a `known_hosts` file.
local edit = require "deploy.files.edit"

local known_hosts = {}

local BLOCK_SIZE = 64

---@class KnownHost
---@field start string What stands before the names.
---@field marker string? Without its `@`.
---@field names string
---@field rest string What follows the names.
---@field type string
---@field key string Its type and its text.

---@param line string
---@return KnownHost?
local function parse(line)
  local start = line:match("^[ \t]*@%S+[ \t]+") or line:match("^[ \t]*")
  local names, rest = line:sub(#start + 1):match("^([^%s#]%S*)(.*)$")
  local kind, text = (rest or ""):match("^%s+(%S+)%s+(%S+)")
  if kind then
    return {
      start = start,
      marker = start:match("@(%S+)"),
      names = names,
      rest = rest,
      type = kind,
      key = kind .. " " .. text,
    }
  end
end

---@param bytes string
---@return string
local function sha1(bytes)
  return (hash.sha1(bytes):gsub("..", function(digits)
    return string.char(tonumber(digits, 16))
  end))
end

--- A name as ssh hashes it, with HMAC-SHA1.
---@param name string
---@param salt string Of 20 bytes.
---@return string
local function hashed(name, salt)
  local padded, inner, outer = salt .. ("\0"):rep(BLOCK_SIZE - #salt), {}, {}
  for index = 1, BLOCK_SIZE do
    inner[index], outer[index] = padded:byte(index) ~ 0x36, padded:byte(index) ~ 0x5c
  end
  local digest = sha1(string.char(table.unpack(outer)) .. sha1(string.char(table.unpack(inner)) .. name))
  return ("|1|%s|%s"):format(base64.encode(salt), base64.encode(digest))
end

--- The line's other names, or nil if it does not have this very name. A pattern that only covers it is someone else's.
---@param entry KnownHost
---@param name string
---@return string[]?
local function other_names(entry, name)
  local salt = base64.decode(entry.names:match("^|1|([^|]+)|") or "") or ""
  if #salt == 20 then
    return hashed(name, salt) == entry.names and {} or nil
  end
  local others, has_it = {}, false
  for each in entry.names:gmatch("[^,]+") do
    has_it = has_it or each:lower() == name
    others[#others + 1] = each:lower() ~= name and each or nil
  end
  return has_it and others or nil
end

--- Whether ssh applies the line to the name, by a pattern too.
---@param entry KnownHost
---@param name string
---@return boolean
local function covers(entry, name)
  local is_covered = other_names(entry, name) ~= nil
  for negation, pattern in entry.names:lower():gmatch("(!?)([^,]+)") do
    if name:find("^" .. pattern:gsub("%p", "%%%0"):gsub("%%([*?])", { ["*"] = ".*", ["?"] = "." }) .. "$") then
      if negation ~= "" then
        return false
      end
      is_covered = true
    end
  end
  return is_covered
end

--- The line for a key. Its salt comes from the entry, so that a plan shows the very line that is written.
---@param args table
---@param key string
---@return string
local function line_for(args, key)
  local name = args.hashed and hashed(args.entry, sha1(("%s %s %s"):format(args.path, args.entry, key))) or args.entry
  return ("%s%s %s"):format(args.marker and "@" .. args.marker .. " " or "", name, key)
end

--- Whether the host's name must leave the line. Authorities and revoked keys add up, and so replace none.
---@param args table
---@param entry KnownHost
---@return boolean
local function is_unwanted(args, entry)
  local is_given = args.wanted[entry.key] ~= nil
  if not args.present then
    return is_given or not args.keys[1]
  elseif is_given then
    return args.hashed ~= nil and args.hashed ~= (entry.names:find("^|1|") ~= nil)
  end
  return args.delete_keys or not args.marker and args.types[entry.type] ~= nil
end

--- The lines that may be about the host. A hashed name or a revoked pattern does not show whose it is.
---@param text string
---@param args table
---@return Lines
local function split(text, args)
  return edit.split(text, { words = { args.entry, "|1|", "@revoked" } })
end

--- The lines that have the host's very name, and its marker.
---@param text string
---@param args table
---@return KnownHost[]
function known_hosts.find(text, args)
  local found = {}
  for _, line in ipairs(split(text, args)) do
    local entry = parse(line)
    found[#found + 1] = entry and entry.marker == args.marker and other_names(entry, args.entry) and entry or nil
  end
  return found
end

--- The text with the host's keys as the arguments ask. A line that has other hosts too stays for them.
---@param text string
---@param args table
---@return string
function known_hosts.edit(text, args)
  local lines, kept = split(text, args), {}
  for index = #lines, 1, -1 do
    local entry = parse(lines[index])
    local others = entry and entry.marker == args.marker and other_names(entry, args.entry)
    if entry and others and not is_unwanted(args, entry) then
      kept[entry.key] = true
    elseif entry and others and others[1] then
      lines[index] = entry.start .. table.concat(others, ",") .. entry.rest
    elseif others then
      edit.remove(lines, index)
    elseif entry and entry.marker == "revoked" and args.present and args.marker ~= "revoked" then
      local _ = args.wanted[entry.key]
        and covers(entry, args.entry)
        and refuse(
          ("line %d revokes this %s key, so ssh would refuse it; remove that line first"):format(
            edit.number(lines, index),
            entry.type
          )
        )
    end
  end
  for _, key in ipairs(args.present and args.keys or {}) do
    if not kept[key] then
      edit.insert(lines, #lines + 1, line_for(args, key))
      kept[key] = true
    end
  end
  return edit.join(lines)
end

known_hosts.parse, known_hosts.covers, known_hosts.line_for = parse, covers, line_for

return known_hosts

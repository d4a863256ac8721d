-- A mount point's entry in /etc/fstab.
local config = require "operations.server._config"

local fstab = { PATH = "/etc/fstab" }

---@param field string
---@return string
local function escape(field)
  return (field:gsub("[%s\\#]", function(character)
    return ("\\%03o"):format(character:byte())
  end))
end

--- The line's fields, if it is the entry for `path`.
---@param line string
---@param path string
---@return string[]?
local function fields_of(line, path)
  local fields = regex.split([[\s+]], line:match("^%s*(.-)%s*$"))
  local is_entry = #fields >= 3 and not fields[1]:find("^#")
  return is_entry and fields[2]:gsub("(.)/+$", "%1") == escape(path) and fields or nil
end

---@param at table `config.look` of the file.
---@param path string
---@return boolean
function fstab.lists(at, path)
  for line in (at.target.content or ""):gmatch("[^\n]+") do
    if fields_of(line, path) then
      return true
    end
  end
  return false
end

--- The change that keeps or removes the entry. What the call does not give stays as the entry has it.
---@param at table `config.look` of the file.
---@param args table
---@return Change?
function fstab.plan(at, args)
  return config.edit(fstab.PATH, at, function(lines)
    local old = { nil, nil, args.bind and "none" or "auto", "defaults" }
    for _, line in ipairs(lines) do
      old = fields_of(line, args.path) or old
    end
    local options = #args.options > 0 and escape(table.concat(args.options, ",")) or old[4] or "defaults"
    local new =
      { escape(args.device or ""), escape(args.path), args.fs_type or old[3], options, old[5] or 0, old[6] or 0 }
    config.set(lines, args.persist and table.concat(new, " ") or nil, function(line)
      local fields = fields_of(line, args.path)
      return fields and fields[1] == new[1] and fields[3] == new[3] and (fields[4] or "defaults") == new[4]
    end)
  end)
end

return fstab

-- An entry of /etc/fstab.
local config = require "operations.server._config"
local edit = require "deploy.files.edit"
local fields = require "deploy.tools.fstab"

local fstab = { PATH = "/etc/fstab" }

---@class FstabEntry
---@field device string
---@field path string
---@field type string
---@field options string[]
---@field numbers string? The fields for dump and fsck.

---@param path string
---@return string
function fstab.tidy(path)
  return (path:gsub("//+", "/"):gsub("(.)/$", "%1"))
end

---@param options string[]
---@param name string
---@return boolean
function fstab.has(options, name)
  return ("," .. table.concat(options, ",") .. ","):find("," .. name .. ",", 1, true) ~= nil
end

--- Whether `device` is a path or a tag, unlike a share or a name such as tmpfs.
---@param device string?
---@return boolean
function fstab.is_local(device)
  return device ~= nil and regex.test("^(/[^/]|(PART)?(UUID|LABEL)=)", device)
end

--- The lines that may have a mount point at or below one of the paths. An escape can stand for any character.
---@param ... string
---@return WantedLines
function fstab.near(...)
  local words = { "\\" }
  for _, path in ipairs { ... } do
    words[#words + 1] = path:match("[^/]*$")
  end
  return { words = words }
end

--- A line with `remount` only adds to the entry before it.
---@param line string
---@return FstabEntry?
local function parse(line)
  local words = regex.split([[\s+]], line:match("^%s*(.-)%s*$"))
  if #words < 3 or words[1]:find("^#") then
    return nil
  end
  local entry = {
    device = fields.unescape(words[1]),
    path = fstab.tidy(fields.unescape(words[2])),
    type = words[3],
    options = regex.split(",", fields.unescape(words[4] or "defaults")),
    numbers = ("%s %s"):format(words[5] or 0, words[6] or 0),
  }
  return not fstab.has(entry.options, "remount") and entry or nil
end

---@param entry FstabEntry
---@return string
local function spell(entry)
  local device, path, options = fields.escape(entry.device), fields.escape(entry.path), table.concat(entry.options, ",")
  return table.concat({ device, path, entry.type, fields.escape(options), entry.numbers or "0 0" }, " ")
end

---@param at table `config.look` of the file.
---@param near WantedLines?
---@return FstabEntry[]
function fstab.entries(at, near)
  local entries = {}
  for _, line in ipairs(edit.split(at.target.content or "", near)) do
    entries[#entries + 1] = parse(line)
  end
  return entries
end

--- The first such entry, which is the one that mount and systemd use.
---@param at table `config.look` of the file.
---@param is_own fun(entry: FstabEntry): boolean
---@param near WantedLines? At least the lines of all such entries.
---@return FstabEntry?
function fstab.find(at, is_own, near)
  for _, entry in ipairs(fstab.entries(at, near)) do
    if is_own(entry) then
      return entry
    end
  end
end

--- The change that makes `wanted` the only own entry, or removes them all. A new one goes before those for paths
--- below it, which `mount -a` would otherwise hide.
---@param at table `config.look` of the file.
---@param is_own fun(entry: FstabEntry): boolean
---@param wanted FstabEntry?
---@param near WantedLines? At least the lines of the own entries, and of those below `wanted`.
---@return Change?
function fstab.plan(at, is_own, wanted, near)
  local text = wanted and spell(wanted)
  return config.edit(fstab.PATH, at, function(lines)
    for index, line in ipairs(wanted and not fstab.find(at, is_own, near) and lines or {}) do
      local entry = parse(line)
      if wanted and text and entry and entry.path:sub(1, #wanted.path + 1) == wanted.path .. "/" then
        return edit.insert(lines, index, text)
      end
    end
    config.set_only(lines, text, function(line)
      local entry = parse(line)
      if entry and is_own(entry) then
        return wanted ~= nil and spell(merge(entry, { path = wanted.path })) == text
      end
    end)
  end, near)
end

return fstab

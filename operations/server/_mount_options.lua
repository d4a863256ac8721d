-- Mount options as users write them, against those that the kernel shows.
local options = {}

-- Each of these clears a flag. The kernel shows only the flags.
local CLEARS = {
  rw = "ro",
  suid = "nosuid",
  dev = "nodev",
  exec = "noexec",
  async = "sync",
  atime = "noatime",
  diratime = "nodiratime",
  symfollow = "nosymfollow",
}
local FLAGS = {}
for _, flag in pairs(CLEARS) do
  FLAGS[flag] = true
end
local UNITS = { [""] = 1, k = 1 << 10, m = 1 << 20, g = 1 << 30, t = 1 << 40 }
-- The kernel rounds a size up to whole pages.
local ROUNDING = { size = 64 << 10, nr_inodes = 1 }

---@param text any
---@return number?
local function amount(text)
  local digits, unit = tostring(text):lower():match("^(%d+)([kmgt]?)$")
  return digits and tonumber(digits) * UNITS[unit] or nil
end

--- The options that can be checked, by name: true or false for a flag, or a value. The last one wins.
---@param listed string[]
---@return table<string, string|boolean>
function options.checkable(listed)
  local wanted = {}
  for _, option in ipairs(listed) do
    local name, value = option:match("^([^=]*)=?(.*)$")
    if FLAGS[name] or CLEARS[name] then
      wanted[CLEARS[name] or name] = FLAGS[name] or false
    elseif ROUNDING[name] and amount(value) then
      wanted[name] = value
    end
  end
  return wanted
end

--- The options that differ, as they are and as they should be; or nil.
---@param listed string[]
---@param shown table<string, string|boolean>
---@return table?
---@return table?
function options.difference(listed, shown)
  local before, after = {}, {}
  for name, wanted in pairs(options.checkable(listed)) do
    local is = shown[name] or false
    local excess = ROUNDING[name] and (amount(is) or amount(wanted)) - amount(wanted)
    if excess and (excess < 0 or excess >= ROUNDING[name]) or not excess and is ~= wanted then
      before[name], after[name] = is, wanted
    end
  end
  return next(after) and before, next(after) and after
end

--- What the kernel will show once these options are applied over `shown`.
---@param listed string[]
---@param shown table<string, string|boolean>
---@return table<string, string|boolean>
function options.applied(listed, shown)
  local result = merge(shown)
  for name, wanted in pairs(options.checkable(listed)) do
    result[name] = wanted or nil
  end
  result.rw = not result.ro or nil
  return result
end

--- The options for a remount. It would clear the flags that are not named, so those are named too.
---@param listed string[]
---@param shown table<string, string|boolean>
---@return string
function options.for_remount(listed, shown)
  local words, named = { "remount" }, options.checkable(listed)
  for flag in pairs(FLAGS) do
    words[#words + 1] = shown[flag] and named[flag] == nil and flag or nil
  end
  for _, option in ipairs(listed) do
    words[#words + 1] = option == "rbind" and "bind" or option
  end
  return table.concat(words, ",")
end

return options

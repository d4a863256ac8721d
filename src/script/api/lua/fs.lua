-- File reads and writes that the engine itself performs, and so can foresee, batch and undo.

---@class Runtime
local runtime = ...

local native = runtime.native
local fs = { lookup = native.lookup, memo = native.memo, login = native.login, content = native.content }
-- For `deploy.files.edit`.
fs.split_lines, fs.find_member, fs.check_json = native.split_lines, native.find_member, native.check_json
-- A built-in passes on the modes that hosts really have, however odd.
runtime.builtin_fs, runtime.authoring.fs = fs, setmetatable({}, { __index = fs })

local STICKY, OWNER_READS_AND_WRITES = tonumber("1000", 8), tonumber("600", 8)

--- Lua reads 644 as decimal, which as a mode is a sticky file that its owner cannot use.
---@param mode any
---@return boolean
local function lacks_quotes(mode)
  return math.type(mode) == "integer"
    and mode & (STICKY | OWNER_READS_AND_WRITES) ~= STICKY | OWNER_READS_AND_WRITES
    and mode & STICKY ~= 0
    and not tostring(mode):find("[89]")
end

for _, name in ipairs { "write", "directory", "link", "hard_link", "attributes", "touch", "remove", "move", "fetch" } do
  fs[name] = function(fields)
    runtime.native.check_file_action_fields(name, fields)
    return runtime.extend(fields, { fs = name })
  end
  runtime.authoring.fs[name] = function(fields)
    local action = fs[name](fields)
    if lacks_quotes(action.mode) then
      local message = 'fs.%s: the number %d is the mode %o; write mode = "%d"'
      runtime.raise(message:format(name, action.mode, action.mode, action.mode))
    end
    return action
  end
end

--- For an argument that is a path on the controller only in some calls.
---@param path string
---@return string
function fs.local_path(path)
  return runtime.check_value("fs.local_path", "path", { "local_path" }, path)
end

local WHO = { u = tonumber("4700", 8), g = tonumber("2070", 8), o = tonumber("1007", 8), a = tonumber("7777", 8) }
local BITS =
  { r = tonumber("444", 8), w = tonumber("222", 8), x = tonumber("111", 8), s = tonumber("6000", 8), t = 512 }
local SHIFT = { u = 6, g = 3, o = 0 }

---@param letters string
---@param mode integer
---@param is_directory boolean
---@return integer
local function permission_bits(letters, mode, is_directory)
  if SHIFT[letters] then
    return (mode >> SHIFT[letters] & 7) * BITS.x
  end
  local bits = 0
  for letter in letters:gmatch(".") do
    bits = bits | (BITS[letter] or (is_directory or mode & BITS.x ~= 0) and BITS.x or 0)
  end
  return bits
end

--- The bits that a mode, octal or symbolic as for chmod, gives a file that has `mode` now.
---@param text string
---@param mode integer
---@param is_directory boolean
---@return integer? bits Nil if `text` is no mode.
function fs.mode(text, mode, is_directory)
  if text:match("^0?[0-7]?[0-7][0-7][0-7]$") then
    return tonumber(text, 8)
  end
  for clause in (text .. ","):gmatch("(.-),") do
    local who, actions = clause:match("^([ugoa]*)([-+=].*)$")
    if not who then
      return nil
    end
    local mask = who == "" and WHO.a or 0
    for letter in who:gmatch(".") do
      mask = mask | WHO[letter]
    end
    for sign, letters in actions:gmatch("([-+=])([^-+=]*)") do
      if not SHIFT[letters] and letters:find("[^rwxXst]") then
        return nil
      end
      local bits = permission_bits(letters, mode, is_directory) & mask
      mode = sign == "-" and mode & ~bits or sign == "+" and mode | bits or mode & ~mask | bits
    end
  end
  return mode
end

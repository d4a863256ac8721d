-- Makes the standard library repeatable, and keeps it within the limits.
local native, seed = ...
local next, type, getmetatable, rawget = next, type, getmetatable, rawget
local sort = table.sort

local RANKS = { number = 1, string = 2, boolean = 3 }

---Numbers, then text, then false and true. Other keys have no order.
---@param a any
---@param b any
---@return boolean
local function before(a, b)
  local rank, other = RANKS[type(a)] or 4, RANKS[type(b)] or 4
  if rank ~= other then
    return rank < other
  end
  return (rank < 3 and a < b) or (rank == 3 and b and not a)
end

---@param subject table
---@param meta table?
---@return any[]
local function sorted_keys(subject, meta)
  if meta and rawget(meta, "doubt") then
    error(rawget(meta, "doubt"), 3)
  end
  local keys, count, only_text = {}, 0, true
  for key in next, subject do
    count = count + 1
    keys[count] = key
    only_text = only_text and type(key) == "string"
  end
  if meta then
    for _, key in next, rawget(meta, "guarded_keys") or {} do
      keys[#keys + 1] = rawget(subject, key) == nil and key or nil
    end
  end
  sort(keys, not only_text and before or nil)
  return keys
end

local unsorted_pairs = pairs

---@param subject any
---@return function, any, any
function _G.pairs(subject)
  local meta = getmetatable(subject)
  if type(subject) == "userdata" or (meta ~= nil and (type(meta) ~= "table" or rawget(meta, "__pairs"))) then
    return unsorted_pairs(subject --[[@as table]])
  elseif type(subject) ~= "table" then
    error("`pairs` needs a table, not " .. (subject == nil and "nil" or "a " .. type(subject)), 2)
  end
  local keys, place = sorted_keys(subject, meta), 0
  return function()
    while true do
      place = place + 1
      local key = keys[place]
      if key == nil then
        return nil
      end
      local value = subject[key]
      if value ~= nil then
        return key, value
      end
    end
  end,
    subject,
    nil
end

---@param ok boolean
---@param ... any
---@return boolean, any ...
local function unless_limit(ok, ...)
  if not ok then
    native.rethrow((...))
  end
  return ok, ...
end

local pcall, xpcall, setmetatable = pcall, xpcall, setmetatable

---@param ... any
---@return boolean, any ...
function _G.pcall(...)
  return unless_limit(pcall(...))
end

---@param body function
---@param handler function
---@param ... any
---@return boolean, any ...
function _G.xpcall(body, handler, ...)
  -- Lua calls a handler for a limit's error with the limits switched off.
  local function handle(problem)
    return native.is_passed() and problem or handler(problem)
  end
  return unless_limit(xpcall(body, handle, ...))
end

---@param subject table
---@param meta table?
---@return table
function _G.setmetatable(subject, meta)
  if type(meta) == "table" and rawget(meta, "__gc") ~= nil then
    error("`__gc` is not available, since it would run at a different time in each pass; use `__close`", 2)
  end
  return setmetatable(subject, meta)
end

-- Finalised, and renewed, by each collection. The main thread is left out, since it also closes the state.
local sentinel, running, note_growth = {}, coroutine.running, native.note_growth
function sentinel.__gc()
  if not select(2, running()) then
    note_growth()
  end
  setmetatable({}, sentinel)
end
setmetatable({}, sentinel)

---@type table<string, number>
local harmless_lengths = {}

---For a pattern that is new, or a text that is not harmless. Most searches are neither, and make no call.
---@param text string
---@param pattern any
---@param start any
---@param all boolean
local function rehearse(text, pattern, start, all)
  if type(pattern) ~= "string" then
    return
  end
  harmless_lengths[pattern] = harmless_lengths[pattern] or native.harmless_length(pattern)
  if #text > harmless_lengths[pattern] then
    start = math.tointeger(start) or 1
    native.rehearse(text, pattern, math.max(start < 0 and #text + start or start - 1, 0), all)
  end
end

local find, match, gmatch, gsub, rep = string.find, string.match, string.gmatch, string.gsub, string.rep
local insert, move, remove, randomseed = table.insert, table.move, table.remove, math.randomseed

-- The next regular check comes soon enough for these.
local UNCHECKED_BYTES = 1e5

local patched = { string = {}, table = {}, math = {} }

function patched.string.find(text, pattern, start, plain)
  if not plain and type(text) == "string" and #text > (harmless_lengths[pattern] or -1) then
    rehearse(text, pattern, start, false)
  end
  return find(text, pattern, start, plain)
end

function patched.string.match(text, pattern, start)
  if type(text) == "string" and #text > (harmless_lengths[pattern] or -1) then
    rehearse(text, pattern, start, false)
  end
  return match(text, pattern, start)
end

function patched.string.gmatch(text, pattern, start)
  if type(text) == "string" and #text > (harmless_lengths[pattern] or -1) then
    rehearse(text, pattern, start, true)
  end
  return gmatch(text, pattern, start)
end

function patched.string.gsub(text, pattern, replacement, limit)
  if type(text) == "string" and #text > (harmless_lengths[pattern] or -1) then
    rehearse(text, pattern, 1, limit ~= 1)
  end
  return gsub(text, pattern, replacement, limit)
end

function patched.string.rep(text, count, separator)
  local size = (tonumber(count) or 0) * (#tostring(text) + #tostring(separator or "") + 0.0)
  if size > UNCHECKED_BYTES then
    native.make_room(size)
  end
  -- Lua would copy nothing, `count` times.
  return rep(text, text == "" and (separator or "") == "" and 0 or count, separator)
end

function patched.table.move(from, first, last, place, to)
  local size = 16.0 * (tonumber(last) or 0) - 16.0 * (tonumber(first) or 0)
  if size > UNCHECKED_BYTES then
    native.make_room(size)
  end
  return move(from, first, last, place, to)
end

-- More slots than fit in the script's memory.
local LONGEST_LIST = 1 << 23

---Lua shifts and sorts in C, up to a length that `__len` or a few scattered keys can make vast.
---@param list any
local function check_length(list)
  if type(list) == "table" and #list > LONGEST_LIST then
    native.make_room(16.0 * #list)
  end
end

function patched.table.insert(list, ...)
  check_length(list)
  return insert(list, ...)
end

function patched.table.remove(list, place)
  check_length(list)
  return remove(list, place)
end

function patched.table.sort(list, order)
  check_length(list)
  return sort(list, order)
end

function patched.math.randomseed(first, ...)
  return randomseed(first or seed, ...)
end

for library, functions in next, patched do
  for name, replacement in next, functions do
    _G[library][name] = replacement
  end
end
rawset(string, "dump", nil)
randomseed(seed)

-- Tables whose entries stay in Rust until they are read. Anything but reading one entry fills the table, and it is then
-- like any other, so a script cannot tell.
local native = ...
local next, rawget, rawlen, rawset = next, rawget, rawlen, rawset
local getmetatable, setmetatable = getmetatable, setmetatable

--- For each table that is not filled: its map, and each entry that was read, in a table of its own. A listing keeps
--- other fields here.
---@type table<table, table>
local unfilled = setmetatable({}, { __mode = "k" })

---@param subject table
local function fill_parts(subject)
  local held = unfilled[subject]
  local whole = native.whole_map(held.map)
  for key, value in next, whole do
    -- The script may hold a table that it has read, and may have changed it.
    rawset(subject, key, held.parts[key] and rawget(held.parts[key], key) or value)
  end
  unfilled[subject] = nil
  setmetatable(subject, getmetatable(whole))
end

---@param subject table
local function fill(subject)
  getmetatable(subject).__fill(subject)
end

local metatable = { __fill = fill_parts }

function metatable.__index(subject, key)
  if type(key) ~= "string" then
    return nil
  end
  local held = unfilled[subject]
  held.parts[key] = held.parts[key] or native.part_of_map(held.map, key)
  return held.parts[key][key]
end

function metatable.__newindex(subject, key, value)
  fill(subject)
  subject[key] = value
end

function metatable.__pairs(subject)
  fill(subject)
  return pairs(subject)
end

-- These ask no metamethod. Each is written out, since an error names a function as its caller does.

function _G.next(subject, key)
  if unfilled[subject] then
    fill(subject)
  end
  return next(subject, key)
end

function _G.rawget(subject, key)
  if unfilled[subject] then
    fill(subject)
  end
  return rawget(subject, key)
end

function _G.rawlen(subject)
  if unfilled[subject] then
    fill(subject)
  end
  return rawlen(subject)
end

function _G.rawset(subject, key, value)
  if unfilled[subject] then
    fill(subject)
  end
  return rawset(subject, key, value)
end

function _G.getmetatable(subject)
  if unfilled[subject] then
    fill(subject)
  end
  return getmetatable(subject)
end

rawset(_G, "setmetatable", function(subject, other)
  if unfilled[subject] then
    fill(subject)
  end
  return setmetatable(subject, other)
end)

-- Only `new` makes such a table. The others spare the busiest loops the functions above.
local lazy = { getmetatable = getmetatable, setmetatable = setmetatable, next = next, rawset = rawset }
lazy.unfilled = unfilled

---@param map userdata
---@return table
function lazy.new(map)
  local subject = setmetatable({}, metatable)
  unfilled[subject] = { map = map, parts = {} }
  return subject
end

--- For a loop in no order.
---@param subject table
---@return function, table
function lazy.entries(subject)
  if unfilled[subject] then
    fill(subject)
  end
  return next, subject
end

return lazy

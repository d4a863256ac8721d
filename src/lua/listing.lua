-- A large map or list in a fact, as a table whose content stays in Rust. A map gives and takes single entries, and goes
-- back to Rust as the same map with those few changed. A list tells its length. Any other use fills the table.
local native, lazy = ...
local next, rawset, getmetatable, setmetatable = lazy.next, lazy.rawset, lazy.getmetatable, lazy.setmetatable
local unfilled = lazy.unfilled

---@param subject table
local function fill(subject)
  local held = unfilled[subject]
  local whole = native.whole_listing(held.value)
  for key, value in next, whole do
    rawset(subject, key, value)
  end
  for key in next, held.is_set do
    rawset(subject, key, held.entries[key])
  end
  unfilled[subject] = nil
  setmetatable(subject, getmetatable(whole))
end

local metatable, listing = { __fill = fill }, {}

function metatable.__index(subject, key)
  local held = unfilled[subject]
  if held.length then
    fill(subject)
    return subject[key]
  elseif type(key) ~= "string" then
    return nil
  end
  if held.is_set[key] == nil then
    held.entries[key], held.is_set[key] = native.entry_of_listing(held.value, key), false
  end
  return held.entries[key]
end

function metatable.__newindex(subject, key, value)
  local held = unfilled[subject]
  if type(key) == "string" and not held.length then
    held.entries[key], held.is_set[key] = value, true
  else
    fill(subject)
    subject[key] = value
  end
end

function metatable.__len(subject)
  return unfilled[subject].length or 0
end

function metatable.__pairs(subject)
  fill(subject)
  return pairs(subject)
end

--- `is_set` has a key for each entry that was read or set.
---@param subject table
---@return { value: userdata, length: integer?, entries: table, is_set: table<string, boolean> }
function metatable.__held(subject)
  return unfilled[subject]
end

---@param value userdata
---@param length integer? Of a list.
---@return table
function listing.new(value, length)
  local subject = setmetatable({}, metatable)
  unfilled[subject] = { value = value, length = length, entries = {}, is_set = {} }
  return subject
end

---@param value any
---@return boolean
function listing.is(value)
  return getmetatable(value) == metatable
end

---@param subject table
---@return boolean
function listing.is_map(subject)
  return not unfilled[subject].length
end

---@param subject table
---@param copied fun(value: any): any Gets the entries that are no longer Rust's alone.
---@return table
function listing.copy(subject, copied)
  local held = unfilled[subject]
  local copy = listing.new(held.value, held.length)
  local own = unfilled[copy]
  for key, is_set in next, held.is_set do
    if is_set or type(held.entries[key]) == "table" then
      own.entries[key], own.is_set[key] = copied(held.entries[key]), is_set
    end
  end
  return copy
end

return listing

local listing = (...).listing

local DEEPEST = 64

---Whether a value is plain data, and not an object such as a handler or a fact.
---@param value any
---@return boolean
local function is_data(value)
  if type(value) ~= "table" then
    return false
  elseif listing.is(value) then
    return true
  end
  local meta = getmetatable(value)
  return meta == nil or (type(meta) == "table" and (meta.list or meta.data) ~= nil)
end

---@param value any
---@return boolean
local function is_map(value)
  if type(value) == "table" and listing.is(value) then
    return listing.is_map(value)
  end
  return is_data(value) and value[1] == nil and not (getmetatable(value) or {}).list
end

---The entries of `over` that can be read. `result` gets the others unread, to be an error only where one is used.
---@param result table
---@param over table
---@return table
local function readable(result, over)
  local meta = getmetatable(over)
  if type(meta) ~= "table" or not meta.guarded_keys or meta.doubt then
    return over
  end
  local entries = {}
  for key, value in next, over do
    entries[key] = value
  end
  for _, key in ipairs(meta.guarded_keys) do
    local is_read = pcall(function()
      entries[key] = over[key]
    end)
    if not is_read then
      meta.copy_unread(over, result, key)
    end
  end
  return entries
end

local merge_into

---@param under any
---@param value any
---@param depth integer
---@return any
local function laid_over(under, value, depth)
  if is_map(value) then
    return merge_into(is_map(under) and under or {}, value, depth + 1)
  end
  return is_data(value) and merge_into(listing.is(value) and {} or json.list {}, value, depth + 1) or value
end

---@param result table
---@param over table
---@param depth integer
---@return table
function merge_into(result, over, depth)
  if depth > DEEPEST then
    error("merge: this table holds itself, or is nested more than " .. DEEPEST .. " deep", 0)
  elseif listing.is(over) and not listing.is(result) and not getmetatable(result) and next(result) == nil then
    return listing.copy(over, function(value)
      return laid_over(nil, value, depth)
    end)
  end
  for key, value in pairs(readable(result, over)) do
    if type(value) == "table" then
      value = laid_over(is_map(value) and (listing.is(result) or rawget(result, key)) and result[key], value, depth)
    end
    result[key] = value
  end
  return result
end

---A deep copy in which later tables win. Maps are merged; lists are replaced.
---@param ... table?
---@return table
return function(...)
  local result = {}
  for place = 1, select("#", ...) do
    local layer = select(place, ...)
    if layer and type(layer) ~= "table" then
      error("merge: argument " .. place .. " is a " .. type(layer) .. ", not a table", 2)
    elseif layer and layer[1] ~= nil then
      error("merge: argument " .. place .. " is a list; `merge` joins tables with named keys", 2)
    end
    result = merge_into(result, layer or {}, 1)
  end
  return result
end

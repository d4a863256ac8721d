local DEEPEST = 64

---Whether a value is plain data, and not an object such as a handler or a fact.
---@param value any
---@return boolean
local function is_data(value)
  if type(value) ~= "table" then
    return false
  end
  local meta = getmetatable(value)
  return meta == nil or (type(meta) == "table" and (meta.list or meta.data) ~= nil)
end

---@param value any
---@return boolean
local function is_map(value)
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

---@param result table
---@param over table
---@param depth integer
---@return table
local function merge_into(result, over, depth)
  if depth > DEEPEST then
    error("merge: this table holds itself, or is nested more than " .. DEEPEST .. " deep", 0)
  end
  for key, value in pairs(readable(result, over)) do
    if is_map(value) then
      value = merge_into(is_map(rawget(result, key)) and result[key] or {}, value, depth + 1)
    elseif is_data(value) then
      value = merge_into(json.list {}, value, depth + 1)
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
    merge_into(result, layer or {}, 1)
  end
  return result
end

-- Edits JSON as text, so that order, spacing, escapes and long numbers elsewhere survive.
-- The jsonc-parser crate would reflow a one-line object, and edit the first of two equal keys, where readers take
-- the last.
local document = {}

local START = "%S"

---@class JsonMember
---@field name string|integer
---@field gap string The spaces before it.
---@field start integer Where its name starts.
---@field colon string? What stands between name and value.
---@field first integer Where its value starts.
---@field last integer

--- Where the value that starts at `first` ends. The text is known to be JSON.
---@param text string
---@param first integer
---@return integer
local function value_end(text, first)
  if not text:find('^["{[]', first) then
    return (text:find("[%s,%]}]", first) or #text + 1) - 1
  end
  local depth, at, quoted = 0, first - 1, false
  repeat
    at = assert(text:find(quoted and '["\\]' or '["{}%[%]]', at + 1))
    local sign = text:sub(at, at)
    if sign == "\\" then
      at = at + 1
    elseif sign == '"' then
      quoted = not quoted
    else
      depth = depth + ((sign == "{" or sign == "[") and 1 or -1)
    end
  until depth == 0 and not quoted
  return at
end

--- What the object or list at `open` holds.
---@param text string
---@param open integer
---@return JsonMember[]
local function members(text, open)
  local found, at = {}, open
  while text:find("^[{[,]", at) and not text:find("^%s*[%]}]", at + 1) do
    local gap = text:match("^%s*", at + 1)
    local member = { name = #found + 1, gap = gap, start = at + 1 + #gap, first = at + 1 + #gap }
    if text:sub(open, open) == "{" then
      local name_end = value_end(text, member.start)
      member.name, member.colon = json.decode(text:sub(member.start, name_end)), text:match("^%s*:%s*", name_end + 1)
      member.first = name_end + 1 + #member.colon
    end
    member.last = value_end(text, member.first)
    found[#found + 1], at = member, assert(text:find("%S", member.last + 1))
  end
  return found
end

--- Follows `names` as far as they exist. Of two equal names, readers take the last.
---@param text string
---@param names (string|integer)[]
---@param path string
---@return integer depth How many were found.
---@return integer first Where the last that was found has its value.
---@return JsonMember[] siblings Of the last name that was looked for.
---@return integer? index
local function descend(text, names, path)
  local valid, problem = pcall(json.decode, text)
  if not valid then
    refuse(("%s is not JSON: %s"):format(path, tostring(problem):match("not JSON: ([^\n]*)") or problem))
  end
  local first, siblings, index = assert(text:find(START)), {}, nil
  for depth, name in ipairs(names) do
    siblings, index = text:find("^[{[]", first) and members(text, first) or {}, nil
    for position, member in ipairs(siblings) do
      index = member.name == name and position or index
    end
    if not index then
      return depth - 1, first, siblings
    end
    first = siblings[index].first
  end
  return #names, first, siblings, index
end

--- Refuses names joined by dots where the file shows that a dot is a part of a name, or that a name is an item.
---@param text string
---@param names (string|integer)[]
---@param path string
function document.check_dotted(text, names, path)
  if not text:find(START) then
    return
  end
  local depth, first, _, index = descend(text, names, path)
  if index then
    return
  elseif text:find("^%[", first) then
    local problem = '%s has a list where `key` has `%s`; give `key` as a list, such as { "servers", 1, "port" }'
    refuse(problem:format(path, names[depth + 1]))
  end
  for start = 1, depth + 1 do
    local _, _, siblings = descend(text, { table.unpack(names, 1, start) }, path)
    local rest = table.concat(names, ".", start) .. "."
    for _, member in ipairs(siblings) do
      local name = tostring(member.name)
      if name:find(".", 1, true) and rest:sub(1, #name + 1) == name .. "." then
        refuse(("%s has the one name %q; give `key` as a list, so that its dots stay in it"):format(path, name))
      end
    end
  end
end

---@param a any
---@param b any
---@return boolean
local function equal(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false
    end
  end
  for key, item in pairs(a) do
    if not equal(item, b[key]) then
      return false
    end
  end
  return next(a) ~= nil or json.encode(a) == json.encode(b)
end

--- The value as text, laid out like the document at a place that has `gap` before it.
---@param value any
---@param text string
---@param gap string
---@return string
local function laid_out(value, text, gap)
  local margin = gap:match("\r?\n[ \t]*$")
  if not margin then
    return secret.reveal(json.encode(value))
  end
  local unit = text:match("\n([ \t]+)%S") or "  "
  return (
    secret.reveal(json.encode(value, { indent = 1 })):gsub("\n( *)", function(levels)
      return margin .. unit:rep(#levels)
    end)
  )
end

--- Whether the member has this value, however it is written.
---@param text string
---@param member JsonMember
---@param value any
---@return boolean
local function holds(text, member, value)
  local exact = { keep_null = true }
  return equal(json.decode(text:sub(member.first, member.last), exact), json.decode(laid_out(value, text, ""), exact))
end

--- Equal for values that are equal, however they are written. Lua has one empty table for both kinds.
---@param value any
---@return string
function document.digest(value)
  local text = secret.reveal(json.encode(json.decode(secret.reveal(json.encode(value)), { keep_null = true })))
  return hash.sha256(text == "[]" and "{}" or text)
end

--- The same for the value under `names`, if there is one.
---@param text string
---@param names (string|integer)[]
---@param path string
---@return string?
function document.digest_at(text, names, path)
  if not text:find(START) then
    return nil
  end
  local _, _, siblings, index = descend(text, names, path)
  local member = siblings[index]
  return member and document.digest(json.decode(text:sub(member.first, member.last), { keep_null = true }))
end

--- Adds a member to the object at `open`.
---@param text string
---@param open integer
---@param last JsonMember? Its last member.
---@param name string
---@param value any
---@return string
local function append(text, open, last, name, value)
  if last then
    local member = last.gap .. json.encode(name) .. last.colon .. laid_out(value, text, last.gap)
    return text:sub(1, last.last) .. "," .. member .. text:sub(last.last + 1)
  end
  local margin = text:sub(1, open):reverse():match("^[^\n]*"):reverse():match("^[ \t]*")
  local spread = open == text:find(START) or text:find("\n%s*%S")
  local gap = spread and (text:match("\r?\n") or "\n") .. margin or ""
  return text:sub(1, open - 1) .. laid_out({ [name] = value }, text, gap) .. text:sub(value_end(text, open) + 1)
end

---@param text string
---@param names (string|integer)[]
---@param value any
---@param path string
---@return string
function document.set(text, names, value, path)
  text = text:find(START) and text or "{}\n"
  local depth, first, siblings, index = descend(text, names, path)
  if index then
    local member = siblings[index]
    -- Lua has one empty table for both kinds, so the file says which is meant.
    value = text:find("^%[", first) and laid_out(value, text, "") == "{}" and json.list {} or value
    if holds(text, member, value) then
      return text
    end
    return text:sub(1, first - 1) .. laid_out(value, text, member.gap) .. text:sub(member.last + 1)
  end
  for level = #names, depth + 1, -1 do
    if type(names[level]) ~= "string" then
      refuse(("%s has no item %s in `%s`"):format(path, names[level], table.concat(names, ".", 1, level - 1)))
    end
    value = level > depth + 1 and { [names[level]] = value } or value
  end
  if text:sub(first, first) ~= "{" then
    local holder = depth == 0 and path or ("`%s` in %s"):format(table.concat(names, ".", 1, depth), path)
    refuse(("%s is not an object, so it cannot hold `%s`; set it as a whole"):format(holder, names[depth + 1]))
  end
  return append(text, first, siblings[#siblings], tostring(names[depth + 1]), value)
end

---@param text string
---@param names (string|integer)[]
---@param path string
---@param value any What the call takes it to hold, if it says.
---@return string
function document.remove(text, names, path, value)
  if not text:find(START) then
    return text
  end
  local _, _, siblings, index = descend(text, names, path)
  if not index then
    return text
  elseif value ~= nil and not holds(text, siblings[index], value) then
    local problem = "`%s` in %s is not `value`; leave `value` out to remove all of it, or set it to what is to stay"
    refuse(problem:format(table.concat(names, "."), path))
  end
  local member, earlier, later = siblings[index], siblings[index - 1], siblings[index + 1]
  local from, to = member.start - #member.gap, assert(text:find("%S", member.last + 1))
  if later then
    from, to = member.start, later.start
  elseif earlier then
    from, to = earlier.last + 1, member.last + 1
  end
  -- An earlier member of the same name would show through.
  return document.remove(text:sub(1, from - 1) .. text:sub(to), names, path)
end

return document

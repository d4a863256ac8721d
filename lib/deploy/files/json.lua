-- Edits JSON as text, so that order, spacing, escapes and long numbers elsewhere survive.
-- The jsonc-parser crate would reflow a one-line object, and edit the first of two equal keys, where readers take
-- the last.
local document = {}

local START = "%S"

---@class JsonMember
---@field gap string The spaces before it.
---@field start integer Where its name starts.
---@field colon string What stands between name and value.
---@field first integer Where its value starts.
---@field last integer

--- Where a name is in an object or a list.
---@class JsonPlace
---@field own JsonMember? Of two with that name, readers take the last.
---@field earlier JsonMember? The one before it.
---@field later JsonMember? The one after it.
---@field final JsonMember? The last of all.

--- The last text that was found to be JSON, since a call looks at its file several times.
local checked

--- Follows `names` as far as they exist.
---@param text string
---@param names (string|integer)[]
---@param path string
---@return integer depth How many were found.
---@return integer first Where the last that was found has its value.
---@return JsonPlace place Of the last name that was looked for.
local function descend(text, names, path)
  if text ~= checked then
    local valid, problem = pcall(fs.check_json, text)
    if not valid then
      refuse(("%s is not JSON: %s"):format(path, tostring(problem):match("not JSON: ([^\n]*)") or problem))
    end
    checked = text
  end
  local first, place = assert(text:find(START)), {}
  for depth, name in ipairs(names) do
    place = fs.find_member(text, first, name)
    if not place.own then
      return depth - 1, first, place
    end
    first = place.own.first
  end
  return #names, first, place
end

--- Refuses names joined by dots where the file shows that a dot is a part of a name, or that a name is an item.
---@param text string
---@param names (string|integer)[]
---@param path string
function document.check_dotted(text, names, path)
  if not text:find(START) then
    return
  end
  local depth, first, place = descend(text, names, path)
  if place.own then
    return
  elseif text:find("^%[", first) then
    local problem = '%s has a list where `key` has `%s`; give `key` as a list, such as { "servers", 1, "port" }'
    refuse(problem:format(path, names[depth + 1]))
  end
  for start = 1, depth + 1 do
    local _, holder = descend(text, { table.unpack(names, 1, start - 1) }, path)
    for last = start + 1, #names do
      local name = table.concat(names, ".", start, last)
      if fs.find_member(text, holder, name).own then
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
  local member = select(3, descend(text, names, path)).own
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
  return text:sub(1, open - 1) .. laid_out({ [name] = value }, text, gap) .. text:sub(text:find("}", open, true) + 1)
end

---@param text string
---@param names (string|integer)[]
---@param value any
---@param path string
---@return string
function document.set(text, names, value, path)
  text = text:find(START) and text or "{}\n"
  local depth, first, place = descend(text, names, path)
  local member = place.own
  if member then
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
  return append(text, first, place.final, tostring(names[depth + 1]), value)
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
  local _, _, place = descend(text, names, path)
  local member, earlier, later = place.own, place.earlier, place.later
  if not member then
    return text
  elseif value ~= nil and not holds(text, member, value) then
    local problem = "`%s` in %s is not `value`; leave `value` out to remove all of it, or set it to what is to stay"
    refuse(problem:format(table.concat(names, "."), path))
  end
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

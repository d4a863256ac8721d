-- Version ranges, as npm reads them.

local range = {}

local COMPARATOR =
  [[^(\^|~>?|[<>]=?|=)?v?([xX*]|\d+)(?:\.([xX*]|\d+))?(?:\.([xX*]|\d+))?(?:-([\w.-]+))?(?:\+[\w.-]+)?$]]

--- The numbers as far as they are given, with `operator` and `pre`.
---@param text string
---@return table?
local function parse(text)
  local found = regex.match(COMPARATOR, text)
  if not found then
    return nil
  end
  local parsed = { operator = found[1] or "=", pre = found[5] }
  for place = 1, 3 do
    parsed[place] = #parsed == place - 1 and tonumber(found[place + 1] or "") or nil
  end
  return parsed
end

---@param a string|false
---@param b string|false
---@return integer
local function compare_pre(a, b)
  if a == b or not a or not b then
    return a == b and 0 or a and -1 or 1
  end
  local next_a, next_b = a:gmatch("[^.]+"), b:gmatch("[^.]+")
  local x, y = next_a(), next_b()
  while x and x == y do
    x, y = next_a(), next_b()
  end
  if not x or not y then
    return x and 1 or -1
  elseif x:find("%D") and y:find("%D") then
    return x < y and -1 or 1
  end
  return (x:find("%D") and math.huge or tonumber(x)) < (y:find("%D") and math.huge or tonumber(y)) and -1 or 1
end

---@param have table
---@param want table
---@param width integer How many numbers count; with 4, the pre-release too.
---@return integer
local function compare(have, want, width)
  for place = 1, math.min(width, #want) do
    if have[place] ~= want[place] then
      return have[place] < want[place] and -1 or 1
    end
  end
  return width > 3 and #want == 3 and compare_pre(have.pre, want.pre) or 0
end

---@param have table
---@param want table
---@return boolean
local function holds(have, want)
  local order, first_nonzero = compare(have, want, 4), want[1] ~= 0 and 1 or want[2] ~= 0 and 2 or 3
  local fixed = want.operator == "^" and first_nonzero or want.operator:find("~") and 2
  if fixed then
    return order >= 0 and compare(have, want, fixed) == 0
  end
  return want.operator:find(order < 0 and "<" or order > 0 and ">" or "=") ~= nil
end

--- Alternatives, each a list of comparators. Nil if the text is no range, but perhaps a tag.
---@param text string
---@return table[][]?
function range.parse(text)
  local alternatives = {}
  for index, part in ipairs(regex.split([[\|\|]], text)) do
    alternatives[index] = {}
    for word in part:gsub("(%S+) +%- +(%S+)", ">=%1 <=%2"):gsub("([<>=~^]) +", "%1"):gmatch("%S+") do
      if not parse(word) then
        return nil
      end
      table.insert(alternatives[index], parse(word))
    end
  end
  return alternatives
end

---@param alternatives table[][]
---@param version string
---@return boolean
function range.fits(alternatives, version)
  local have = parse(version) or {}
  for _, comparators in ipairs(#have == 3 and alternatives or {}) do
    -- A pre-release fits only where one of the same numbers is named.
    local all, allowed = true, not have.pre or #comparators == 0
    for _, want in ipairs(comparators) do
      all, allowed = all and holds(have, want), allowed or want.pre and compare(have, want, 3) == 0
    end
    if all and allowed then
      return true
    end
  end
  return false
end

---@param versions string[]
---@return string
function range.highest(versions)
  local best = versions[1]
  for _, version in ipairs(versions) do
    best = compare(parse(version) or {}, parse(best) or {}, 4) > 0 and version or best
  end
  return best
end

return range

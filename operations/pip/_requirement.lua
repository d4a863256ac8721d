-- Requirements that are a name and version clauses, judged as PEP 440 says.

local pip = require "deploy.tools.pip"

local requirement = {}

---@class Requirement
---@field text string
---@field name string? In its normal form. A path or URL has none.
---@field clauses { operator: string, version: string }[]? Nil if only pip can judge it, as for extras or markers.

local VERSION = [[(?i)^v?(?:(?<epoch>\d+)!)?(?<release>\d+(?:\.\d+)*)]]
  .. [[(?:[-_.]?(?<stage>alpha|beta|preview|pre|rc|a|b|c)[-_.]?(?<pre>\d*))?]]
  .. [[(?:-(?<implied>\d+)|[-_.]?(?:post|rev|r)[-_.]?(?<post>\d*))?]]
  .. [[(?:[-_.]?dev[-_.]?(?<dev>\d*))?(?:\+(?<build>[a-z0-9._-]+))?$]]
local STAGES = { a = 1, alpha = 1, b = 2, beta = 2, c = 3, rc = 3, pre = 3, preview = 3 }
local FINAL = 4

---@param text string
---@return table?
local function parse_version(text)
  local found = regex.match(VERSION, text)
  if not found then
    return nil
  end
  local release = { tonumber(found.epoch or 0) }
  for digits in found.release:gmatch("%d+") do
    release[#release + 1] = tonumber(digits)
  end
  local post = found.implied or found.post
  local stage = found.stage and STAGES[found.stage:lower()] or found.dev and not post and 0 or FINAL
  local suffix = {
    stage,
    tonumber(found.pre or 0) or 0,
    post and (tonumber(post) or 0) or -1,
    found.dev and (tonumber(found.dev) or 0) or math.huge,
  }
  local build = found.build and found.build:lower():gsub("[-_]", ".")
  return { release = release, suffix = suffix, build = build, is_pre = found.stage or found.dev, is_post = post }
end

---@param a number[]
---@param b number[]
---@param width integer?
---@return integer
local function compare(a, b, width)
  for place = 1, width or math.max(#a, #b) do
    if (a[place] or 0) ~= (b[place] or 0) then
      return (a[place] or 0) < (b[place] or 0) and -1 or 1
    end
  end
  return 0
end

---@param clause { operator: string, version: string }
---@param text string
---@return boolean
local function holds(clause, text)
  local have, want = parse_version(text), parse_version((clause.version:gsub("%.%*$", "")))
  if clause.operator == "===" or not have or not want then
    return text == clause.version
  end
  local release = compare(have.release, want.release)
  local order = release ~= 0 and release or compare(have.suffix, want.suffix)
  local equal = order == 0 and (not want.build or want.build == have.build)
  if clause.version:find("%*$") then
    equal = compare(have.release, want.release, #want.release) == 0
  end
  return ({
    ["=="] = equal,
    ["!="] = not equal,
    [">="] = order >= 0,
    ["<="] = order <= 0,
    [">"] = order > 0 and not (release == 0 and have.is_post and not want.is_post),
    ["<"] = order < 0 and not (release == 0 and have.is_pre and not want.is_pre),
    ["~="] = order >= 0 and compare(have.release, want.release, #want.release - 1) == 0,
  })[clause.operator]
end

---@param text string
---@return Requirement
function requirement.parse(text)
  local name, rest = text:match("^%s*(%w[%w_.-]*)%s*(.-)%s*$")
  if not name or not rest:find("^[%[;@=<>!~(]") and rest ~= "" or regex.test([[\.(whl|zip|tgz|tar\.\w+)$]], name) then
    return { text = text }
  end
  local clauses = {}
  for part in rest:gmatch("[^,]+") do
    local found = regex.match([[^\s*(===|[=!<>~]=|[<>])\s*([\w.*+!-]+)\s*$]], part)
    if not found then
      return { text = text, name = pip.normal(name) }
    end
    clauses[#clauses + 1] = { operator = found[1], version = found[2] }
  end
  return { text = text, name = pip.normal(name), clauses = clauses }
end

---@param wanted Requirement
---@param version string
---@return boolean
function requirement.fits(wanted, version)
  for _, clause in ipairs(wanted.clauses or {}) do
    if not holds(clause, version) then
      return false
    end
  end
  return true
end

--- The one version that it allows, if there is one.
---@param wanted Requirement
---@return string?
function requirement.pinned(wanted)
  local clause = wanted.clauses and wanted.clauses[1]
  return clause and clause.operator:find("^==") and not clause.version:find("%*") and clause.version or nil
end

--- Whether pip would have to fetch or build something, or read another file, only to judge a line.
---@param line string
---@return boolean
function requirement.is_opaque(line)
  local bare = line:gsub("^%s+", ""):gsub("%s#.*", "")
  if
    regex.test(
      [[^(#|$|--hash|-i\b|--(extra-)?index-url|--trusted-host|--pre|--(no|only)-binary|--require-hashes)]],
      bare
    )
  then
    return false
  end
  return bare:find("@", 1, true) ~= nil or not requirement.parse((bare:gsub("%s+[\\-].*", ""))).name
end

return requirement

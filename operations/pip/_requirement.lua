-- Requirements that are a name and version clauses, judged as PEP 440 says.

local pip = require "deploy.tools.pip"

local requirement = {}

---@class Requirement
---@field text string
---@field name string? In its normal form. A path or URL has none.
---@field clauses { operator: string, version: string }[]? Nil if only pip can judge it, as for extras or markers.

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
    if not (found and pep440.is_range(part)) then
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
    if not pep440.satisfies(version, clause.operator .. clause.version) then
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

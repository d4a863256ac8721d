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

--- A line of a file without its own options, such as `--hash`.
---@param line string
---@return Requirement
function requirement.from_line(line)
  return requirement.parse((line:gsub("%s+%-.*", "")))
end

--- Whether a line of a file only says where or how to look for packages.
---@param line string
---@return boolean
function requirement.is_setting(line)
  return line:find("^%-") ~= nil and not regex.test([[^(-[cre]|--(constraint|requirement|editable))]], line)
end

--- The package that a line of a file names, also in a wheel's name or after `#egg=`.
---@param line string
---@return string?
function requirement.name_in(line)
  local found = regex.match([[[#&]egg=([\w.-]+)]], line) or regex.match([[(?:^|/)([\w.]+)-[^/\s]*\.whl\b]], line)
  return requirement.from_line((line:gsub("^%-e%s*", ""):gsub("^%-%-editable[%s=]*", ""))).name
    or found and pip.normal(found[1])
end

--- Whether pip would have to fetch or build something, or read another file, only to judge a line.
---@param line string
---@return boolean
function requirement.is_opaque(line)
  if requirement.is_setting(line) then
    return regex.test([[^(-f|--find-links)]], line)
  end
  return line:find("@", 1, true) ~= nil or not requirement.from_line(line).name
end

return requirement

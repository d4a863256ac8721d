-- One item of `npm.packages`.

local spec = {}

---@class NpmSpec
---@field text string
---@field name string? A path, a URL or an alias has none.
---@field range string? Nil for a tag, or for a name alone.
---@field exact string?
---@field query string? What to ask the registry, if it decides the version.

---@param text string
---@param latest boolean
---@return NpmSpec
function spec.parse(text, latest)
  local found = regex.match([[^((?:@\w[\w.-]*/)?\w[\w.-]*)(?:@([^:/]+))?$]], text)
  if not found or regex.test([[\.(tgz|tar|tar\.gz)$]], text) then
    return { text = text }
  end
  local parsed = { text = text, name = found[1], range = found[2] and semver.is_range(found[2]) and found[2] or nil }
  parsed.exact = found[2] and found[2]:match("^%d+%.%d+%.%d+[%w.-]*$")
  if found[2] and not parsed.range or latest and not parsed.exact then
    parsed.query = found[2] and text or text .. "@latest"
  end
  return parsed
end

--- The version that it should get, or nil if `have` will do.
---@param wanted NpmSpec
---@param have any
---@param offered string[]?
---@return any
function spec.due(wanted, have, offered)
  local target = offered and semver.highest(offered)
  if target then
    return target ~= have and target or nil
  elseif is_unknown(have) then
    return (wanted.text ~= wanted.name or wanted.query) and (wanted.exact or unknown()) or nil
  end
  local fits = have and (wanted.text == wanted.name or wanted.range and semver.satisfies(have, wanted.range))
  return not fits and (wanted.exact or unknown()) or nil
end

return spec

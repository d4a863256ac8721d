-- Port numbers and ranges of them, as in "80" and "6000-6010".
local ports = {}

ports.PROTOCOLS = { "tcp", "udp", "sctp", "dccp" }

---@param name string
---@return boolean
function ports.is_protocol(name)
  return regex.test("^(" .. table.concat(ports.PROTOCOLS, "|") .. ")$", name)
end

--- The first and the last port, or nil for other text.
---@param text string
---@return integer?
---@return integer
function ports.range(text)
  local first, last = text:match("^(%d+)%-(%d+)$")
  first = math.tointeger(tonumber(first or text:match("^%d+$") or ""))
  return first, math.tointeger(tonumber(last or "")) or first or 0
end

--- The same for an argument, which is refused unless it is a port or a range.
---@param name string
---@param given string|integer
---@return integer
---@return integer
function ports.checked(name, given)
  local first, last = ports.range(tostring(given))
  if not first or first < 1 or last < first or last > 65535 then
    refuse(('`%s` must be a number from 1 to 65535, or a range such as "6000-6010", not %q'):format(name, given))
  end
  return first or 0, last
end

---@param first integer
---@param last integer
---@return string
function ports.spell(first, last)
  return first == last and tostring(first) or first .. "-" .. last
end

return ports

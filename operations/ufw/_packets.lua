-- Which packets a rule of ufw's is about.
local for_login = require "deploy.network.for_login"
local ip = require "deploy.network.ip"
local ufw = require "deploy.tools.ufw"

local packets = {}

---@param wide string
---@param narrow string
---@return boolean
local function has_addresses(wide, narrow)
  return wide == "any" or ip.contains(wide, narrow)
end

--- How many of the ranges of `others` lie within one of `ports`, how many meet one, and how many there are.
---@param ports string
---@param others string
---@return integer within
---@return integer meeting
---@return integer all
local function count_ranges(ports, others)
  local within, meeting, ranges = 0, 0, ufw.ranges(others)
  for _, other in ipairs(ranges) do
    local is_within, does_meet = false, false
    for _, range in ipairs(ufw.ranges(ports)) do
      is_within = is_within or range[1] <= other[1] and other[2] <= range[2]
      does_meet = does_meet or range[1] <= other[2] and other[1] <= range[2]
    end
    within, meeting = within + (is_within and 1 or 0), meeting + (does_meet and 1 or 0)
  end
  return within, meeting, #ranges
end

---@param wide string
---@param narrow string
---@return boolean
local function has_ports(wide, narrow)
  local within, _, all = count_ranges(wide, narrow)
  return within == all
end

--- A name that ends in + stands for all that start so.
---@param wide string|false
---@param narrow string|false
---@return boolean
local function has_interfaces(wide, narrow)
  return not wide or wide == narrow or wide:sub(-1) == "+" and (narrow or ""):sub(1, #wide - 1) == wide:sub(1, -2)
end

---@param wide string
---@param narrow string
---@return boolean
local function has_protocols(wide, narrow)
  return wide == "any" or wide == narrow
end

local TESTS = {
  proto = has_protocols,
  port = has_ports,
  from_port = has_ports,
  from = has_addresses,
  to = has_addresses,
  interface = has_interfaces,
  out_interface = has_interfaces,
}

--- Whether `wide` matches every packet that `narrow` does.
---@param wide UfwRule
---@param narrow table
---@return boolean
function packets.covers(wide, narrow)
  for field, has in pairs(TESTS) do
    if not has(wide[field], narrow[field]) then
      return false
    end
  end
  return wide.version == narrow.version and wide.direction == narrow.direction
end

--- Whether some packet matches both.
---@param one UfwRule
---@param other UfwRule
---@return boolean
function packets.overlap(one, other)
  for field, has in pairs(TESTS) do
    local does_meet = has == has_ports and select(2, count_ranges(one[field], other[field])) > 0
    if not (does_meet or has(one[field], other[field]) or has(other[field], one[field])) then
      return false
    end
  end
  return one.version == other.version and one.direction == other.direction
end

--- Whether they are one rule to ufw, which keeps one action for it. A profile's entries count as one.
---@param one UfwRule
---@param other UfwRule
---@return boolean
function packets.are_same(one, other)
  for field, has in pairs(TESTS) do
    local is_profiles = one.app and (field == "port" or field == "proto")
    if not (is_profiles or has(one[field], other[field]) and has(other[field], one[field])) then
      return false
    end
  end
  return one.version == other.version
    and one.direction == other.direction
    and tostring(one.app):lower() == tostring(other.app):lower()
    and one.from_app == other.from_app
end

--- Equal for rules that `are_same`, and for few others.
---@param rule UfwRule
---@return string
local function key_of(rule)
  local parts = { rule.app and rule.app:lower() or (ufw.ranges(rule.port)[1] or {})[1] or "" }
  for index, address in ipairs { rule.from, rule.to } do
    parts[index + 1] = (ip.network(address) or {}).bytes or ""
  end
  return table.concat(parts, " ")
end

local find = lists.finder(key_of)

--- The rules that are the same as `wanted`, the others, and the place of the first.
---@param rules UfwRule[]
---@param wanted UfwRule
---@param action string? Only those that have it count.
---@return UfwRule[] found
---@return UfwRule[] others
---@return integer? position
function packets.split(rules, wanted, action)
  local found, position, alike, positions = {}, nil, find(rules, key_of(wanted))
  for index, rule in ipairs(alike) do
    if packets.are_same(wanted, rule) and (action or rule.action) == rule.action then
      found[#found + 1], position = rule, position or positions[index]
    end
  end
  return found, found[1] and lists.without(rules, found) or rules, position
end

---@param action string
---@return boolean
function packets.lets_in(action)
  return action == "allow" or action == "limit"
end

local matching = for_login(function(rule, login)
  return packets.covers(rule, {
    version = login.version,
    direction = "in",
    proto = "tcp",
    port = tostring(login.port),
    from_port = tostring(login.client_port),
    from = login.client,
    to = login.address,
    interface = login.interface,
    out_interface = false,
  })
end)

--- The rule that decides on a new connection like the login's. Nil leaves it to the policy.
---@param rules UfwRule[]
---@param login table
---@return UfwRule?
function packets.rule_for_login(rules, login)
  return matching(rules, login)[1]
end

return packets

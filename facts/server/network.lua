-- A kernel without IPv6 has no such routes to list.
local PROBE = [[set -e
ip -o link
echo --
ip -o address
echo --
ip -4 route
echo --
ip -6 route 2>/dev/null || true]]

---@param links string
---@return table<string, table>
local function interfaces_of(links)
  local interfaces = {}
  for name, flags, rest in links:gmatch("%d+: ([^:@%s]+)%S*: <([^>]*)>([^\n]*)") do
    interfaces[name] = {
      up = ("," .. flags .. ","):find(",UP,") ~= nil,
      mtu = tonumber(rest:match(" mtu (%d+)") or "") or false,
      mac = rest:match("link/ether (%S+)") or false,
      ipv4 = json.list {},
      ipv6 = json.list {},
    }
  end
  return interfaces
end

--- The default route with the lowest metric.
---@param routes string
---@return { interface: string?, gateway: string?, source: string? }
local function default_route(routes)
  local best, lowest = "", math.huge
  for route in (routes:gsub("\n%s+nexthop", " ")):gmatch("[^\n]+") do
    local metric = tonumber(route:match(" metric (%d+)") or "0") or 0
    if route:find("^default ") and metric < lowest then
      best, lowest = route, metric
    end
  end
  local gateway = best:match(" via inet6? (%S+)") or best:match(" via (%S+)")
  return { interface = best:match(" dev (%S+)"), gateway = gateway, source = best:match(" src (%S+)") }
end

--- The address that the host would send from.
---@param route table
---@param global table[]
---@return string|false address
---@return string|false interface
local function default_address(route, global)
  for _, entry in ipairs(global) do
    if entry.address == route.source or not route.source and entry.interface == route.interface then
      return entry.address, entry.interface
    end
  end
  local first = global[1] or {}
  return first.address or false, first.interface or false
end

return fact {
  summary = "The default `address`, its `interface` and `gateway`; `address6` and `gateway6`; the list of all global "
    .. "`addresses`; and `interfaces` by name.",
  details = "An interface has `up`, `mtu`, `mac`, and the lists `ipv4` and `ipv6` of `{ address, prefix, scope }`. "
    .. "The default address is the default route's, or else the first global one. What the host lacks is false.",
  example = [[inventory:host("db1"):get(facts.server.network()).address]],
  requires = "ip",
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local links, addresses, routes, routes6 = out.stdout:match("^(.-)%-%-\n(.-)%-%-\n(.-)%-%-\n(.*)$")
    local interfaces, all, global = interfaces_of(links), json.list {}, { inet = {}, inet6 = {} }
    for name, family, address, rest in addresses:gmatch("%d+: (%S+)%s+(inet6?) ([%x:.]+)([^\n]*)") do
      local entry = { address = address, prefix = tonumber(rest:match("/(%d+)") or "") or false }
      entry.scope = rest:match(" scope (%S+)")
      if interfaces[name] then
        table.insert(interfaces[name][family == "inet" and "ipv4" or "ipv6"], entry)
      end
      if entry.scope == "global" and not rest:find(" temporary") then
        all[#all + 1] = address
        table.insert(global[family], { address = address, interface = name })
      end
    end
    local route, route6 = default_route(routes), default_route(routes6)
    local address, interface = default_address(route, global.inet)
    local address6, interface6 = default_address(route6, global.inet6)
    return {
      address = address,
      interface = interface or interface6,
      gateway = route.gateway or false,
      address6 = address6,
      gateway6 = route6.gateway or false,
      addresses = all,
      interfaces = interfaces,
    }
  end,
}

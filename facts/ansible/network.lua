local fields_of = require "deploy.tools.os_release"
local ordered = require "facts.ansible._ordered"

-- `route get` only asks the kernel, and sends nothing. `find` keeps the folder's own order, as Ansible does.
local PROBE = [[PATH=$PATH:/sbin:/usr/sbin
command -v ip >/dev/null || exit 0
echo "route4 $(ip -4 route get 8.8.8.8 2>/dev/null)"
echo "route6 $(ip -6 route get 2404:6800:400a:800::1012 2>/dev/null)"
find /sys/class/net/ -mindepth 1 -maxdepth 1 | while read -r folder; do
  [ -d "$folder" ] || continue
  printf '\0%s\n' "${folder##*/}"
  for file in address mtu operstate type flags speed; do
    ! read -r value 2>/dev/null <"$folder/$file" || echo "$file=$value"
  done
  for part in bridge bonding bonding_slave device device/driver/module; do
    [ ! -e "$folder/$part" ] || echo "${part##*/}=yes"
  done
  ip addr show dev "${folder##*/}" 2>/dev/null || true
done]]

local TYPES = { ["1"] = "ether", ["512"] = "ppp", ["772"] = "loopback", ["65534"] = "tunnel" }
local IPV4 = "address broadcast netmask network prefix"

---@param number integer
---@return string
local function dotted(number)
  return ("%d.%d.%d.%d"):format(string.unpack("BBBB", string.pack(">I4", number)))
end

---@param line string
---@return table
local function ipv4_of(line)
  local address, prefix = line:match("^([%d.]+)/?(%d*)")
  prefix = prefix == "" and "32" or prefix
  local number, mask = 0, 0xffffffff << 32 - tonumber(prefix) & 0xffffffff
  for byte in address:gmatch("%d+") do
    number = number << 8 | tonumber(byte)
  end
  return ordered(IPV4, {
    address = address,
    broadcast = line:match("^%S+ brd (%S+)") or "",
    netmask = dotted(mask),
    network = dotted(number & mask),
    prefix = prefix,
  })
end

--- The keys of a device, with those that Ansible has for its kind and this fact does not read.
---@param seen table<string, string>
---@return string
local function keys_of(seen)
  return "device macaddress mtu active"
    .. (seen.module and " !module" or "")
    .. " type"
    .. (seen.bridge and " !interfaces !id !stp" or "")
    .. (seen.bonding and " !slaves !mode !miimon !lacp_rate !primary !all_slaves_active" or "")
    .. (seen.bonding_slave and " !perm_macaddress" or "")
    .. (seen.device and " !pciid" or "")
    .. " speed promisc ipv4 ipv4_secondaries ipv6 !features !timestamping !hw_timestamp_filters !phc_index"
end

--- The lines of one family's addresses, with the secondary and temporary ones last.
---@param text string
---@param family string
---@return string[]
local function addresses_in(text, family)
  local lines = {}
  for _, wants_secondary in ipairs { false, true } do
    for line in text:gmatch("\n +" .. family .. " ([^\n]*)") do
      if wants_secondary == ((line:find(" secondary") or line:find(" temporary")) ~= nil) then
        lines[#lines + 1] = line
      end
    end
  end
  return lines
end

---@param map table
---@param key string
---@param item any
local function append(map, key, item)
  map[key] = map[key] or json.list {}
  table.insert(map[key], item)
end

--- The interface by its name, which is made at the first call.
---@param found table
---@param name string
---@return table
local function interface(found, name)
  local key = name:gsub("[:-]", "_")
  if not found.by_name[key] then
    found.by_name[key] = {}
    append(found, "interfaces", (name:gsub(":", "_")))
  end
  return found.by_name[key]
end

--- Completes a default route, if this is the address that it sends from.
---@param route table
---@param address table
---@param device table
---@param alias string?
local function complete(route, address, device, alias)
  if route.address == address.address then
    for key, value in pairs(address) do
      route[key] = value
    end
    route.macaddress, route.mtu, route.type, route.alias = device.macaddress or "", device.mtu, device.type, alias
  end
end

---@param found table
---@param name string
---@param text string
local function add_device(found, name, text)
  local seen, device = fields_of(text), interface(found, name)
  device.device, device.mtu, device.speed = name, tonumber(seen.mtu or ""), tonumber(seen.speed or "")
  device.macaddress = seen.address ~= "00:00:00:00:00:00" and seen.address or nil
  device.active, device.promisc = seen.operstate ~= "down", (tonumber(seen.flags or "") or 0) & 0x100 ~= 0
  device.type = seen.bridge and "bridge" or seen.bonding and "bonding" or TYPES[seen.type] or "unknown"
  for _, line in ipairs(addresses_in(text, "inet")) do
    local address, label, is_secondary = ipv4_of(line), line:match("(%S+)%s*$"), line:find(" secondary")
    local holder = interface(found, label)
    if holder.ipv4 or is_secondary then
      append(holder, "ipv4_secondaries", address)
    else
      holder.ipv4 = address
    end
    if is_secondary and holder ~= device then
      append(device, "ipv4_secondaries", address)
    end
    complete(found.default_ipv4, address, device, label)
    if not address.address:find("^127%.") then
      append(found, "all_ipv4_addresses", address.address)
    end
  end
  for _, line in ipairs(addresses_in(text, "inet6")) do
    local address =
      { address = line:match("^[^/ ]+"), prefix = line:match("/(%d+)"), scope = line:match("scope (%S+)") }
    append(device, "ipv6", address)
    complete(found.default_ipv6, address, device)
    if address.address ~= "::1" then
      append(found, "all_ipv6_addresses", address.address)
    end
  end
  ordered(keys_of(seen), device)
end

---@param line string
---@return table
local function route_of(line)
  if line:find("^%l+ ") then
    return {}
  end
  local gateway = line:match(" via (%S+)")
  return { gateway = gateway, interface = line:match(" dev (%S+)"), address = line:match(" src (%S+)") }
end

return fact {
  summary = "Ansible's `default_ipv4`, `all_ipv4_addresses`, the same for IPv6, `interfaces`, and each one `by_name`.",
  details = "Like Ansible, it has none of them on a host without `ip`.",
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    if out.stdout == "" then
      return { by_name = {} }
    end
    local found = {
      by_name = {},
      interfaces = json.list {},
      all_ipv4_addresses = json.list {},
      all_ipv6_addresses = json.list {},
      default_ipv4 = route_of(out.stdout:match("route4 ([^\n]*)")),
      default_ipv6 = route_of(out.stdout:match("route6 ([^\n]*)")),
    }
    for name, text in out.stdout:gmatch("\0([^\n]*)([^\0]*)") do
      add_device(found, name, text)
    end
    ordered("gateway interface " .. IPV4 .. " macaddress mtu type alias", found.default_ipv4)
    ordered("gateway interface address prefix scope macaddress mtu type", found.default_ipv6)
    return found
  end,
}

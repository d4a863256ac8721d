-- How firewalld's programs are called, and their listings read.
local firewalld = {}

firewalld.ETC = "/etc/firewalld"

--- Shell text that exits with 0 where there is no system bus, for which firewall-cmd would wait.
firewalld.UNLESS_NO_BUS = "[ -S /run/dbus/system_bus_socket ] || exit 0\n"

--- Shell text that sets `default` to the daemon's default zone, or exits with 0 if the daemon does not run.
firewalld.UNLESS_STOPPED = firewalld.UNLESS_NO_BUS
  .. [[
default=$(firewall-cmd --get-default-zone) || { [ $? = 252 ]; exit; }
]]

--- The fields of a zone that list entries.
firewalld.LISTS = {
  "interfaces",
  "sources",
  "services",
  "ports",
  "protocols",
  "forward_ports",
  "source_ports",
  "icmp_blocks",
  "rich_rules",
}

---@alias FirewalldZone table<string, any>

---@class FirewalldConfiguration
---@field default_zone string
---@field zones table<string, FirewalldZone>

---@return FirewalldZone
function firewalld.empty_zone()
  local zone = { target = "default", masquerade = false } ---@type FirewalldZone
  for _, field in ipairs(firewalld.LISTS) do
    zone[field] = json.list {}
  end
  return zone
end

--- Reads what `--list-all-zones` prints.
---@param text string
---@return table<string, FirewalldZone>
function firewalld.zones(text)
  local zones, zone, list = {}, {}, {}
  for line in text:gmatch("[^\n]+") do
    local name, value = line:match("^  ([%l -]+): ?(.*)$")
    local field = name and name:gsub("[ -]", "_")
    if line:find("^%S") then
      zone = firewalld.empty_zone()
      zones[line:match("^%S+")] = zone
    elseif line:find("^\t") then
      list[#list + 1] = line:sub(2)
    elseif field == "target" then
      zone.target = value:gsub("%%", ""):gsub("^{.*", "default")
    elseif field == "masquerade" then
      zone.masquerade = value == "yes"
    else
      list = zone[field] or {}
      for word in (value or ""):gmatch("%S+") do
        list[#list + 1] = word
      end
    end
  end
  return zones
end

--- Reads the name of the default zone, followed by a listing.
---@param text string
---@return FirewalldConfiguration
function firewalld.configuration(text)
  local default, listing = text:match("^(%S+)\n(.*)$")
  local zones = firewalld.zones(listing or "")
  if not next(zones) then
    refuse("firewalld lists no zone: " .. text:match("[^\n]*"))
  end
  return { default_zone = default, zones = zones }
end

--- Refuses what cannot be the name of a zone or a service, each of which is also the name of a file.
---@param what string
---@param name string
function firewalld.check_name(what, name)
  if not name:find("^[%w_][%w_.+-]*$") then
    refuse(("%q is not the name of a %s, which holds only letters, digits and _.+-"):format(name, what))
  end
end

return firewalld

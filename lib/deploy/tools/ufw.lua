-- ufw's files and its spelling of ports, for its facts and its operations.
local ufw = {}

---@class UfwRule
---@field version 4|6
---@field action string
---@field direction "in"|"out"|"routed"
---@field proto string
---@field port string
---@field from string
---@field from_port string
---@field to string
---@field app string|false
---@field from_app string|false
---@field interface string|false
---@field out_interface string|false
---@field log "new"|"all"|false
---@field comment string|false

ufw.SETTINGS = { "/etc/default/ufw", "/etc/ufw/ufw.conf" }
ufw.RULES = { "/etc/ufw/user.rules", "/etc/ufw/user6.rules" }
ufw.UNIT_LINK = "/etc/systemd/system/multi-user.target.wants/ufw.service"

--- All that the command `ufw` writes. A new policy changes the labels of log lines in after.rules.
ufw.FILES = { "/etc/ufw/after.rules", "/etc/ufw/after6.rules", ufw.RULES[1], ufw.RULES[2], table.unpack(ufw.SETTINGS) }

--- Shell text that ends a fact's command, with no output, where ufw is not installed.
ufw.IF_INSTALLED = "command -v ufw >/dev/null || exit 0\n"

--- A built-in chain jumps to one chain of ufw's for each of these, in this order.
ufw.STAGES = "before-logging before after after-logging reject track"

--- The values in the files of `SETTINGS`, with names and values in lower case.
---@param text string
---@return table<string, string>
function ufw.settings(text)
  local values = {}
  for name, value in ("\n" .. text):lower():gmatch("\n([%w_]+)=[\"']?(%w+)") do
    values[name] = value
  end
  return values
end

--- The lowest and highest port of each part of a list such as "22,80:90".
---@param ports string
---@return integer[][]
function ufw.ranges(ports)
  local ranges = {}
  for low, high in (ports == "any" and "0:65535" or ports):gmatch("(%d+):?(%d*)") do
    ranges[#ranges + 1] = { tonumber(low), tonumber(high) or tonumber(low) }
  end
  table.sort(ranges, function(one, other)
    return one[1] < other[1] or one[1] == other[1] and one[2] < other[2]
  end)
  return ranges
end

--- One spelling for a list of ports.
---@param ports string
---@return string
function ufw.sorted(ports)
  local parts = {}
  for index, range in ipairs(ufw.ranges(ports)) do
    parts[index] = range[1] == range[2] and range[1] or table.concat(range, ":")
  end
  return ports == "any" and ports or table.concat(parts, ",")
end

return ufw

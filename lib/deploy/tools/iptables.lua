-- Calling iptables or ip6tables on one table.
local tool = {}

--- It waits for the lock that another iptables may hold.
---@param version integer
---@param table_name string
---@param ... string
---@return Command
function tool.command(version, table_name, ...)
  return { version == 6 and "ip6tables" or "iptables", "-w", "-t", table_name, ... }
end

return tool

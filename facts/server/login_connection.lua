local ip = require "deploy.network.ip"

-- sudo and doas drop SSH_CONNECTION, and may take the place of the only process that had it. So the command's
-- ancestors are searched for the variable, and then for the SSH server's own socket.
local PROBE = [=[uname -m
ip -o address 2>/dev/null | sed 's/^/address /'
connection=${SSH_CONNECTION-} pid=$$
while [ -z "$connection" ] && [ "${pid:-0}" -gt 1 ]; do
  connection=$(tr '\0' '\n' <"/proc/$pid/environ" | sed -n 's/^SSH_CONNECTION=//p')
  case $(cat "/proc/$pid/comm") in sshd* | dropbear*)
    echo server
    ls -l "/proc/$pid/fd" | grep -F ' socket:['
    grep -h -e ' 01 ' -e ' 0A ' /proc/net/tcp /proc/net/tcp6
  esac
  pid=$(sed -n 's/^PPid:[[:space:]]*//p' "/proc/$pid/status")
done 2>/dev/null
echo "connection $connection"]=]

local SOCKET = "\n%s*%d+: (%x+):(%x+) (%x+):(%x+) (%x+) %S+ %S+ %S+%s+%d+%s+%d+ (%d+)"

--- The connection that an SSH server among the ancestors has accepted, as SSH_CONNECTION would have it.
---@param text string
---@return string
local function accepted(text)
  local machine, listening = text:match("[^\n]*"), {}
  for _, port, _, _, state in text:gmatch(SOCKET) do
    listening[port] = listening[port] or state == "0A"
  end
  for address, port, client, client_port, state, inode in text:gmatch(SOCKET) do
    if state == "01" and listening[port] and text:find(" socket:[" .. inode .. "]", 1, true) then
      local from, to = ip.text(ip.from_proc(client, machine)), ip.text(ip.from_proc(address, machine))
      return ("%s %d %s %d"):format(from, tonumber(client_port, 16), to, tonumber(port, 16))
    end
  end
  return ""
end

--- Without a zone, and as IPv4 if that is what the packets are.
---@param address string
---@return string
local function plain(address)
  local network = ip.network(address:match("^[^%%]*")) or refuse(address .. " in SSH_CONNECTION is not an address")
  return ip.text(network.bytes:match("^" .. ("\0"):rep(10) .. "\255\255(....)$") or network.bytes)
end

return fact {
  summary = "The TCP connection of this login as the host sees it, also under sudo or doas; or false without SSH.",
  details = "It comes from `client` and `client_port`, to `address` and `port`, by IP `version` 4 or 6. "
    .. "`interface` is the one that has `address`, or false if that is not known.",
  example = [[host:get(facts.server.login_connection())]],
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local connection = out.stdout:match("\nconnection ([^\n]+)") or accepted(out.stdout)
    local client, client_port, address, port = connection:match("^([%x:.]+%S*) (%d+) ([%x:.]+%S*) (%d+)$")
    if not client then
      return false
    end
    local found = { client = plain(client), client_port = tonumber(client_port), address = plain(address) }
    found.port, found.version, found.interface = tonumber(port), found.address:find(":") and 6 or 4, false
    for name, own in out.stdout:gmatch("\naddress %d+: (%S+)%s+inet6? ([%x:.]+)") do
      found.interface = found.interface or ip.contains(own, found.address) and name
    end
    -- What a host sends to itself comes in by loopback, whichever address it goes to.
    if found.client == found.address or ip.contains("127.0.0.0/8", found.address) then
      found.interface = "lo"
    end
    return found
  end,
}

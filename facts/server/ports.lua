local ip = require "deploy.network.ip"

-- /proc needs neither ss nor netstat. State 0A is a listening TCP socket, and 07 an unconnected UDP one.
local PROBE = [[uname -m
cd /proc/net || exit
grep -s ' 0A ' tcp tcp6 /dev/null
grep -s ' 07 ' udp udp6 /dev/null
cd /proc
grep -s '' [0-9]*/comm /dev/null
ls -l [0-9]*/fd /dev/null 2>/dev/null | grep -e '^[0-9]*/fd:' -e ' socket:\['
true]]

--- The process that holds each socket. Of several it is the lowest pid, which is usually their parent.
---@param text string
---@return table<string, integer>
local function holders_of(text)
  local holders, pid = {}, nil
  for line in text:gmatch("[^\n]+") do
    pid = tonumber(line:match("^(%d+)/fd:$") or "") or pid
    local inode = line:match(" socket:%[(%d+)%]$")
    if inode and pid then
      holders[inode] = math.min(holders[inode] or pid, pid)
    end
  end
  return holders
end

return fact {
  summary = "The listening sockets, each with `protocol` (tcp or udp), `address`, `port`, `pid` and `process`.",
  details = "`pid` and `process` are false for another user's socket, unless root asks.",
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local machine = out.stdout:match("[^\n]*")
    local holders, names, ports = holders_of(out.stdout), {}, json.list {}
    for pid, name in out.stdout:gmatch("\n(%d+)/comm:([^\n]*)") do
      names[tonumber(pid)] = name
    end
    local socket = "\n(%l+)6?:%s*%d+: (%x+):(%x+) %S+ (%x+) %S+ %S+ %S+%s+%d+%s+%d+ (%d+)"
    for protocol, address, port, state, inode in out.stdout:gmatch(socket) do
      local pid = holders[inode] or false
      ports[#ports + 1] = state == (protocol == "tcp" and "0A" or "07")
          and {
            protocol = protocol,
            address = ip.text(ip.from_proc(address, machine)),
            port = tonumber(port, 16),
            pid = pid,
            process = names[pid] or false,
          }
        or nil
    end
    table.sort(ports, function(one, other)
      local key = "%05d %s %s"
      return key:format(one.port, one.protocol, one.address) < key:format(other.port, other.protocol, other.address)
    end)
    return ports
  end,
}

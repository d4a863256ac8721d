-- HAProxy's admin socket, through socat.
local haproxy = {}

haproxy.SOCKET = "/run/haproxy/admin.sock"

--- The commands whose answers `haproxy.servers` reads.
haproxy.SHOW = "show servers state; show stat"

-- The bits of `srv_admin_state`. A server inherits the two states from one that it tracks.
local MAINT, INHERITED_MAINT, DRAIN, INHERITED_DRAIN = 0x01, 0x02, 0x08, 0x10

---@class HaproxyServer
---@field state "ready"|"drain"|"maint"
---@field inherited "drain"|"maint"|false
---@field status string
---@field sessions integer

--- Refuses a path in which socat would find options.
---@param socket string
function haproxy.check_socket(socket)
  if not socket:find("^/[%w/._@+-]+$") then
    refuse("`socket` is an absolute path of letters, digits and / . _ @ + -")
  end
end

--- Sends one line of commands. HAProxy has no exit code, so the answer must be read.
---@param socket string
---@param line string
---@return Command
function haproxy.command(socket, line)
  local command = sh([[printf '%s\n' "$2" | socat -t 30 - "UNIX-CONNECT:$1"]], socket, line)
  command.label, command.timeout = ("%s, to HAProxy at %s"):format(line, socket), 60
  return command
end

--- Like `command`, for a line whose answer is empty unless it is refused.
---@param socket string
---@param line string
---@return Command
function haproxy.change(socket, line)
  local command = haproxy.command(socket, line)
  command.script = ("said=$(%s) || exit\n"):format(command.script)
    .. [[case $said in
  "") exit 0 ;;
  "Permission denied"*) echo "$1 only reads; give its \`stats socket\` line \`level admin\`" >&2 ;;
  *) printf '%s\n' "$said" >&2 ;;
esac
exit 1]]
  return command
end

--- The rows of the table whose heading starts with the column `first`, each by the names of the columns.
---@param text string
---@param first string
---@param separator string
---@return table<string, string>[]
local function rows(text, first, separator)
  local heading, body = (text .. "\n\n"):match("# (" .. first .. "[^\n]*)(.-\n)\n")
  if not heading then
    refuse("this is not an answer of HAProxy's admin socket: " .. text:match("[^\n]*"):sub(1, 200))
  end
  local names, found = regex.split(separator, heading), {}
  for line in body:gmatch("[^\n]+") do
    local row, values = {}, regex.split(separator, line)
    for index, name in ipairs(names) do
      row[name] = values[index]
    end
    found[#found + 1] = row
  end
  return found
end

--- The servers in the answer to `SHOW`, by backend and name.
---@param text string
---@return table<string, table<string, HaproxyServer>>
function haproxy.servers(text)
  local backends, statistics = {}, {}
  for _, row in ipairs(rows(text, "pxname", ",")) do
    statistics[row.pxname .. "/" .. row.svname] = row
  end
  for _, row in ipairs(rows(text, "be_id", " ")) do
    local bits, counters = tonumber(row.srv_admin_state), statistics[row.be_name .. "/" .. row.srv_name]
    if counters then
      backends[row.be_name] = backends[row.be_name] or {}
      backends[row.be_name][row.srv_name] = {
        state = bits & MAINT ~= 0 and "maint" or bits & DRAIN ~= 0 and "drain" or "ready",
        inherited = bits & INHERITED_MAINT ~= 0 and "maint" or bits & INHERITED_DRAIN ~= 0 and "drain",
        status = counters.status,
        sessions = tonumber(counters.scur) + tonumber(counters.qcur),
      }
    end
  end
  return backends
end

return haproxy

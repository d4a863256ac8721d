-- Starting, restarting and reloading where a socket unit listens for a service.
local units = require "deploy.tools.systemd"
local manager = require "deploy.tools.systemd_manager"

local sockets = {}

-- A socket does not start beside its service, which would also go on listening on the old address. A stop, unlike a
-- restart, leaves down whatever needs either, so those are noted first.
local REOPEN = [[note_if_up() {
  for other; do
    case " $up " in *" $other "*) continue ;; esac
    manager --quiet is-active -- "$other" || continue
    up="$up $other"
    note_if_up $(manager show --value -p RequiredBy,BoundBy,ConsistsOf -- "$other")
  done
}
reopen() {
  up=
  served=$(manager show --value -p Triggers -- "$@")
  case $(manager show -p Accept -- "$@") in *=yes*) served= ;; esac
  note_if_up "$@" $served
  manager stop -- "$@" $served && manager start -- "$@"
  code=$?
  [ -z "$up" ] || manager start -- $up || return
  return "$code"
}
]]

local SOCKET = [[act_with() { reopen "$@"; }
]]

local SERVICE = [[act_with() {
  moved=
  for socket; do
    case $(manager show -p NeedDaemonReload -- "$socket") in *=yes) manager daemon-reload || return ;; esac
    ! is_deaf "$socket" || moved="$moved $socket"
  done
  [ "$moved" ] || { manager "$verb" -- "$unit"; return; }
  reopen $moved && manager start -- "$unit"
}
]]

-- Ubuntu has a generator that makes the socket's addresses from sshd's settings. Elsewhere `Port` is simply ignored.
-- Debian's sshd loses its socket in a reload and dies, while a restart keeps every login. It can check its settings
-- only while it runs, for want of its folder in /run.
local SSH = [[act_for_sshd() {
  manager --quiet is-active -- "$@" || { manager "$verb" -- "$unit"; return; }
  ! manager --quiet is-active -- "${unit%.*}.service" || /usr/sbin/sshd -t || return
  manager daemon-reload || return
  [ "$verb" != reload ] || verb=restart
  act_with "$@" || return
  open=$(manager show --value -p Listen -- "$@")
  for port in $(/usr/sbin/sshd -T | sed -n '/:22$/!s/^listenaddress [^ ]*:\([0-9]*\).*/\1/p'); do
    case $open in *":$port "*) continue ;; esac
    echo "sshd is set to port $port, but $* listens for it elsewhere; set its ListenStream in a drop-in" >&2
    return 1
  done
}
]]

--- Shell text that defines `act`, which does "$verb" to "$unit".
---@param args table
---@param unit table
---@param verb string
---@return string
function sockets.act(args, unit, verb)
  local is_socket, names = unit.id:find("%.socket$"), {}
  for index, name in ipairs(is_socket and verb == "restart" and { unit.id } or unit.sockets or {}) do
    names[index] = quote(name)
  end
  if not names[1] then
    return 'act() { manager "$verb" -- "$unit"; }\n'
  end
  local options = manager.options(args)
  local is_sshd = #options == 0 and unit.id:find("^sshd?%.%l+$")
  local act = ("act() { %s %s; }\n"):format(is_sshd and "act_for_sshd" or "act_with", table.concat(names, " "))
  return REOPEN .. (is_socket and SOCKET or units.is_deaf(options) .. SERVICE) .. (is_sshd and SSH or "") .. act
end

return sockets

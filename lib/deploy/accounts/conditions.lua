-- The host's own checks of a new account, with which several can be made in one round trip.
local conditions = {}

local ENTRY = [[entry() {
  if command -v getent >/dev/null; then getent "$1" "$2"; else
    awk -F: -v key="$2" '$1 == key || $3 == key { print; found = 1; exit } END { exit !found }' "/etc/$1"
  fi
}
]]

local FREE_IDS = [[[ -z "$1" ] || ! entry passwd "$1" || exit
[ -z "$2" ] || ! entry group "$2"]]

local GROUP = [[found=$(entry group "$1") || exit
found=${found#*:*:}
[ "${2:-${found%%:*}}" = "${found%%:*}" ] ]]

local USER = [[user=$1 found=$(entry passwd "$1") && primary=$(entry group "$3") || exit
found=${found#*:*:} primary=${primary#*:*:}
ids=${2:-${found%%:*}}:${primary%%:*}
[ "$found" = "$ids:$4" ] || exit
[ -z "$5" ] || { [ -d "$5" ] && [ "$(stat -L -c %u:%g "$5")" = "$ids" ]; } || exit
shift 5
for group; do
  found=$(entry group "$group") && case ,${found##*:}, in *,"$user",*) ;; *) false ;; esac || exit
done]]

--- An account that is made just before may get an id that was free.
---@param uid integer?
---@param gid integer?
---@return Command?
function conditions.free_ids(uid, gid)
  return (uid or gid) and sh(ENTRY .. FREE_IDS, uid or "", gid or "")
end

---@param group table Its record.
---@return Command
function conditions.group(group)
  return sh(ENTRY .. GROUP, group.name, is_unknown(group.gid) and "" or group.gid)
end

---@param user table Its record.
---@param primary string
---@param groups string[]?
---@param home string? The folder that must be its own.
---@return Command
function conditions.user(user, primary, groups, home)
  local rest = table.concat({ user.comment, user.home, user.shell }, ":")
  local uid = is_unknown(user.uid) and "" or user.uid
  return sh(ENTRY .. USER, user.name, uid, primary, rest, home or "", table.unpack(groups or {}))
end

return conditions

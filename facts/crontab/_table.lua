-- Reading a user's crontab through the `crontab` program, which knows where it is kept.
local crontab = {}

--- Shell text that defines `tab`, which is crontab for the user "$1" or else the acting one, and `list`.
crontab.PRELUDE = [[me=$(id -un)
user=${1:-$me}
tab() { if [ "$user" = "$me" ]; then crontab "$@"; else crontab -u "$user" "$@"; fi; }
list() {
  { said=$(tab -l 2>&1 >&3) && return; } 3>&1
  case $said in *"no crontab for"* | *"can't open '$user': No such file"*) return 0;; esac
  printf '%s\n' "$said" >&2
  return 1
}
]]

return crontab

local units = require "deploy.tools.systemd"

-- An empty assignment, as in a drop-in, takes back all conditions above it.
local CHECK = [[set -f
IFS='
'
set -- $(manager cat -- "$1" 2>/dev/null | awk '
  /^[ \t]*Condition[A-Za-z]+[ \t]*=/ {
    sub(/^[ \t]+/, ""); sub(/[ \t]*=[ \t]*/, "=")
    found = /^[A-Za-z]+=$/ ? "" : found $0 "\n"
  }
  END { printf "%s", found }')
[ $# = 0 ] || systemd-analyze condition "$@" >/dev/null 2>&1 || echo no]]

return fact {
  summary = "Whether the `Condition` settings of a unit hold, without which systemd skips its start.",
  details = "It is true for a unit that has none, and false where `systemd-analyze condition` cannot tell.",
  example = [[host:get(facts.systemd.conditions_met("chrony"))]],
  args = {
    { "string", name = "unit", required = true, doc = "Its name; `.service` may be left out." },
    { "boolean", name = "user_mode", default = false, doc = "Ask a user's manager." },
    { "string", name = "user_name", doc = "Whose; by default the acting user's." },
    { "string", name = "machine", doc = "A container that `machinectl` knows." },
  },
  requires = "systemctl",
  per_user = true,
  stable = true,
  paths = units.SYSTEM_FOLDERS,
  command = function(name, ...)
    return sh(units.prelude(units.options(...)) .. CHECK, units.full_name(name))
  end,
  parse = function(out)
    return out.stdout == ""
  end,
  foresee = function(old)
    return old
  end,
  foresee_about = function()
    return {}
  end,
}

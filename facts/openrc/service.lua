local batch = require "deploy.commands.batch"
local control = require "deploy.tools.openrc"
local scripts = require "deploy.services.init_script_facts"

local STATUS = control
  .. [[

number=0
for name; do
  number=$((number + 1))
  if rc-service --exists "$name"; then
    control status >/dev/null 2>&1
    code=$?
    # supervise-daemon marks a service as failed when it gives up on it.
    [ "$code" != 3 ] || [ ! -L "/run/openrc/failed/$name" ] || code=32
    echo "$number status $code"
    echo "$number restarts $(cat "/run/openrc/options/$name/start_count" 2>/dev/null || echo 0)"
    [ ! -e "/run/openrc/options/$name/child_pid" ] || echo "$number supervised yes"
  fi
  for link in /etc/runlevels/*/"$name"; do
    level=${link%/*}
    [ ! -L "$link" ] || echo "$number runlevel ${level##*/}"
  done
done]]

local STATES = { [0] = "started", [4] = "stopping", [8] = "starting", [16] = "inactive", [32] = "crashed" }
-- supervise-daemon's code for a service whose supervisor is gone.
STATES[64] = "crashed"

return fact {
  summary = "An OpenRC service: `exists`, `running`, `state`, and the list of `runlevels` that start it.",
  details = "`state` is started, stopped, starting, stopping, inactive or crashed. One that exists also has the "
    .. "`status_code` of rc-service, and the number of automatic `restarts` by supervise-daemon. One that it has "
    .. "is `supervised`, and counts as crashed until it is respawned.",
  args = { { "string", name = "service", required = true, doc = "Its name." } },
  requires = "rc-service",
  batch = true,
  paths = { "/etc/init.d", "/etc/runlevels" },
  command = batch(STATUS),
  parse = function(out, calls)
    return scripts.parse(out, calls, function(code)
      return STATES[code] or "stopped"
    end)
  end,
  foresee = scripts.foresee,
  foresee_about = scripts.foresee_about,
}

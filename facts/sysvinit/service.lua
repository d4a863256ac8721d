local batch = require "deploy.commands.batch"
local scripts = require "deploy.services.init_script_facts"

local STATUS = [[number=0
for name; do
  number=$((number + 1))
  if [ -f "/etc/init.d/$name" ]; then
    said=$("/etc/init.d/$name" status 2>&1)
    code=$?
    # A script that has no such action says how to call it, with any code.
    case $said in [Uu]sage:*) code=4 ;; esac
    echo "$number status $code"
  fi
  for level in 2 3 4 5 S; do
    for link in "/etc/rc$level.d"/S??"$name"; do
      [ ! -L "$link" ] || echo "$number runlevel $level"
    done
  done
done]]

return fact {
  summary = "An init script's service: `exists`, `running`, `state`, and the list of `runlevels` that start it.",
  details = "It runs if the script's `status` exits with 0, which is its `status_code`. "
    .. "`state` is started, stopped or unknown.",
  args = { { "string", name = "service", required = true, doc = "The script's name in `/etc/init.d`." } },
  batch = true,
  paths = { "/etc/init.d", "/etc/rc2.d", "/etc/rc3.d", "/etc/rc4.d", "/etc/rc5.d", "/etc/rcS.d" },
  command = batch(STATUS),
  parse = function(out, calls)
    return scripts.parse(out, calls, function(code)
      -- 4 is the standard's code for an unknown state; above 125 the script did not run.
      return code == 0 and "started" or (code == 4 or code > 125) and "unknown" or "stopped"
    end)
  end,
  foresee = scripts.foresee,
  foresee_about = scripts.foresee_about,
}

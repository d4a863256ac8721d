local PROBE = [[
import importlib.util, sys
print("%d.%d" % sys.version_info[:2], importlib.util.find_spec("ensurepip") is not None)]]

return fact {
  summary = "A Python's `version`, such as `3.11`, whether it has `venv` whole, and whether the host has `virtualenv`; "
    .. "or false.",
  args = { { "string", name = "python", default = "python3", doc = "The program." } },
  command = function(python)
    local script = 'command -v "$1" >/dev/null || exit 0; "$1" -B -c "$2" || exit; command -v virtualenv || :'
    return sh(script, python, PROBE)
  end,
  parse = function(out)
    local release, venv, rest = out.stdout:match("^(%S+) (%a+)\n(.*)")
    return release and { version = release, venv = venv == "True", virtualenv = rest ~= "" } or false
  end,
}

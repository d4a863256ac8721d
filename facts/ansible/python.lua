local ordered = require "facts.ansible._ordered"

--- The first line is for the interpreter that Ansible would discover, and the second for the system's.
local PROBE = [[report() {
  "$1" -c 'import platform, sys
print(platform.python_version(), sys.implementation.name, *sys.version_info, sys.executable)' 2>/dev/null || echo
}
found=false
for name in python3.13 python3.12 python3.11 python3.10 python3.9 python3.8 /usr/bin/python3 python3; do
  if command -v "$name" >/dev/null; then found=$name; break; fi
done
report "$found"; report /usr/bin/python3]]

local NAMES = "!python !python_version"

---@param line string
---@return table
local function facts_of(line)
  local text, kind, major, minor, micro, level, serial, path =
    line:match("^(%S+) (%S+) (%d+) (%d+) (%d+) (%S+) (%d+) (.+)$")
  if not text then
    return ordered(NAMES, {})
  end
  local info = { tonumber(major), tonumber(minor), tonumber(micro), level, tonumber(serial) }
  local version = { major = info[1], minor = info[2], micro = info[3], releaselevel = level, serial = info[5] }
  return ordered(NAMES, {
    python_version = text,
    python = ordered("version version_info executable !has_sslcontext type", {
      version = ordered("major minor micro releaselevel serial", version),
      version_info = info,
      executable = path,
      type = kind,
    }),
  })
end

return fact {
  summary = "Ansible's `python` and `python_version`, if the host has Python 3.",
  details = "They are of the interpreter that Ansible would discover, and in `of_system` of `/usr/bin/python3`.",
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local discovered, system = out.stdout:match("^([^\n]*)\n([^\n]*)")
    local found = facts_of(discovered)
    found.of_system = facts_of(system)
    return found
  end,
}

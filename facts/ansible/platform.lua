local ordered = require "facts.ansible._ordered"

local PROBE = [[set -e
uname -s; uname -r; uname -v; uname -m
echo "$(getconf LONG_BIT 2>/dev/null)"
cat /var/lib/dbus/machine-id /etc/machine-id 2>/dev/null || true]]

local NAMES = "system kernel kernel_version machine architecture !userspace_bits machine_id"
local ON_X86 = { ["64"] = "x86_64", ["32"] = "i386" }

return fact {
  summary = "Ansible's `system`, `kernel`, `architecture`, `machine_id` and their relatives.",
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local system, kernel, build, machine, bits, id = out.stdout:match("^(.-)\n(.-)\n(.-)\n(.-)\n(.-)\n(%S*)")
    local architecture = machine:find("^i[3-6]86$") and "i386" or machine
    local is_x86 = architecture == "i386" or architecture == "x86_64"
    return ordered(NAMES .. (is_x86 and " !userspace_architecture" or ""), {
      system = system,
      kernel = kernel,
      kernel_version = build,
      machine = machine,
      architecture = architecture,
      userspace_bits = bits ~= "" and bits or nil,
      userspace_architecture = is_x86 and ON_X86[bits] or nil,
      machine_id = id ~= "" and id or nil,
    })
  end,
}

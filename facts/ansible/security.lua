local fields_of = require "deploy.tools.os_release"
local ordered = require "facts.ansible._ordered"

local PROBE = [[for library in /lib*/libselinux.so.1 /usr/lib*/libselinux.so.1 /usr/lib/*/libselinux.so.1; do
  [ ! -e "$library" ] || echo library=yes
done
[ ! -e /sys/kernel/security/apparmor ] || echo apparmor=enabled
for file in /sys/fs/selinux/enforce /sys/fs/selinux/policyvers /proc/sys/crypto/fips_enabled; do
  [ ! -e $file ] || echo "${file##*/}=$(cat $file)"
done
cat /etc/selinux/config 2>/dev/null || true]]

local MODES = { ["1"] = "enforcing", ["0"] = "permissive" }

return fact {
  summary = "Ansible's `selinux`, `apparmor` and `fips`.",
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local fields = fields_of(out.stdout)
    ---@type table
    local selinux = { status = fields.library and "disabled" or "Missing selinux Python library" }
    if fields.library and fields.enforce then
      selinux = ordered("status !policyvers !config_mode !mode !type", {
        status = "enabled",
        policyvers = tonumber(fields.policyvers or ""),
        config_mode = fields.SELINUX,
        mode = MODES[fields.enforce],
        type = fields.SELINUXTYPE,
      })
    end
    return {
      selinux = selinux,
      selinux_python_present = fields.library ~= nil,
      apparmor = { status = fields.apparmor or "disabled" },
      fips = fields.fips_enabled == "1",
    }
  end,
}

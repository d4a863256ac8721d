local fields_of = require "deploy.tools.os_release"

local PROBE = [[cat /etc/os-release 2>/dev/null || cat /usr/lib/os-release 2>/dev/null
echo
echo "_KERNEL=$(uname -sm)"
if [ -d /run/systemd/system ]; then echo _INIT=systemd
elif [ -d /run/openrc ]; then echo _INIT=openrc
elif [ -d /run/runit ] || [ -e /run/runit.stopit ]; then echo _INIT=runit
elif read -r name 2>/dev/null </proc/1/comm; then echo "_INIT=$name"; fi
if read -r kind 2>/dev/null </run/systemd/container; then echo "_CONTAINER=$kind"
elif [ -e /run/.containerenv ]; then echo _CONTAINER=podman
elif [ -e /.dockerenv ]; then echo _CONTAINER=docker; fi]]

local FAMILIES = {
  debian = "debian",
  ubuntu = "debian",
  alpine = "alpine",
  rhel = "redhat",
  fedora = "redhat",
  centos = "redhat",
  suse = "suse",
  opensuse = "suse",
  arch = "arch",
}

return fact {
  summary = "The operating system: `family`, `id`, `name`, `version`, `major`, `codename`, `arch`, `init` "
    .. "and `container`.",
  details = "`family` is debian, alpine, redhat, suse, arch, or else the `id`. `major` is a number, "
    .. "`arch` is as `uname -m` gives it, and `container` is its kind or false.",
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local fields = fields_of(out.stdout)
    local kernel, arch = (fields._KERNEL or ""):match("^(%S+) (%S+)$")
    local id, family = fields.ID or (kernel or "unknown"):lower(), nil
    for like in (id .. " " .. (fields.ID_LIKE or "")):gmatch("%S+") do
      family = family or FAMILIES[like]
    end
    return {
      family = family or id,
      id = id,
      name = fields.PRETTY_NAME or fields.NAME or id,
      version = fields.VERSION_ID or false,
      major = tonumber((fields.VERSION_ID or ""):match("^%d+") or "") or false,
      codename = fields.VERSION_CODENAME or false,
      arch = arch or false,
      init = fields._INIT or false,
      container = fields._CONTAINER or false,
    }
  end,
}

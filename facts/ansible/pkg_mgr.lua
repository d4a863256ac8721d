local ordered = require "facts.ansible._ordered"

local OF_FAMILY = { Debian = "apt", RedHat = "dnf", Alpine = "apk", Suse = "zypper", Archlinux = "pacman" }

return fact {
  summary = "Ansible's `pkg_mgr`, if the host has the usual one of its family.",
  from = function()
    return {
      system = facts.ansible.distribution(),
      installed = facts.server.package_managers(),
      dnf = fs.lookup("/usr/bin/dnf", { follow = true }),
      ostree = fs.lookup("/run/ostree-booted"),
    }
  end,
  parse = function(seen)
    local name = OF_FAMILY[seen.system.os_family]
    if not seen.installed[name] or seen.ostree.type then
      return ordered("!pkg_mgr", {})
    end
    return { pkg_mgr = name == "dnf" and seen.dnf.path == "/usr/bin/dnf5" and "dnf5" or name }
  end,
}

local ordered = require "facts.ansible._ordered"

local NAMES = "!distribution !distribution_version !distribution_major_version distribution_minor_version "
  .. "!distribution_release !os_family !distribution_file_variety"

--- Ansible's name, family and, where that is known, kind of release file, by the `ID` in os-release.
local SYSTEMS = {
  debian = { "Debian", "Debian", "Debian" },
  raspbian = { "Debian", "Debian" },
  devuan = { "Devuan", "Debian" },
  ubuntu = { "Ubuntu", "Debian", "Debian" },
  linuxmint = { "Linux Mint", "Debian" },
  pop = { "Pop!_OS", "Debian" },
  rhel = { "RedHat", "RedHat", "RedHat" },
  rocky = { "Rocky", "RedHat", "RedHat" },
  almalinux = { "AlmaLinux", "RedHat", "RedHat" },
  centos = { "CentOS", "RedHat" },
  fedora = { "Fedora", "RedHat" },
  ol = { "OracleLinux", "RedHat" },
  amzn = { "Amazon", "RedHat" },
  alpine = { "Alpine", "Alpine", "Alpine" },
  arch = { "Archlinux", "Archlinux" },
  sles = { "SLES", "Suse" },
  ["opensuse-leap"] = { "openSUSE Leap", "Suse" },
  ["opensuse-tumbleweed"] = { "openSUSE Tumbleweed", "Suse" },
}

---@param os table<string, string>
---@param files table<string, table>
---@return string
local function version_of(os, files)
  local exact = os.ID == "debian" and (files.debian.content or ""):match("%S+")
    or os.ID == "centos" and (files.centos.content or ""):match("release (%d+%.%d+)")
    or os.ID == "alpine" and (files.alpine.content or ""):match("%S+")
  return exact or os.VERSION_ID or "NA"
end

---@param os table<string, string>
---@param family string
---@return string
local function release_of(os, family)
  if os.NAME == "CentOS Stream" then
    return "Stream"
  elseif os.ID == "fedora" then
    return os.VERSION_CODENAME or ""
  elseif family == "Suse" then
    return (os.VERSION_ID or ""):match("%.(%d+)") or os.ID == "sles" and "0" or ""
  end
  return os.VERSION_CODENAME or (os.VERSION or ""):match("%((%D+)%)") or "NA"
end

return fact {
  summary = "Ansible's `distribution`, its versions and release, and `os_family`.",
  details = "It has none of them for a system that it does not know.",
  from = function()
    local text = { follow = true, detail = "content" }
    return {
      os = facts.server.os_release(),
      debian = fs.lookup("/etc/debian_version", text),
      centos = fs.lookup("/etc/centos-release", text),
      alpine = fs.lookup("/etc/alpine-release", text),
    }
  end,
  parse = function(seen)
    local os, system = seen.os, SYSTEMS[seen.os.ID]
    if not system then
      return ordered(NAMES, {})
    end
    local version = version_of(os, seen)
    local minor = system[1] == "Debian" and (seen.debian.content or ""):match("%d+%.(%d+)")
      or os.ID == "amzn" and (version:match("%.(%d+)") or "NA")
    return ordered(NAMES, {
      distribution = system[1],
      distribution_version = version,
      distribution_major_version = version:match("^[^.]*"),
      distribution_minor_version = minor or nil,
      distribution_release = release_of(os, system[2]),
      os_family = system[2],
      distribution_file_variety = system[3],
    })
  end,
}

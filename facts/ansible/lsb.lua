local fields_of = require "deploy.tools.os_release"
local ordered = require "facts.ansible._ordered"

local PROBE = "lsb_release -a 2>/dev/null || cat /etc/lsb-release 2>/dev/null || true"

return fact {
  summary = "Ansible's `lsb`, which is empty without `lsb_release` and `/etc/lsb-release`.",
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local file, told = fields_of(out.stdout), {}
    for label, value in out.stdout:gmatch("([^\n:]+):[ \t]*([^\n]*)") do
      told[label] = value:match('^"(.*)"$') or value
    end
    local lsb = {
      id = told["Distributor ID"] or file.DISTRIB_ID,
      description = told.Description or file.DISTRIB_DESCRIPTION,
      release = told.Release or file.DISTRIB_RELEASE,
      codename = told.Codename or file.DISTRIB_CODENAME,
    }
    lsb.major_release = lsb.release and lsb.release:match("^[^.]*")
    local order = told.Release and "id description release codename" or "id release codename description"
    return { lsb = ordered(order .. " major_release", lsb) }
  end,
}

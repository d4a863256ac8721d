local firewalld = require "deploy.tools.firewalld"

-- The daemon's copy of the files is up to five seconds old, so the files are read. NetworkManager keeps the zones of
-- its interfaces itself, and only firewall-cmd asks it.
local READ = [[zones=$(firewall-offline-cmd --list-all-zones) || exit
default=$(tr -d ' \t\r' </etc/firewalld/firewalld.conf | sed -n 's/^DefaultZone=//p' | head -n 1)
printf '%s\n' "${default:-public}" "$zones"
[ -d /run/NetworkManager ] || exit 0
]] .. firewalld.UNLESS_STOPPED .. [[echo '#' && firewall-cmd --permanent --list-all-zones]]

return fact {
  summary = "What firewalld applies after its next start or reload, in the form of `facts.firewalld.runtime`.",
  example = [[local ports = host:get(facts.firewalld.permanent()).zones.public.ports]],
  returns = "{ default_zone: string, zones: table<string, table> }",
  requires = "firewall-offline-cmd",
  paths = { firewalld.ETC .. "/zones", firewalld.ETC .. "/firewalld.conf" },
  command = function()
    return sh(READ)
  end,
  parse = function(out)
    local files, daemon = out.stdout:match("^(.-\n)#\n(.*)$")
    local configuration = firewalld.configuration(files or out.stdout)
    for name, zone in pairs(firewalld.zones(daemon or "")) do
      if configuration.zones[name] then
        configuration.zones[name].interfaces = zone.interfaces
      end
    end
    return configuration
  end,
}

-- Upgrade every package, and reboot only if that changed something.
-- If the run dies between the two, the next one finds nothing to upgrade and does not reboot: see durable.lua.
local manager = host:get(facts.server.os()).family == "alpine" and apk or apt

manager.packages { name = "Refresh the index", update = true }
local upgrade = manager.packages { name = "Upgrade everything", upgrade = true }
if upgrade.changed then
  server.reboot { delay = 5 }
end

-- As deploy.lua, but the reboot is a handler. The host notes that it is owed before the upgrade starts, so
-- whenever a run dies, the next one reboots, once:
--   deploy run inventory.lua durable.lua
local manager = host:get(facts.server.os()).family == "alpine" and apk or apt

local reboot = handler("reboot", function()
  server.reboot { delay = 5 }
end)

manager.packages { name = "Refresh the index", update = true }
manager.packages { name = "Upgrade everything", upgrade = true, _notify = reboot }

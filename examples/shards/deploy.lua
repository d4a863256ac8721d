-- Each host is independent of the others, so the inventory can be run in parts:
--   deploy run inventory.lua --yes --shard 1/4 --report shard-1.json

files.put { content = ("%s is managed by deploy.\n"):format(host.name), dest = "/etc/motd", mode = "644" }

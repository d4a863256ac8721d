-- Make the machines, then configure them, in one run.
stage("provision", { hosts = "control", reload_inventory = true }, function()
  terraform.apply { name = "Make the machines", dir = "infra", vars = { addresses = host.data.addresses } }
end)

stage("configure", { hosts = "web" }, function()
  files.put { dest = "/etc/motd", content = "Welcome to " .. host.name .. "\n", mode = "644" }
end)

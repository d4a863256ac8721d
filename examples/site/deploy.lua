-- A whole site on Debian 12: a load balancer with TLS, two web hosts and a database, each behind a firewall.
--   DB_PASSWORD=... STATS_PASSWORD=... deploy run inventory.lua
--   curl --cacert ca.crt https://shop.example/
local password = secret.env "DB_PASSWORD"

require "roles.firewall" {}

stage("database", { hosts = "db" }, function()
  require "roles.database" { password = password }
end)

stage("load balancer", { hosts = "lb" }, function()
  require "roles.balancer" { stats_password = secret.env "STATS_PASSWORD" }
end)

stage("web", { hosts = "web", serial = 1 }, function()
  require "roles.app" { password = password }
end)

-- An application behind nginx, with its data in PostgreSQL, on Debian:
--   DB_PASSWORD=... deploy run inventory.lua
local password = secret.env "DB_PASSWORD"

local restart_app = handler("restart the app", function()
  systemd.service { service = "visits", restarted = true }
end)
local reload_nginx = handler("reload nginx", function()
  systemd.service { service = "nginx", reloaded = true, validate = "nginx -t" }
end)

apt.packages { packages = { "nginx-light", "postgresql", "python3" }, update = true, cache_time = 3600 }

-- Debian's `postgresql` unit does not wait for the server.
systemd.service { service = "postgresql", enabled = true }
server.wait { name = "Wait for PostgreSQL", command = "pg_isready", timeout = 60 }

with({ _sudo_user = "postgres" }, function()
  postgres.role { role = "visits", password = password }
  postgres.database { database = "visits", owner = "visits" }
  postgres.sql {
    name = "Create the table",
    psql_database = "visits",
    sql = "SET ROLE visits; CREATE TABLE visits (id serial PRIMARY KEY)",
    unless = "SELECT 1 FROM pg_tables WHERE tablename = 'visits'",
  }
end)

server.user { user = "visits", system = true, shell = "/usr/sbin/nologin", ensure_home = false }
with({ _notify = restart_app }, function()
  files.put { src = "files/app.py", dest = "/opt/visits/app.py", mode = "644" }
  files.put { content = password, dest = "/etc/visits/db-password", user = "visits", mode = "400" }
  files.template { src = "templates/visits.service.j2", dest = "/etc/systemd/system/visits.service", mode = "644" }
end)

with({ _notify = reload_nginx }, function()
  files.link { path = "/etc/nginx/sites-enabled/default", present = false }
  files.template { src = "templates/site.conf.j2", dest = "/etc/nginx/conf.d/visits.conf", mode = "644" }
end)

-- A handler starts a service that is down, so the two lines below it do not start it a second time.
flush_handlers()
systemd.service { service = "visits", enabled = true }
systemd.service { service = "nginx", enabled = true }
server.wait { name = "Wait for the site", url = "http://localhost/health", timeout = 60 }

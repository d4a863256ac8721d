-- 60 operations, times `host.data.scale`. site.py and site.yml do the same.

---@param count integer
---@param body fun(n: integer)
local function times(count, body)
  for n = 1, count * (host.data.scale or 1) do
    body(n)
  end
end

times(1, function()
  apt.packages { packages = { "curl", "git" } }
  apt.packages { packages = { "cron", "acl" } }
end)
times(3, function(n)
  server.group { group = "team" .. n }
end)
times(5, function(n)
  server.user { user = "svc" .. n, shell = "/bin/bash" }
end)
times(10, function(n)
  files.directory { path = "/srv/app" .. n, mode = "755", user = "svc1", group = "team1" }
end)
times(10, function(n)
  local dest = ("/srv/app%d/app.conf"):format(n)
  files.template { src = "app.conf.j2", dest = dest, mode = "640", user = "svc1", group = "team1" }
end)
times(10, function(n)
  local dest = ("/srv/app%d/index.html"):format(n)
  files.put { src = "page.txt", dest = dest, mode = "644", user = "svc1", group = "team1" }
end)
times(5, function(n)
  local dest = ("/srv/app%d/robots.txt"):format(n)
  files.put { src = "page.txt", dest = dest, mode = "644", user = "svc1", group = "team1" }
end)
times(10, function(n)
  files.line { path = "/etc/environment", line = ("OPTION_%d=on"):format(n) }
end)
times(5, function(n)
  files.link { path = "/srv/current" .. n, target = "/srv/app1" }
end)

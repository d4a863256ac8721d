-- 60 operations. The files beside it do the same with other tools.

apt.packages { packages = { "curl", "git" } }
apt.packages { packages = { "cron", "acl" } }
for n = 1, 3 do
  server.group { group = "team" .. n }
end
for n = 1, 5 do
  server.user { user = "svc" .. n, shell = "/bin/bash" }
end
for n = 1, 10 do
  files.directory { path = "/srv/app" .. n, mode = "755", user = "svc1", group = "team1" }
end
for n = 1, 10 do
  local dest = ("/srv/app%d/app.conf"):format(n)
  files.template { src = "app.conf.j2", dest = dest, mode = "640", user = "svc1", group = "team1" }
end
for n = 1, 10 do
  local dest = ("/srv/app%d/index.html"):format(n)
  files.put { src = "page.txt", dest = dest, mode = "644", user = "svc1", group = "team1" }
end
for n = 1, 5 do
  local dest = ("/srv/app%d/robots.txt"):format(n)
  files.put { src = "page.txt", dest = dest, mode = "644", user = "svc1", group = "team1" }
end
for n = 1, 10 do
  files.line { path = "/etc/environment", line = ("OPTION_%d=on"):format(n) }
end
for n = 1, 5 do
  files.link { path = "/srv/current" .. n, target = "/srv/app1" }
end

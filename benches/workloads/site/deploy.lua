-- About 100 operations, written as for a real site: it branches on facts and results, and acts as several users.
-- Its host is that of the services workload.

-- Nobody has its private half.
local KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIL5jVqlJJNP1x//9viXLoL2vrCUqYq1ZtDJH/aHPojJS"
local APPS = { "api", "queue", "search", "mailer" }

local system = host:get(facts.server.os())
if system.id == "debian" then
  apt.packages { packages = { "acl", "ca-certificates", "cron", "curl", "git", "sudo" } }
  files.put { dest = "/etc/apt/apt.conf.d/90site", content = 'APT::Install-Recommends "0";\n', mode = "644" }
else
  dnf.packages { packages = { "acl", "cronie", "curl", "git", "sudo" } }
end

server.timezone { timezone = "Europe/Berlin" }
files.put { dest = "/etc/motd", content = ("This is %s.\n"):format(host:get(facts.server.hostname())), mode = "644" }
for n, name in ipairs { "db", "cache", "backup" } do
  server.etc_hosts { ip = "192.0.2." .. n, hostnames = name .. ".internal" }
end
server.security_limit { domain = "*", limit_type = "soft", item = "nofile", value = 65536 }
files.block { path = "/etc/profile", content = { "export EDITOR=vi", "umask 027" } }
git.config { key = "pull.ff", value = "only", system = true }

server.group { group = "admins" }
server.sudoers { filename = "admins", rules = "%admins ALL=(ALL:ALL) ALL" }
for n = 1, 4 do
  local user = "admin" .. n
  server.user { user = user, groups = "admins", append = true, shell = "/bin/bash", public_keys = KEY }
  local home = host:get(facts.server.user(user))
  files.line { path = (home and home.home or "/home/" .. user) .. "/.profile", line = "export PAGER=less" }
end

if host:get(facts.files.stat "/etc/ssh/sshd_config") then
  files.line { path = "/etc/ssh/sshd_config", match = "^#?X11Forwarding ", line = "X11Forwarding no" }
  files.line { path = "/etc/ssh/sshd_config", match = "^#?ClientAliveInterval ", line = "ClientAliveInterval 300" }
end

local workers = 2 * host:get(facts.server.cpu()).count
for n, name in ipairs(APPS) do
  local root = "/srv/" .. name
  local restart = handler("restart " .. name, function()
    systemd.service { service = name, restarted = true }
  end)
  apt.packages { packages = name }
  server.user { user = name, system = true, home = root, shell = "/usr/sbin/nologin" }
  for _, folder in ipairs { "releases/1", "shared", "log" } do
    files.directory { path = root .. "/" .. folder, user = name, group = name, mode = "750" }
  end
  files.link { path = root .. "/current", target = root .. "/releases/1" }
  files.put { dest = root .. "/current/VERSION", content = "1\n", user = name, mode = "644" }
  local config = files.template {
    src = "app.conf.j2",
    dest = ("/etc/%s.conf"):format(name),
    data = { name = name, port = 8000 + n, workers = workers },
    mode = "644",
    _notify = restart,
  }
  if config.changed then
    server.shell { commands = ("date >> %s/log/changes"):format(root) }
  end
  files.ini { path = root .. "/shared/settings.ini", section = "log", key = "level", value = "info", _notify = restart }
  files.put { dest = "/etc/logrotate.d/" .. name, content = root .. "/log/*.log {\n  weekly\n}\n", mode = "644" }
  server.shell { commands = "echo schema > shared/db", unless = "test -s shared/db", _chdir = root }
  if host:get(facts.files.stat(root .. "/shared/maintenance")) then
    systemd.service { service = name, running = false }
  else
    systemd.service { service = name, running = true, enabled = true }
  end
  crontab.crontab { command = "find log -mtime +30 -delete", cron_name = "old logs", user = name, hour = 3, minute = n }
  files.file { path = root .. "/log/app.log", user = name, group = name, mode = "640" }
  files.file { path = root .. "/log/error.log", user = name, group = name, mode = "640" }
  files.json { path = root .. "/shared/features.json", key = "search.fuzzy", value = true }
  files.line { path = "/etc/site-services", line = name }
  files.file { path = ("/etc/%s.conf.old"):format(name), present = false }
end

with({ _sudo_user = "admin1" }, function()
  files.directory { path = "~/bin", mode = "755" }
  git.config { key = "user.name", value = "Admin" }
end)
tls.key { path = "/etc/ssl/private/site.key" }
tls.certificate { path = "/etc/ssl/site.crt", key = "/etc/ssl/private/site.key", names = "site.example" }
systemd.timer { timer = "backup", command = "/usr/bin/rsync -a /srv/ /var/backups/srv", on_calendar = "03:15" }
systemd.service { service = "cron", running = true, enabled = true }

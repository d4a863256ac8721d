-- Four services from packages: 21 operations and four handlers. The files beside it do the same with other tools.

files.directory { path = "/srv/data", mode = "755" }
for _, name in ipairs { "api", "queue", "search", "mailer" } do
  local restart = handler("restart " .. name, function()
    systemd.service { service = name, restarted = true }
  end)
  apt.packages { packages = name }
  server.shell { commands = ("echo schema > /srv/data/%s.db"):format(name), creates = ("/srv/data/%s.db"):format(name) }
  server.shell {
    commands = ("echo %s >> /srv/data/registry"):format(name),
    unless = ("grep -qx %s /srv/data/registry"):format(name),
  }
  systemd.service { service = name, running = true, enabled = true }
  files.template { src = "service.conf.j2", dest = ("/etc/%s.conf"):format(name), mode = "644", _notify = restart }
end

-- A new release on three web hosts, one at a time, each out of the load balancer meanwhile:
--   deploy run inventory.lua --data release=2

--- It waits until the host's last session has ended, or until the load balancer's checks find it up again.
---@param state "ready"|"maint"
local function set_state(state)
  haproxy.server {
    name = ("Set %s to %s"):format(host.name, state),
    backend = "web",
    server = host.name,
    state = state,
    wait = true,
    _on = "lb",
  }
end

local reload_haproxy = handler("reload haproxy", function()
  systemd.service { service = "haproxy", reloaded = true }
end)

-- All of it is in the handler, so a host that is up to date is never taken out, and a run that
-- dies halfway is finished by the next.
local switch_release = handler("switch release", function()
  set_state "maint"
  systemd.service { service = "nginx", restarted = true }
  server.wait { url = ("http://%s:8080/"):format(host.name), timeout = 30 }
  set_state "ready"
end)

stage("load balancer", { hosts = "lb", max_fail = 0 }, function()
  apt.packages { packages = { "haproxy", "socat" } }
  files.template {
    src = "haproxy.cfg.j2",
    dest = "/etc/haproxy/haproxy.cfg",
    trim_blocks = true,
    validate = "haproxy -c -f %s",
    _notify = reload_haproxy,
  }
  systemd.service { service = "haproxy", enabled = true }
end)

stage("roll out", { hosts = "web", serial = 1, max_fail = 0 }, function()
  apt.packages { packages = "nginx-light" }
  files.link { path = "/etc/nginx/sites-enabled/default", present = false }
  files.template { src = "site.conf.j2", dest = "/etc/nginx/conf.d/site.conf", _notify = switch_release }
  systemd.service { service = "nginx", enabled = true }
end)

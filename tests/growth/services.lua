local UNITS = [[cd /etc/systemd/system
printf '[Service]\nExecStart=/bin/sleep 600\n[Install]\nWantedBy=multi-user.target\n' >app$n.service
[ $n != $last ] || systemctl daemon-reload]]

local OPENRC = [[mkdir -p /run/openrc; touch /run/openrc/softlevel
printf '#!/sbin/openrc-run\ncommand=/bin/true\n' >/etc/init.d/app$n; chmod +x /etc/init.d/app$n]]

local SYSVINIT = [[printf '#!/bin/sh\nexit 3\n' >/etc/init.d/app$n; chmod +x /etc/init.d/app$n]]

local RUNIT = [[mkdir -p /etc/sv/app$n; cd /etc/sv/app$n; printf '#!/bin/sh\nexec sleep 600\n' >run; chmod +x run]]

local HAPROXY = [[[ $n = $last ] || continue
{ printf 'global\n stats socket /run/haproxy/admin.sock level admin\nlisten web\n bind @HOST@:8000\n'
  seq -f ' server web%g @HOST@:8001' 101 $last; } >/run/haproxy.cfg
mkdir -p /run/haproxy; haproxy -D -f /run/haproxy.cfg -p /run/haproxy.pid -st $(cat /run/haproxy.pid 2>/dev/null)]]

return {
  {
    hosts = "systemd",
    each = UNITS,
    {
      [[systemd.service { service = "app" .. n, enabled = true }]],
      quadratic_run = "each unit is checked again with the list of all later calls",
      run = "slow",
    },
    [[server.service { service = "app" .. n }]],
    [[systemd.timer { timer = "job" .. n, command = "/bin/true", on_calendar = "03:15" }]],
    {
      [[systemd.service { service = with_file("new" .. n), enabled = true }]],
      long = true,
      within = [[local function with_file(name)
        local content = "[Service]\nExecStart=/bin/sleep 600\n[Install]\nWantedBy=multi-user.target\n"
        files.put { dest = "/etc/systemd/system/" .. name .. ".service", content = content }
        return name
      end ...]],
      name = "with its unit file",
    },
  },
  {
    layers = "inits",
    { [[openrc.service { service = "app" .. n, enabled = true }]], each = OPENRC },
    {
      each = RUNIT,
      [[runit.service { service = "app" .. n }]],
      [[runit.manage { service = "app" .. n }]],
      [[runit.auto { service = "app" .. n, auto = false }]],
      { [[runit.wait_runsv { service = "app" .. n }]], each = RUNIT .. "\nln -s /etc/sv/app$n /etc/service/" },
    },
  },
  {
    each = SYSVINIT,
    [[sysvinit.service { service = "app" .. n }]],
    { [[sysvinit.enable { service = "app" .. n }]], quadratic = "each call lists all the links of its runlevels" },
  },
  {
    [[haproxy.server { backend = "web", server = "web" .. n, state = "drain" }]],
    layers = "web",
    long = true,
    each = HAPROXY,
  },
}

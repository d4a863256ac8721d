local OPENRC = [[#!/sbin/openrc-run
command=/usr/bin/sleep
command_args=$(cat /etc/app.conf)
command_background=yes
pidfile=/run/app.pid
extra_started_commands=reload
start_pre() { echo start >>/run/app.log; }
reload() { echo reload >>/run/app.log; }
]]

local BOOT_OPENRC = [[find /etc/runlevels -type l ! -name sshd -exec rm {} +
echo 'rc_cgroup_mode=none' >>/etc/rc.conf
mkdir -p /run/openrc
touch /run/openrc/softlevel
openrc default
echo infinity >/etc/app.conf
]]

local function log_is(words)
  return ('test "$(echo $(cat /run/app.log))" = "%s"\n'):format(words)
end

local ALIVE = "kill -0 $(cat /run/app.pid)\n"
local STATE = { "/var/cache/rc", "/var/lib/rc" }

return {
  {
    name = "an OpenRC service is started once, reloaded, revived and stopped",
    layers = "inits",
    ignore_writes = STATE,
    setup = BOOT_OPENRC,
    files = { app = OPENRC },
    script = [[files.put { src = "app", dest = "/etc/init.d/app", mode = "755" }
      openrc.service { service = "app", enabled = true, restarted = true }
      server.service { service = "app", enabled = true }]],
    plan = { "will-change", "will-change", "no-change" },
    check = ALIVE .. log_is "start" .. "test -L /etc/runlevels/default/app",
    second = { "skipped", "executed-changed", "skipped" },
    steps = {
      {
        script = [[server.service { service = "app", reloaded = true }]],
        check = log_is "start start reload",
        second = false,
      },
      {
        setup = "kill $(cat /run/app.pid)\nwhile test -d /proc/$(cat /run/app.pid); do sleep 0.1; done",
        script = [[openrc.service { service = "app", enabled = true, runlevel = "boot" }]],
        check = ALIVE .. "test -L /etc/runlevels/boot/app",
      },
      {
        setup = "echo 1 >/etc/app.conf",
        script = [[openrc.service { service = "app", restarted = true, settle = 3 }]],
        fails = "app is not running after its restart",
      },
      {
        script = [[openrc.service { service = "app", running = false, enabled = false }]],
        plan = "failed",
        fails = "app would still start in the runlevel boot",
      },
      {
        script = [[openrc.service { service = "app", running = false, enabled = false, runlevel = "default" }
          server.service { service = "app", running = false, enabled = true }]],
        first = { "executed-changed", "skipped" },
        check = [[test "$(rc-update show | grep -w app | xargs)" = "app | boot"]],
      },
      {
        setup = [[printf '%s\n' '#!/sbin/openrc-run' supervisor=supervise-daemon command=/bin/false respawn_delay=60 \
          >/etc/init.d/dud; chmod +x /etc/init.d/dud]],
        script = [[openrc.service { service = "dud" }]],
        fails = "dud is not running after its start",
        second = "failed",
      },
      { script = [[openrc.service { service = "absent" }]], fails = "the service absent does not exist" },
      { script = [[openrc.service { service = "../app" }]], fails = "is not the name of a service", code = 2 },
    },
    remove = [[server.service { service = "app", running = false, enabled = false }
      openrc.service { service = "absent", running = false, enabled = false }]],
    check_removed = [[! rc-update show | grep -w app || exit 1
      rc-service app status | grep -q stopped]],
  },
  {
    name = "a host with no init system uses the init script",
    needs = { "update-rc.d", "/etc/init.d/cron" },
    script = [[server.service { service = "cron", enabled = true }]],
    setup = "update-rc.d cron disable",
    check = "pgrep -x cron\nls /etc/rc2.d/S??cron",
    steps = {
      {
        setup = "pgrep -x cron >/run/before",
        script = [[sysvinit.service { service = "cron", restarted = true }]],
        check = [[test "$(pgrep -x cron)" != "$(cat /run/before)"]],
        second = false,
      },
      {
        script = [[server.kill { pid = tonumber(host:get(facts.files.content "/run/crond.pid")), signal = "sigkill" }]],
        check = "while pgrep -x -r S,R,D cron; do sleep 0.1; done",
      },
      { script = [[server.service { service = "cron", restarted = true }]], check = "pgrep -x cron", second = false },
      {
        setup = [[printf '#!/bin/sh\necho "Usage: $0 start|stop"; exit 1\n' >/etc/init.d/mute; chmod +x /etc/init.d/mute]],
        script = [[server.service { service = "mute", running = false }]],
        plan = "failed",
        fails = "cannot tell whether it runs",
      },
      { script = [[server.kill { pid = -1 }]], plan = false, fails = "1 or more", code = 2 },
      {
        setup = "update-rc.d cron disable",
        script = [[sysvinit.enable { service = "cron", start_priority = 7, start_levels = { 2, 3 }, stop_levels = 6 }
sysvinit.service { service = "cron", enabled = true, running = "any" }]],
        plan = { "will-change", "no-change" },
        check = [[test "$(echo /etc/rc[236].d/*cron)" = "/etc/rc2.d/S07cron /etc/rc3.d/S07cron /etc/rc6.d/K80cron"
/etc/rc2.d/S07cron start]],
      },
    },
    remove = [[server.service { service = "cron", running = false, enabled = false }]],
    check_removed = "ls /etc/rc2.d/K??cron\n! /etc/init.d/cron status",
  },
}

local function block(...)
  return ('owned("mine", function()\n%s\nend)'):format(table.concat({ ... }, "\n"))
end

local function cron(arguments)
  return ('crontab.crontab { user = "ops", %s }'):format(arguments)
end

local function table_is(text)
  return ("crontab -u ops -l >/run/table\nprintf '%s' | cmp - /run/table\n"):format(text)
end

local function unit(name, more)
  local text = "[Unit]\n%s\n[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
  return ("cat >/etc/systemd/system/%s.service <<'END'\n%sEND\n"):format(name, text:format(more or ""))
end

local function service(name)
  return ("server.service { service = %q, enabled = true, settle = 0 }"):format(name)
end

local function states_are(units, states)
  return ('test "$({ systemctl is-enabled %s || :; systemctl is-active %s; } | xargs)" = "%s"\n'):format(
    units,
    units,
    states
  )
end

local RESTART = [[local restart = handler("restart", function()
  server.service { service = "app", restarted = true, settle = 0 }
end)
]]

local function app(user)
  local text = "[Service]\nUser=%s\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
  local call = 'files.put { dest = "/etc/systemd/system/app.service", content = %q, _notify = restart }\n'
  return call:format(text:format(user)) .. service "app"
end

local THEIRS, EDITED = cron 'command = "/bin/theirs", hour = 1', cron 'command = "/bin/edited", hour = 2'
local IN_FILE = [[crontab.variable { cron_file = "mine", variable = "A", value = " 1" }
  server.crontab { cron_file = "mine", command = "PASSWORD=hunter2 /bin/job", cron_name = "job" }]]
local INIT_SCRIPT = [[cat >/etc/init.d/plain <<'END'
#!/bin/sh
### BEGIN INIT INFO
# Provides: plain
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in start) touch /run/plain ;; stop) rm /run/plain ;; status) [ -e /run/plain ] || exit 3 ;; esac
END
chmod +x /etc/init.d/plain
]]

return {
  {
    name = "cron entries and variables go and those of others stay",
    setup = "echo '* 1 * * * /bin/theirs' | crontab -u ops -",
    script = block(
      THEIRS,
      EDITED,
      IN_FILE,
      cron 'command = "date +%s"',
      [[crontab.variable { user = "ops", variable = "B", value = 2 }]]
    ),
    check = "test -e /etc/cron.d/mine",
    steps = {
      {
        script = block(THEIRS, EDITED, IN_FILE, cron 'command = "date +%s", cron_name = "date"'),
        check = table_is [[* 1 * * * /bin/theirs\n* 2 * * * /bin/edited\n# deploy-name=date\n* * * * * date +\\%%s\n]]
          .. "grep -rq crontab.entry /var/lib/deploy/owned\n! grep -r hunter2 /var/lib/deploy/owned",
      },
      { script = block(THEIRS, EDITED, IN_FILE, cron 'command = "date +%s"'), first = "skipped" },
      {
        setup = "crontab -u ops -l | sed 's/^. 2/5 2/' | crontab -u ops -",
        script = block(),
        second = {},
        shows = "it has been changed since",
        check = table_is [[* 1 * * * /bin/theirs\n5 2 * * * /bin/edited\n]] .. "test ! -e /etc/cron.d/mine",
      },
    },
  },
  {
    name = "an alternative goes back to the priorities",
    setup = "update-alternatives --install /usr/local/bin/tool tool /usr/bin/true 90",
    script = block [[server.alternative { alternative = "tool", path = "/usr/bin/false" }
      server.alternative { alternative = "new", path = "/usr/bin/true", link = "/usr/local/bin/new" }]],
    check = "/usr/local/bin/new\n! /usr/local/bin/tool",
    steps = {
      {
        script = block [[server.alternative { alternative = "tool", path = "/usr/bin/true" }]],
        check = [[test ! -L /usr/local/bin/new
          test "$(update-alternatives --list tool)" = /usr/bin/true]],
      },
      {
        script = block(),
        second = {},
        check = "update-alternatives --get-selections | grep -E '^tool +auto +/usr/bin/true'",
      },
    },
  },
  {
    name = "units are stopped and disabled unless they are needed",
    hosts = "systemd",
    setup = unit "theirs" .. unit "base" .. unit("top", "Requires=base.service") .. [[
      systemctl enable theirs
      systemctl disable ssh]],
    script = RESTART .. block(
      service "theirs",
      service "ssh",
      service "base",
      app "root",
      [[systemd.timer { timer = "job", command = "true", on_calendar = "2090-01-01" }]]
    ),
    check = "systemctl is-active app job.timer",
    steps = {
      {
        -- The user is newer than its service, and yet goes after it.
        script = RESTART .. block(
          service "theirs",
          service "ssh",
          [[server.service { service = "base", enabled = true, running = "any" }]],
          [[server.user { user = "app", system = true, ensure_home = false }]],
          app "app"
        ),
        second = false,
        check = [[systemctl is-active base
          test "$(stat -c %U "/proc/$(systemctl show -P MainPID app)")" = app
          test -z "$(systemctl list-units --all --no-legend 'job.*'; find /etc/systemd -name 'job.*')"]],
      },
      {
        setup = "systemctl start top",
        script = RESTART .. block(),
        second = {},
        shows = { "top.service needs it", "the login may depend on it" },
        check = states_are("theirs ssh base", "enabled enabled disabled active active active")
          .. [[test -z "$(find /etc/systemd -name 'app.*'; grep ^app: /etc/passwd /etc/group)"
          ! systemctl is-active app]],
      },
    },
  },
  {
    name = "services of the other init systems go",
    layers = "inits",
    ignore_writes = { "/etc/sv/app/supervise", "/var/cache/rc", "/var/lib/rc" },
    setup = INIT_SCRIPT .. [[rm -rf /etc/service/*; mkdir /etc/sv/app
      printf '#!/bin/sh\nexec sleep infinity\n' >/etc/sv/app/run; chmod +x /etc/sv/app/run
      setsid runsv /etc/sv/app </dev/null >/dev/null 2>&1 &
      until sv stop /etc/sv/app; do sleep 0.1; done
      cp /etc/init.d/plain /etc/init.d/linked]],
    script = block [[sysvinit.service { service = "plain", enabled = true, settle = 0 }
      sysvinit.enable { service = "linked" }
      runit.service { service = "app", settle = 0 }]],
    check = "test -e /run/plain\nls /etc/rc2.d/S??plain /etc/rc2.d/S20linked\nsv status /etc/service/app | grep ^run:",
    steps = {
      {
        script = block(),
        second = {},
        check = [[test -z "$(find /run/plain /etc/service/app /etc/rc?.d -name plain -o -name app -o -name 'S??plain' -o -name '*linked')"
      sv status /etc/sv/app | grep ^down:]],
      },
    },
  },
  {
    name = "an OpenRC service leaves its runlevel",
    hosts = "alpine",
    ignore_writes = { "/var/cache/rc", "/var/lib/rc" },
    setup = "rc-update add crond boot",
    script = block [[openrc.service { service = "crond", enabled = true, settle = 0 }]],
    check = "test -L /etc/runlevels/default/crond\nrc-service crond status",
    steps = {
      {
        script = block(),
        second = {},
        check = "test ! -L /etc/runlevels/default/crond\ntest -L /etc/runlevels/boot/crond\n! rc-service crond status",
      },
    },
  },
}

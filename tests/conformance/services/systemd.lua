local IDLE = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
local COUNTING = [[
[Service]
ExecStartPre=/bin/sh -c 'echo start >>/run/%p%i.log'
ExecStart=/bin/sleep infinity
ExecReload=/bin/sh -c 'echo reload >>/run/%p%i.log'
[Install]
WantedBy=multi-user.target
]]

local function put(name, text)
  return ("files.put { dest = '/etc/systemd/system/%s', content = %q }\n"):format(name, text)
end

local function linked(text)
  return ("files.put { dest = '/opt/app/linked.service', content = %q }\n"):format(text)
    .. [[files.link { path = "/etc/systemd/system/linked.service", target = "/opt/app/linked.service" }
systemd.service { service = "linked", enabled = true }]]
end

local function installed(name, text)
  return ("cat >/usr/lib/systemd/system/%s <<'END'\n%sEND\n"):format(name, text)
end

local function log_is(name, words)
  return ('test "$(echo $(cat /run/%s.log))" = "%s"\n'):format(name, words)
end

local function door(addresses)
  return put("door.socket.d/port.conf", "[Socket]\nListenStream=\n" .. addresses .. "\n")
end

local function listening(pattern, addresses)
  local found = [[$(ss -Hlntu | awk '{ print $5 }' | grep '%s' | LC_ALL=C sort | xargs)]]
  return ('test "%s" = "%s"\n'):format(found:format(pattern), addresses)
end

local function ssh_ports(lines)
  return ("files.put { dest = '/etc/ssh/sshd_config.d/port.conf', content = %q }\n"):format(lines)
    .. [[systemd.service { service = "ssh", reloaded = true }]]
end

local ACTS = { "skipped", "executed-changed" }

return {
  {
    name = "a new unit is started once, then restarted, reloaded and removed",
    hosts = "systemd",
    data = [[ssh_user = "ops", _sudo = true]],
    script = put("app.service", COUNTING) .. [[systemd.service { service = "app", enabled = true, restarted = true }]],
    plan = "will-change",
    check = "systemctl is-active app\nsystemctl is-enabled app\n" .. log_is("app", "start"),
    second = ACTS,
    steps = {
      {
        script = put("app.service", COUNTING .. "[Service]\nEnvironment=NEW=1\n")
          .. [[systemd.service { service = "app", restarted = true }
                systemd.service { service = "app.service", enabled = true }]],
        plan = { "will-change", "will-change", "no-change" },
        check = "grep -qa NEW=1 /proc/$(systemctl show --value -p MainPID app)/environ\n"
          .. log_is("app", "start start start"),
        second = false,
      },
      {
        script = [[local probe = server.shell { commands = "true", _changed_if = function() return true end }
          if probe.changed then
            files.put { dest = "/etc/systemd/system/app.service.d/more.conf", content = "[Service]\nNice=3\n" }
          end
          systemd.service { service = "app", restarted = true }]],
        plan = { "may-change", "may-change", "will-change" },
        check = 'test "$(ps -o ni= -p $(systemctl show --value -p MainPID app))" -eq 3',
        second = false,
      },
      {
        setup = ": >/run/app.log",
        script = [[systemd.service { service = "app", reloaded = true, validate = "true" }]],
        check = log_is("app", "reload"),
        second = false,
      },
      {
        script = [[systemd.service { service = "app", restarted = true, validate = "echo bad config >&2; false" }]],
        fails = "bad config",
        check = log_is("app", "reload"),
      },
      {
        setup = "rm /etc/systemd/system/multi-user.target.wants/app.service",
        script = [[systemd.service { service = "app", enabled = true }]],
        check = "systemctl is-enabled app",
      },
      {
        script = put("app.service.d/twice.conf", "[Service]\nExecStart=/bin/true\n")
          .. [[systemd.service { service = "app" }]],
        departs = true,
        fails = "systemd rejects the files of app.service",
        check = "systemctl show -p LoadState app | grep bad-setting",
      },
      {
        script = put("app.service.d/twice.conf", "") .. [[systemd.service { service = "app" }]],
        plan = "will-change",
        check = "systemctl show -p LoadState app | grep loaded",
      },
      {
        script = [[systemd.service { service = "app", running = "any", command = "kill --signal=CONT" }]],
        second = false,
      },
    },
    remove = [[systemd.service { service = "app", running = false, enabled = false }
      files.file { path = "/etc/systemd/system/app.service", present = false }
      systemd.daemon_reload {}]],
    check_removed = [[test "$(systemctl show --value -p LoadState -p ActiveState app | xargs)" = "not-found inactive"]],
  },
  {
    name = "systemd is reloaded only when a unit changed, and one call reads all units",
    hosts = "systemd",
    setup = installed("one.service", IDLE) .. installed("two.service", IDLE) .. [[
      systemctl daemon-reload
      systemctl start one two
      printf '%s\n' '#!/bin/sh' 'echo "$1" >>/run/calls' 'exec /usr/bin/systemctl "$@"' >/usr/local/bin/systemctl
      chmod +x /usr/local/bin/systemctl]],
    script = [[for _, name in ipairs { "one", "two" } do systemd.service { service = name } end
      systemd.service { service = "absent", running = false, enabled = false }]],
    plan = false,
    first = "skipped",
    check = [[test "$(cat /run/calls)" = show]],
    second = false,
    steps = {
      {
        script = put("one.service.d/limits.conf", "[Service]\nLimitNOFILE=777\n")
          .. put("two.service.d/limits.conf", "[Service]\nLimitNOFILE=778\n")
          .. [[systemd.service { service = "one" }
               systemd.service { service = "two", daemon_reload = true }
               systemd.daemon_reload {}]],
        plan = { "will-change", "will-change", "will-change", "no-change", "no-change" },
        check = [[test "$(grep -c daemon-reload /run/calls)" = 1
          test "$(systemctl show --value -p LimitNOFILE two)" = 778]],
      },
      {
        script = [[files.line { path = "/etc/fstab", line = "none /mnt tmpfs noauto 0 0" }
          systemd.daemon_reload {}]],
        plan = "will-change",
        check = "systemctl cat mnt.mount",
      },
      {
        script = put("one.service", IDLE .. "[Service]\nNice=4\n") .. [[systemd.service { service = "one" }]],
        plan = "will-change",
        check = [[test "$(systemctl show --value -p Nice one)" = 4]],
      },
      { script = linked(IDLE), plan = "will-change", check = "systemctl is-active linked" },
      {
        script = linked(IDLE .. "[Service]\nNice=5\n"),
        plan = { "will-change", "no-change", "will-change" },
        check = [[test "$(systemctl show --value -p Nice linked)" = 5]],
      },
      { script = [[systemd.daemon_reload { force = true }]], second = "executed-changed" },
    },
  },
  {
    name = "a unit that dies fails with its journal",
    hosts = "systemd",
    setup = installed("app.service", "[Service]\nExecStart=/bin/sh /run/app.sh\n") .. [[
      echo 'exec sleep infinity' >/run/app.sh
      systemctl start app
      until pgrep -x sleep; do :; done
      echo 'echo no such setting; exit 3' >/run/app.sh]],
    script = [[systemd.service { service = "app", restarted = true, settle = 2 }]],
    fails = "app.service is not running after its restart",
    shows = "status=3",
    steps = {
      {
        setup = installed(
          "loop.service",
          "[Unit]\nStartLimitIntervalSec=0\n[Service]\nExecStart=/bin/false\nRestart=always\n"
        ),
        script = [[systemd.service { service = "loop", settle = 2 }]],
        fails = "after its start",
      },
      { script = [[systemd.service { service = "loop", running = false }]], check = "! systemctl is-active loop" },
      { script = [[systemd.service { service = "absent" }]], fails = "the unit absent.service does not exist" },
      { script = [[systemd.service { service = "a b; c" }]], fails = "is not a unit's name", code = 2 },
      { script = [[systemd.service { service = "getty@" }]], fails = "is a template", code = 2 },
    },
  },
  {
    name = "aliased and static units are enabled twice, and a masked one is stopped twice",
    hosts = "systemd",
    slow = true,
    setup = installed("aliased.service", "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nAlias=other.service\n")
      .. installed("plain.service", "[Service]\nExecStart=/bin/sleep infinity\n")
      .. installed("plain.timer", "[Timer]\nOnCalendar=daily\n")
      .. installed("app.service", IDLE)
      .. "systemctl enable --now app",
    script = [[systemd.service { service = "aliased", enabled = true, running = "any" }
      systemd.service { service = "plain", enabled = true, running = "any" }
      systemd.service { service = "app", running = false, enabled = false, masked = true }
      systemd.service { service = "absent", masked = true }]],
    plan = { "will-change", "no-change", "will-change", "will-change" },
    check = [[test -L /etc/systemd/system/other.service
      test "$(systemctl is-enabled app)" = masked
      test ! -L /etc/systemd/system/multi-user.target.wants/app.service
      ! systemctl is-active app]],
    steps = {
      { script = [[systemd.service { service = "app" }]], fails = "set `masked = false`" },
      {
        script = [[files.put { dest = "/etc/systemd/system/new.service", content = "[Service]\nExecStart=/bin/sleep 99\n" }
          systemd.service { service = "new", enabled = true }]],
        plan = false,
        fails = "would not start at boot",
        check = "! systemctl is-active new",
      },
      {
        script = [[systemd.service { service = "app", masked = false, enabled = true }
          systemd.service { service = "other", enabled = true }
          systemd.service { service = "aliased" }]],
        plan = { "will-change", "will-change", "no-change" },
        check = "systemctl is-active app\nsystemctl is-enabled app\nsystemctl is-active aliased",
      },
      {
        setup = "systemctl mask --runtime plain",
        script = [[systemd.service { service = "plain", masked = true }]],
        check = "test -L /etc/systemd/system/plain.service",
      },
      { script = [[systemd.service { service = "plain", masked = false }]], check = "systemctl is-active plain" },
    },
  },
  {
    name = "instances, timers, sockets and oneshots",
    hosts = "systemd",
    slow = true,
    script = put("worker@.service", COUNTING)
      .. put("job.service", "[Service]\nType=oneshot\nExecStart=/bin/sh -c 'echo ran >>/run/job.log'\n")
      .. put("job.timer", "[Timer]\nOnActiveSec=1d\n[Install]\nWantedBy=timers.target\n")
      .. [[systemd.service { service = "worker@a", enabled = true }
           systemd.service { service = "worker@b", enabled = false }
           systemd.service { service = "job.timer", enabled = true }]],
    plan = "will-change",
    check = [[for unit in worker@a worker@b job.timer; do systemctl is-active $unit; done
      systemctl is-enabled worker@a
      systemctl is-enabled job.timer
      test ! -L /etc/systemd/system/multi-user.target.wants/worker@b.service]],
    steps = {
      {
        script = put("echo.socket", "[Socket]\nListenStream=/run/echo\n[Install]\nWantedBy=sockets.target\n")
          .. put("echo.service", "[Unit]\nRequires=echo.socket\n" .. IDLE .. "Also=echo.socket\n")
          .. [[for _, name in ipairs { "echo", "echo.socket" } do systemd.service { service = name, enabled = true } end]],
        plan = { "will-change", "will-change", "will-change", "no-change" },
        check = "systemctl is-enabled echo.socket",
      },
      {
        setup = "systemctl disable echo",
        plan = { "no-change", "no-change", "will-change", "no-change" },
        check = "systemctl is-enabled echo.socket",
      },
      { script = [[systemd.service { service = "job" }]], check = log_is("job", "ran"), second = "executed-changed" },
    },
  },
  {
    name = "what starts at boot is judged through Also and through the units that want it",
    hosts = "systemd",
    script = put("echo.socket", "[Socket]\nListenStream=/run/echo\n[Install]\nWantedBy=sockets.target\n")
      .. put("echo.timer", "[Timer]\nOnActiveSec=1d\n[Install]\nWantedBy=timers.target\n")
      .. put("echo.service", "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nAlso=echo.socket echo.timer\n")
      .. [[for _, name in ipairs { "echo", "echo.socket", "echo" } do
        systemd.service { service = name, enabled = true, running = "any" }
      end]],
    plan = { "will-change", "will-change", "will-change", "will-change", "no-change", "no-change" },
    check = "systemctl is-enabled echo.socket\nsystemctl is-enabled echo.timer",
    steps = {
      { setup = "systemctl disable echo.timer", check = "systemctl is-enabled echo.timer" },
      {
        setup = [[systemctl disable echo.timer
          sed -i '/Also=/s/echo.socket//' /etc/systemd/system/echo.service
          mkdir /etc/systemd/system/echo.service.d
          printf '[Install]\nAlso=%%p.socket\n' >/etc/systemd/system/echo.service.d/also.conf
          systemctl daemon-reload]],
        script = [[systemd.service { service = "echo", enabled = false, running = false }]],
        check = 'test "$(systemctl is-enabled echo.socket)" = disabled',
      },
      {
        setup = installed("tidy.timer", "[Timer]\nOnActiveSec=1d\nUnit=echo.service\n")
          .. "ln -s ../tidy.timer /usr/lib/systemd/system/timers.target.wants; systemctl daemon-reload",
        script = [[systemd.service { service = "tidy.timer", enabled = false, running = false }]],
        plan = "failed",
        fails = "timers.target starts it at boot; set `masked = true`",
      },
      {
        script = [[systemd.service { service = "tidy.timer", enabled = false, masked = true }]],
        check = "! systemctl start tidy.timer",
      },
      {
        setup = "echo 'none /mnt tmpfs noauto 0 0' >>/etc/fstab; systemctl daemon-reload",
        script = [[systemd.service { service = "mnt.mount", enabled = true }]],
        plan = "failed",
        fails = "would not start at boot",
      },
    },
  },
  {
    name = "a socket listens where its files say",
    hosts = "systemd",
    slow = true,
    needs = "/usr/lib/systemd/system/ssh.socket",
    own_network = true,
    setup = installed("door.socket", "[Socket]\nListenStream=7001\n") .. installed("door.service", IDLE) .. installed(
      "guest.service",
      "[Unit]\nRequires=door.service\n" .. IDLE
    ) .. "systemctl start door.socket; systemctl start guest",
    script = door "ListenStream=127.0.0.1:7002" .. [[systemd.service { service = "door.socket" }]],
    check = listening(":700[12]", "127.0.0.1:7002") .. "systemctl is-active door\nsystemctl is-active guest",
    steps = {
      {
        script = door "ListenStream=127.0.0.1:7002\nListenDatagram=[::1]:7001\nListenStream=/run/door"
          .. [[systemd.daemon_reload {}
            systemd.service { service = "door.socket" }]],
        plan = { "will-change", "will-change", "may-change" },
        check = listening(":700[12]", "127.0.0.1:7002 [::1]:7001") .. "ss -Hlx | grep /run/door",
      },
      {
        script = door "ListenStream=0.0.0.0:7002" .. [[systemd.service { service = "door", restarted = true }]],
        check = listening(":700[12]", "0.0.0.0:7002") .. "systemctl is-active guest",
        second = false,
      },
      {
        setup = [[rm -f /usr/lib/systemd/system-generators/sshd-socket-generator
          systemctl disable --now ssh.service; systemctl enable ssh.socket; systemctl restart ssh.socket
          sed -i /^ListenAddress/d /etc/ssh/sshd_config]],
        script = [[systemd.service { service = "ssh", reloaded = true }]],
        check = "systemctl is-active ssh",
        second = false,
      },
      {
        script = ssh_ports "Port 22\nPort 2222\n",
        fails = "sshd is set to port 2222, but ssh.socket listens for it elsewhere",
      },
    },
  },
  {
    name = "a reload of sshd moves its socket to its ports",
    hosts = "ubuntu+systemd",
    slow = true,
    own_network = true,
    script = ssh_ports "Port 22\nPort 2222\n",
    check = "ssh-keyscan -t ed25519 -p 2222 127.0.0.1 | grep ssh-ed25519",
    second = false,
    steps = {
      {
        script = [[files.put { dest = "/etc/ssh/sshd_config.d/port.conf", content = "Port 22\nPort 2223\n" }
          systemd.service { service = "ssh.socket", restarted = true, daemon_reload = true }]],
        check = listening(":22", "0.0.0.0:22 0.0.0.0:2223"),
        second = false,
      },
      { script = ssh_ports "", check = listening(":22", "0.0.0.0:22"), second = false },
      { script = ssh_ports "Nonsense yes\n", fails = "Bad configuration option", check = "systemctl is-active ssh" },
    },
  },
  {
    name = "a user's units",
    hosts = "systemd",
    needs = "dbus-daemon",
    setup = [[mkdir -p /etc/systemd/system/user@.service.d
      printf '[Service]\nEnvironment=XDG_RUNTIME_DIR=/run/user/%%i\n' >/etc/systemd/system/user@.service.d/session.conf
      systemctl daemon-reload
      systemctl start user@$(id -u ops)]],
    script = [[with({ _sudo = true, _sudo_user = "ops" }, function()
      files.put { dest = "/home/ops/.config/systemd/user/mine.service",
                  content = "[Service]\nExecStart=/bin/sleep 7777\n[Install]\nWantedBy=default.target\n" }
      systemd.service { service = "mine", user_mode = true, enabled = true, daemon_reload = true }
    end)]],
    plan = "will-change",
    check = "pgrep -u ops -f 'sleep 777[7]'\ntest -L /home/ops/.config/systemd/user/default.target.wants/mine.service",
    steps = {
      {
        setup = "pgrep -u ops -f 'sleep 777[7]' >/run/before",
        script = [[systemd.service { service = "mine", user_name = "ops", restarted = true }]],
        check = "pgrep -u ops -f 'sleep 777[7]' >/run/after\n! cmp /run/before /run/after",
        second = false,
      },
    },
    remove = [[systemd.service { service = "mine", user_mode = true, running = false,
      _sudo = true, _sudo_user = "ops" }]],
    check_removed = "! pgrep -u ops -f 'sleep 777[7]'",
  },
  {
    name = "a package, its configuration and its service plan on a fresh host",
    hosts = "systemd",
    apt = { { name = "demo", version = "1.0", files = { ["/usr/lib/systemd/system/demo.service"] = IDLE } } },
    setup = "apt-get update",
    script = [[apt.packages { packages = "demo" }
      files.put { dest = "/etc/demo/demo.conf", content = "port = 1\n" }
      systemd.service { service = "demo", enabled = true }]],
    plan = { "will-change", "will-change", "may-change" },
    check = "systemctl is-active demo",
  },
  {
    name = "a unit with a drop-in is masked",
    hosts = "systemd",
    setup = installed("app.service", IDLE)
      .. installed("needs-app.service", "[Unit]\nAfter=app.service\n" .. IDLE)
      .. [[mkdir /etc/systemd/system/app.service.d
        printf '[Service]\nNice=1\n' >/etc/systemd/system/app.service.d/nice.conf
        systemctl enable --now app needs-app]],
    script = [[systemd.service { service = "app", masked = true, enabled = false }
      systemd.daemon_reload {}]],
    first = { "executed-changed", "skipped" },
    check = [[test "$(systemctl is-enabled app)" = masked]],
  },
  {
    name = "a unit whose file is gone is disabled",
    hosts = "systemd",
    setup = installed("app.service", IDLE)
      .. "systemctl enable --now app; rm /usr/lib/systemd/system/app.service; systemctl daemon-reload",
    script = [[systemd.service { service = "app", running = false, enabled = false }]],
    check = "test ! -L /etc/systemd/system/multi-user.target.wants/app.service",
  },
}

local function timer(arguments)
  return ('systemd.timer { timer = "job", %s }\n'):format(arguments)
end

local function refused(arguments, why, code)
  return { script = timer(arguments), plan = false, fails = why, code = code }
end

local function shows(unit, property, text)
  return ("systemctl show -p %s %s | grep -F -e '%s'\n"):format(property, unit, text)
end

local RAN = [[timeout 60 sh -c 'until [ -e /dev/shm/ran ]; do sleep 0.1; done'
]]
local WAITS = shows("job.timer", "SubState", "waiting")
  .. [[systemctl is-enabled job.timer
test -z "$(systemd-analyze verify /etc/systemd/system/job.* 2>&1 | grep job)"
]]
local NIGHTLY = [[command = "false", on_calendar = { "2090-01-01 03:15", "Mon 2091-*-*" }, persistent = true]]

return {
  {
    name = "systemd runs the command as it was written",
    hosts = "systemd",
    script = timer [==[every = "1s", user = "ops", description = "100% é", settings = { Nice = 7, Environment = { "A=1", "B=2" } },
      command = [[word='%n "$HOME" \n ; é'
        printf '%s|' "$(id -un)" "$(nice)" "$A${B}" "$word" >/dev/shm/new; mv /dev/shm/new /dev/shm/ran]]]==],
    ignore_writes = "/var/lib/systemd",
    plan = "will-change",
    check = RAN .. [[test "$(cat /dev/shm/ran)" = 'ops|7|12|%n "$HOME" \n ; é|'
      rm /dev/shm/ran
      ]] .. RAN .. shows("job.timer", "Description", "100% é"),
    steps = {
      { script = timer(NIGHTLY), check = WAITS .. shows("job.timer", "NextElapseUSecRealtime", "2090-01-01 03:15") },
      { setup = "systemctl disable --now job.timer", check = WAITS },
      {
        setup = "sed -i s/false/true/ /etc/systemd/system/job.service; systemctl daemon-reload",
        check = shows("job.service", "ExecStart", "-c false"),
      },
      {
        script = timer [[command = "false", on_calendar = "2001-01-01"]],
        check = shows("job.timer", "SubState", "elapsed"),
      },
      { script = timer(NIGHTLY), check = WAITS },
      refused([[command = "x", on_calendar = "0 3 * * *"]], "systemd cannot read `on_calendar`"),
      refused([[command = "x", every = "often"]], "`every` is a number of seconds", 2),
      refused([[command = "x", every = 60, user = "ghost"]], "the user ghost does not exist"),
      refused([[command = "x", every = 60, settings = { Nise = 1 }]], "Nise"),
      refused([[command = "x", every = 60, settings = { Nice = "1\nUser=root" }]], "takes one line", 2),
      {
        script = [[systemd.timer { timer = "ssh", command = "x", every = 60 }]],
        fails = "ssh.service was not written by systemd.timer",
        check = WAITS .. shows("job.service", "ExecStart", "-c false"),
      },
      {
        setup = "! systemctl start job.service",
        script = timer(NIGHTLY .. ", enabled = false"),
        check = "! systemctl is-enabled job.timer || exit 1\n! systemctl is-active job.timer",
      },
      { script = timer(NIGHTLY), check = WAITS },
    },
    remove = timer "present = false",
    check_removed = [[test -z "$(systemctl list-units --all --no-legend 'job.*'; find /etc/systemd /var/lib/systemd -name '*job.*')"]],
  },
}

local FILE = "/etc/cron.d/my_jobs-1"

local function job(arguments)
  return ('crontab.crontab { cron_file = "my_jobs-1", %s }\n'):format(arguments)
end

local function variable(arguments)
  return ("crontab.variable { %s }\n"):format(arguments)
end

local function holds(text)
  return ("printf '%s' | cmp - %s\n"):format(text, FILE)
end

-- Starts the real daemon, until its job for a boot has run.
local function job_says(text)
  return ([[rm -f /tmp/ran /run/crond.reboot /run/cron.reboot
$(command -v crond || command -v cron) -f & daemon=$!
timeout 60 sh -c 'until [ -e /tmp/ran ]; do sleep 0.1; done'
kill $daemon
wait $daemon || true
cat <<'END' | cmp - /tmp/ran
%s
END
]]):format(text)
end

local function refused(script, why, code)
  return { script = script, plan = false, fails = why, code = code }
end

local REPORT = [==[special_time = "@reboot", user = "ops", cron_name = "report",
  command = [[printf '%s|' "$(id -un)" "$ONE" "$TWO" "${NONE-unset}" >/tmp/new; echo >>/tmp/new; mv /tmp/new /tmp/ran]]]==]
local VARIABLES = [==[
  crontab.variable { variable = "ONE", value = [[ it's $HOME # 5% \]], %s }
  crontab.variable { variable = "TWO", value = [[a "b" = c]], %s }
  crontab.variable { variable = "NONE", value = "", %s }]==]
local SAID = [[ops| it's $HOME # 5% \|a "b" = c||]]

return {
  {
    name = "the real daemon runs the job as its user with the variables",
    hosts = { "debian", "rhel" },
    script = job(REPORT) .. VARIABLES:gsub("%%s", 'cron_file = "my_jobs-1"'),
    plan = "will-change",
    check = job_says(SAID),
    steps = {
      { setup = ("chmod 775 %s; chown ops %s; truncate -s -1 %s"):format(FILE, FILE, FILE), check = job_says(SAID) },
      {
        setup = "rm " .. FILE,
        script = ("crontab.crontab { %s }"):format(REPORT) .. VARIABLES:gsub("%%s", 'user = "ops"'),
        check = job_says(SAID),
      },
    },
  },
  {
    name = "other lines stay and an empty file goes",
    setup = [[printf '# theirs\n0 1 * * *\tops /bin/job\nMAILTO = "old"\r\n' >]] .. FILE,
    script = job('command = "/bin/job", hour = 2')
      .. variable('cron_file = "my_jobs-1", variable = "MAILTO", value = "new"'),
    check = holds([[MAILTO=new\n# theirs\n0 1 * * *\tops /bin/job\n* 2 * * * root /bin/job\n]]),
    steps = {
      {
        script = job('command = "/bin/job", present = false')
          .. variable('cron_file = "my_jobs-1", variable = "MAILTO", present = false'),
        check = holds([[# theirs\n0 1 * * *\tops /bin/job\n]]),
      },
      {
        setup = "echo 'A=1\n@daily root /bin/one\nA=2' >" .. FILE,
        script = variable('cron_file = "my_jobs-1", variable = "A", value = 1'),
        fails = "A is set on lines 1 and 3",
      },
      {
        setup = "echo '@daily /bin/one' >" .. FILE,
        script = job('command = "x"'),
        fails = "since line 1 is no variable",
      },
      { setup = "rm " .. FILE, script = job('command = ("x"):rep(999)'), fails = "a command of over 998 bytes" },
      refused(job('command = "x", user = "ghost"'), "the user ghost does not exist"),
      refused('crontab.crontab { cron_file = "backup.cron", command = "x" }', "cron would not read", 2),
      refused('crontab.crontab { cron_file = "../crontab", command = "x" }', "cron would not read", 2),
      refused(variable('variable = "PATH", value = "$PATH:/opt"'), "expands neither", 2),
      refused(variable([[variable = "A", value = "1\n* * * * * x"]]), "of one line", 2),
      refused(variable([[variable = "A", value = "'quoted'"]]), "without quotes"),
      { script = job('command = "x", cron_name = "own", user = "pw"') },
      {
        script = job('command = "y", cron_name = "own", user = "ops"'),
        check = holds([[# deploy-name=own\n* * * * * ops y\n]]),
      },
    },
    remove = job('cron_name = "own", present = false'),
    check_removed = "test ! -e " .. FILE,
  },
  {
    name = "BusyBox's crond gets only what it reads",
    hosts = "busybox",
    setup = [[mkdir -p /var/spool/cron/crontabs
      printf '#!/bin/sh\necho "$2" >/tmp/new; mv /tmp/new /tmp/ran\n' >/usr/bin/own; chmod +x /usr/bin/own]],
    script = [[crontab.crontab { command = "the job", special_time = "@reboot" }
      crontab.variable { variable = "SHELL", value = "/usr/bin/own" }]],
    check = job_says("the job"),
    steps = {
      refused(variable('variable = "A", value = 1'), "only MAILTO and SHELL"),
      refused(job('command = "x"'), "does not read /etc/cron.d"),
    },
  },
}

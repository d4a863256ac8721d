local REPORT = [[#!/bin/sh -e
{ id -un; stat -c %a "$0" "${0%/*}"; printf '<%s>\n' "$@"; cat; echo "${DEPLOY_SCRIPT-unset}"; } >/srv/out/report
]]

return {
  {
    name = "a script runs as nobody from a private copy, with /tmp noexec",
    hosts = { "debian", "busybox" },
    data = [[ssh_user = "ops", _sudo = true]],
    setup = "mkdir -m 777 /srv/out\nmount -t tmpfs -o noexec tmpfs /tmp",
    files = { ["report.sh"] = REPORT },
    script = [[server.script { src = "report.sh", args = { "a b", "$HOME", "-n" }, creates = "/srv/out/report",
      _sudo_user = "nobody", _stdin = "input\n" }]],
    check = [[test "$(xargs </srv/out/report)" = 'nobody 600 700 <a b> <$HOME> <-n> input unset'
      test -z "$(find /tmp -name report.sh)"]],
    steps = {
      {
        files = { ["fail.sh"] = "echo broken >&2\nexit 7\n" },
        script = [[server.script { src = "fail.sh" }]],
        fails = "exited with 7",
        shows = { "broken", "server.script fail.sh" },
        check = [[test -z "$(find /tmp -name fail.sh)"]],
      },
      { script = [[server.script { src = "absent.sh" }]], fails = "absent.sh", code = 2 },
    },
  },
  {
    name = "a template with a secret runs under its own interpreter, and a large script runs too",
    env = { TOKEN = "hunter2-token" },
    files = { ["job.py.j2"] = "#!/usr/bin/env python3\nopen('/srv/token', 'w').write('{{ token }}')\n" },
    controller = [[{ yes '# padding' | head -n 30000; echo 'touch /srv/large'; } >large.sh]],
    script = [[server.script_template { src = "job.py.j2", data = { token = secret.env "TOKEN" }, creates = "/srv/token" }
      server.script { src = "large.sh", unless = "test -e /srv/large" }]],
    flags = "-vv",
    hides = "hunter2-token",
    check = [[test "$(cat /srv/token)" = hunter2-token
      test -e /srv/large]],
  },
}

local EMPTY = [[owned("app", function() end) files.directory { path = "~" }]]

return {
  {
    name = "a removal runs as the user whom its line became",
    hosts = { "debian", "busybox" },
    data = [[ssh_user = "ops"]],
    setup = "mkdir -p /srv/pw && chown pw /srv/pw && chmod 700 /srv/pw",
    script = [[
      owned("app", function()
        files.put { dest = "~/own/file", content = "x" }
        files.put { dest = "/etc/app/conf", content = "x", _sudo = true }
        with({ _sudo_user = "pw" }, function()
          files.line { path = "/srv/pw/list", line = "x" }
        end)
      end)
    ]],
    check = "test -f /home/ops/own/file && test -f /etc/app/conf && test -f /srv/pw/list",
    remove = EMPTY,
    check_removed = "test ! -e /home/ops/own && test ! -e /etc/app && test ! -e /srv/pw/list && test -d /srv/pw",
  },
  {
    name = "what the login made is still owned once the script uses sudo",
    data = [[ssh_user = "ops"]],
    script = [[owned("app", function() files.put { dest = "~/file", content = "one" } end)]],
    check = "test -f /home/ops/file",
    steps = {
      {
        script = [[
          owned("app", function()
            files.put { dest = "~/file", content = "two" }
            files.put { dest = "/etc/conf", content = "x", _sudo = true }
          end)
        ]],
        check = "grep two /home/ops/file",
      },
    },
    remove = EMPTY,
    check_removed = [[
      test ! -e /home/ops/file
      test ! -e /etc/conf
      test -z "$(find /var/lib/deploy/owned /home/ops/.local/state/deploy/owned -type f)"
    ]],
  },
  {
    name = "a download goes unless it has been changed",
    http = { ["/a"] = "a", ["/b"] = "b" },
    script = [[
      owned("app", function()
        files.download { src = "@HTTP@/a", dest = "/opt/app/a" }
        files.download { src = "@HTTP@/b", dest = "/opt/b" }
      end)
    ]],
    check = "test -f /opt/app/a",
    steps = {
      {
        setup = "echo more >>/opt/b",
        script = [[
          owned("app", function()
            files.download { src = "@HTTP@/a", dest = "/opt/app/a" }
            files.download { src = "@HTTP@/b", dest = "/opt/b", mode = "600" }
          end)
        ]],
        check = "grep -q more /opt/b",
      },
      {
        script = EMPTY,
        shows = "/opt/b is no longer declared, but it stays",
        check = "test ! -e /opt/app && test -f /opt/b",
      },
    },
  },
}

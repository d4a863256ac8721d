-- The listener takes a moment to start, and ends when /run/stop exists.
local LISTEN = [[(sleep 1; busybox httpd -f -p @HOST@:8001 -h /srv & until [ -e /run/stop ]; do sleep 0.05; done
  sleep 1; kill $!) >/dev/null 2>&1 &]]

return {
  needs = "busybox",
  {
    name = "a port is waited for until it opens and until it closes",
    hosts = { "debian", "busybox" },
    script = [[
      server.wait { port = 8001, closed = true }
      server.wait { host = "@HOST@", port = 8001, closed = true }
      server.wait { host = "@HOST@", port = 22 }]],
    plan = "no-change",
    first = "skipped",
    steps = {
      {
        script = [[server.wait { host = "@HOST@", port = 8001, timeout = 0.1 }]],
        fails = "waiting for port 8001 of @HOST@",
      },
      {
        script = ([[
          server.shell { commands = %q }
          server.wait { host = "@HOST@", port = 8001, interval = 0.1, timeout = 30 }]]):format(LISTEN),
        second = false,
        check = "busybox nc @HOST@ 8001 -e true",
      },
      { script = [[server.wait { port = 8001, closed = true, timeout = 0.1 }]], fails = "port 8001 to close" },
      {
        script = [[
          files.file { path = "/run/stop" }
          server.wait { host = "@HOST@", port = 8001, closed = true, interval = 0.1, timeout = 30 }]],
        second = false,
        check = "! busybox nc @HOST@ 8001 -e true",
      },
      {
        setup = "echo 'hosts: files' >/etc/nsswitch.conf",
        script = [[server.wait { host = "misspelt.invalid", port = 8001, closed = true, timeout = 0.1 }]],
        fails = "misspelt.invalid to close",
      },
      { script = [[server.wait { host = "db1:5432", port = 5432 }]], fails = "without a port", code = 2 },
      { script = [[server.wait { path = "/srv", closed = true }]], fails = "go with `port`", code = 2 },
    },
  },
}

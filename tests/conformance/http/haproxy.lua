-- HAProxy in front of two servers, which nginx plays. `api/one` tracks `web/one`.
local START = [[mkdir -p /run/haproxy
cat >/run/nginx.conf <<'END'
pid /run/nginx.pid;
events {}
http {
  server { listen @HOST@:8001; return 200 one; }
  server { listen @HOST@:8002; return 200 two; }
}
END
cat >/run/haproxy.cfg <<'END'
global
  stats socket /run/haproxy/admin.sock level admin
  stats socket /run/haproxy/user.sock level user
defaults
  timeout connect 5s
  timeout client 60s
  timeout server 60s
listen web
  bind @HOST@:8000
  server one @HOST@:8001 check inter 100
  server two @HOST@:8002 check inter 100 backup
backend api
  server one @HOST@:8001 track web/one
  server dead @HOST@:8003 check inter 100 disabled
END
nginx -c /run/nginx.conf
haproxy -D -f /run/haproxy.cfg]]

-- A session that lasts until /run/release exists.
local HOLD = [[rm -f /run/release
(until [ -e /run/release ]; do sleep 0.05; done | socat - TCP:@HOST@:8000) >/dev/null 2>&1 &
until echo "show stat" | socat - /run/haproxy/admin.sock | grep -q '^web,one,0,0,1,'; do sleep 0.05; done]]

---@param name string
---@return string
local function served_by(name)
  return ([[test "$(curl -s @HOST@:8000)" = %s]]):format(name)
end

return {
  needs = { "haproxy", "nginx", "socat" },
  {
    name = "a server is drained, put in maintenance and made ready",
    layers = "web",
    setup = START .. "\n" .. served_by "one",
    script = [[haproxy.server { backend = "web", server = "one", state = "drain" }]],
    plan = "will-change",
    check = served_by "two",
    steps = {
      { script = [[haproxy.server { backend = "web", server = "one", state = "maint" }]], check = served_by "two" },
      {
        script = [[haproxy.server { backend = "api", server = "one" }]],
        fails = "tracks a server whose state is maint",
      },
      {
        script = [[
          haproxy.server { backend = "web", server = "one", wait = true }
          haproxy.server { backend = "api", server = "one" }
          assert(host:get(facts.haproxy.servers()).web.one.status == "UP")]],
        plan = { "will-change", "no-change" },
        check = served_by "one",
      },
      {
        setup = "echo 'disable server web/one' | socat - /run/haproxy/admin.sock\n" .. served_by "two",
        check = served_by "one",
      },
      {
        script = [[
          haproxy.server { backend = "web", server = "one", state = "maint", wait = true }
          haproxy.server { backend = "web", server = "one", wait = true }]],
        plan = "will-change",
        second = "executed-changed",
        check = served_by "one",
      },
    },
  },
  {
    name = "a wait lasts until the sessions have ended, or the server is up",
    layers = "web",
    setup = START .. "\n" .. HOLD,
    script = [[haproxy.server { backend = "web", server = "one", state = "drain", wait = true, timeout = 0.2 }]],
    fails = "the sessions of web/one to end (1 open)",
    check = served_by "two",
    steps = {
      {
        script = [[
          server.shell { commands = "(sleep 1; touch /run/release) >/dev/null 2>&1 &" }
          haproxy.server { backend = "web", server = "one", state = "drain", wait = true }
          assert(host:get(facts.haproxy.servers()).web.one.sessions == 0)]],
        second = false,
        check = "test -e /run/release",
      },
      {
        script = [[haproxy.server { backend = "api", server = "dead", wait = true, timeout = 0.5 }]],
        fails = "api/dead to be UP (it is DOWN",
      },
    },
  },
  {
    name = "a wrong name or socket is an error that changes nothing",
    layers = "web",
    setup = START,
    script = [[haproxy.server { backend = "web", server = "three", state = "maint" }]],
    fails = "no server web/three; web has one, two",
    steps = {
      { script = [[haproxy.server { backend = "www", server = "one" }]], fails = "it has api, web" },
      {
        script = [[haproxy.server { backend = "web", server = "one state maint; show info" }]],
        fails = "`server` is a name",
        code = 2,
      },
      {
        script = [[haproxy.server { backend = "web", server = "one", socket = "/run/absent.sock" }]],
        fails = "cannot reach HAProxy at /run/absent.sock: No such file",
      },
      {
        script = [[haproxy.server { backend = "web", server = "one", state = "maint", socket = "/run/haproxy/user.sock" }]],
        fails = "`level admin`",
        check = served_by "one",
      },
    },
  },
}

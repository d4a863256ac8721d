return {
  layers = "web",
  own_network = true,
  slow = true,
  setup = [[cat >/run/haproxy.cfg <<'END'
global
  stats socket /run/haproxy.sock level admin
defaults
  timeout connect 5s
  timeout client 60s
  timeout server 60s
backend web
  server one 127.0.0.1:8001
  server two 127.0.0.1:8002 disabled
  server three 127.0.0.1:8003
backend api
  server one 127.0.0.1:8001
listen front
  bind 127.0.0.1:8000
END
haproxy -D -f /run/haproxy.cfg]],
  drift = "echo 'enable server api/one' | socat - /run/haproxy.sock",
  probe = "echo 'show stat' | socat - /run/haproxy.sock | cut -d, -f1,2,18",
}

-- A server on the host. It logs each request, and every command line that the host has while it answers.
local SERVE = [[cat >/run/api.py <<'END'
import glob, gzip, json, socketserver, ssl, sys, threading, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class Api(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with open("/run/requests", "a") as log:
            login = self.headers.get("Authorization", "-")
            print(self.server.server_port, self.command, self.path, login, file=log)
        with open("/run/body", "wb") as copy:
            copy.write(body)
        with open("/run/processes", "ab") as processes:
            for path in glob.glob("/proc/[0-9]*/cmdline"):
                try:
                    processes.write(open(path, "rb").read() + b"\n")
                except OSError:
                    pass
        _, code, *rest = self.path.split("/")
        time.sleep(5 if code == "slow" else 0)
        count = len(open("/run/requests").readlines())
        page = json.dumps({"count": count, "type": self.headers.get("Content-Type"), "got": body.decode(errors="replace")})
        self.send_response(int(code))
        if code[0] == "3":
            self.send_header("Location", "//@HOST@:%s/200" % rest[0])
        for name in ["X-Tag", "Set-Cookie"]:
            self.send_header(name, "first=1")
            self.send_header(name, "session=abcdef")
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else gzip.compress(b"<p>" if rest == ["html"] else page.encode()))
    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

servers = [ThreadingHTTPServer(("@HOST@", port), Api) for port in (8001, 8002, 8443, 8444)]
for server, clients in zip(servers[2:], (ssl.CERT_NONE, ssl.CERT_REQUIRED)):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("/run/api.crt", "/run/api.key")
    context.load_verify_locations("/run/api.crt")
    context.verify_mode = clients
    server.socket = context.wrap_socket(server.socket, server_side=True)
servers.append(socketserver.UnixStreamServer("/run/api.sock", Api))
servers[-1].server_port, Api.log_message = "socket", lambda *_: None
for server in servers:
    threading.Thread(target=server.serve_forever).start()
open("/run/requests", "w")
END
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /run/api.key -out /run/api.crt \
  -subj /CN=api -addext subjectAltName=IP:@HOST@ 2>/dev/null
python3 /run/api.py >/dev/null 2>&1 &
until [ -e /run/requests ]; do sleep 0.05; done]]

local FORGET = ": >/run/requests"

--- Shell text that passes if the server has had just these requests.
---@param ... string
---@return string
local function requests(...)
  return ([[test "$(cat /run/requests)" = '%s']]):format(table.concat({ ... }, "\n"))
end

--- A call that is refused before anything is sent.
---@param arguments string
---@param message string
---@return table
local function refused(arguments, message)
  return {
    script = ([[http.request { url = "http://@HOST@:8001/200", %s }]]):format(arguments),
    fails = message,
    code = 2,
    check = requests(),
  }
end

return {
  needs = { "curl", "python3", "openssl" },
  {
    name = "a request is sent once and never by a plan, and its response is the result",
    setup = SERVE,
    script = [[
      local made = http.request { url = "http://@HOST@:8001/201", method = "post", json = { tags = { "é" } }, status = 201 }
      assert(made.status_code == 201 and made.json.count == 1 and made.json.type == "application/json")
      assert(json.decode(made.json.got).tags[1] == "é" and json.decode(made.body).count == 1)
      assert(made.headers["x-tag"] == "first=1, session=abcdef")
      assert(made.headers["set-cookie"] == "first=1\nsession=abcdef")]],
    plan = "will-change",
    first = "executed-changed",
    second = false,
    check = requests "8001 POST /201 -",
    steps = {
      {
        setup = FORGET,
        script = [[
          local page = http.request { url = "http://@HOST@:8001/404/html", status = { 200, 404 } }
          local head = http.request { url = "http://@HOST@:8001/200", method = "HEAD" }
          http.request {
            url = "http://@HOST@:8001/200",
            _until = function(out) return json.decode(out.stdout).count == 4 end,
            _retry_delay = 0,
          }
          assert(page.status_code == 404 and page.body == "<p>" and page.json == nil)
          assert(head.body == "" and head.headers["content-encoding"] == "gzip")]],
        plan = "may-change",
        first = "executed-unchanged",
        second = false,
        check = requests("8001 GET /404/html -", "8001 HEAD /200 -", "8001 GET /200 -", "8001 GET /200 -"),
      },
      {
        controller = [[printf '@/etc/passwd\r\n\0\377\n' >bytes]],
        script = [[http.request { url = "http://@HOST@:8001/200", method = "PUT", body = controller.file "bytes" }]],
        second = false,
        check = [[printf '@/etc/passwd\r\n\0\377\n' | cmp - /run/body]],
      },
      {
        setup = FORGET .. "; echo 'retry = 2' >/root/.curlrc",
        script = [[http.request { url = "http://@HOST@:8001/503", method = "POST", body = "why not" }]],
        fails = "the status 503",
        shows = "why not",
        hides = "session=abcdef",
        check = requests "8001 POST /503 -",
      },
      { script = [[http.request { url = "http://@HOST@:8001/slow", timeout = 0.2 }]], fails = "timed out" },
    },
  },
  {
    name = "secrets reach their own server and no process list or output",
    data = [[ssh_user = "ops", _sudo = true]],
    env = { TOKEN = [[hush-"hush\ $x]] },
    setup = SERVE,
    script = [[
      local token = secret.env "TOKEN"
      http.request { url = "http://@HOST@:8001/302/8001", headers = { Authorization = token } }
      http.request { url = "http://@HOST@:8001/302/8002", headers = { Authorization = token } }
      http.request { url = "http://@HOST@:8001/302/8002", user = "ci", password = token }
      http.request { url = "http://@HOST@:8001/200/" .. token, method = "POST", json = { token = token } }]],
    flags = "-vv",
    first = { "executed-unchanged", "executed-unchanged", "executed-unchanged", "executed-changed" },
    second = false,
    hides = "hush-",
    check = requests(
      [[8001 GET /302/8001 hush-"hush\ $x]],
      [[8001 GET /200 hush-"hush\ $x]],
      [[8001 GET /302/8002 hush-"hush\ $x]],
      "8002 GET /200 -",
      "8001 GET /302/8002 Basic Y2k6aHVzaC0iaHVzaFwgJHg=",
      "8002 GET /200 -",
      "8001 POST /200/hush-%22hush%5C%20$x -"
    ) .. [[

      test "$(cat /run/body)" = '{"token":"hush-\"hush\\ $x"}'
      grep -qa curl /run/processes
      ! grep -qa hush /run/processes]],
    steps = {
      {
        files = {
          ["roles/api/tasks/main.yml"] = [[
- uri: url=http://@HOST@:8001/403 user=ci password=hush-plain force_basic_auth=yes]],
        },
        script = [[ansible.role { role = "api" }]],
        flags = "-vv",
        fails = "Status code was 403 and not [200]",
        hides = { "hush-", "session=abcdef" },
        check = "! grep -qa hush /run/processes",
      },
      {
        script = [[http.request { url = "http://@HOST@:8001/400", method = "PUT", body = "a=" .. secret.env "TOKEN" }]],
        fails = "the status 400",
        hides = "hush-",
      },
      {
        setup = FORGET,
        script = [[
          local announce = handler("announce", function()
            local sent = http.request { url = "http://ci:in-address@@HOST@:8001/200", method = "POST", body = secret.env "TOKEN" }
            assert(sent.json.got == secret.reveal(secret.env "TOKEN"))
          end)
          files.put { dest = "/srv/release", content = "2", _notify = announce }]],
        flags = "-vv",
        hides = { "hush-", "in-address" },
        check = requests "8001 POST /200 Basic Y2k6aW4tYWRkcmVzcw==" .. [[

          ! grep -rqa -e hush -e in-address /run/processes /var/lib/deploy]],
      },
      {
        setup = FORGET,
        script = [[
          assert(http.request({ url = "http://@HOST@:8001/302/8002", status = 302 }).headers.location:find("8002"))
          http.request { url = "http://@HOST@:8001/307/8002", method = "POST", body = secret.env "TOKEN" }]],
        fails = "this redirect is not followed",
        check = requests("8001 GET /302/8002 -", "8001 POST /307/8002 -"),
      },
      {
        setup = FORGET,
        script = [[
          for _, path in ipairs { "307/8001", "303/8002", "307/8002" } do
            local url, body = "http://@HOST@:8001/" .. path, secret.env "TOKEN"
            local sent = http.request { url = url, method = "POST", body = body, follow_redirects = true }
            assert(sent.json.got == (path == "307/8001" and secret.reveal(body) or ""))
          end]],
        fails = "a POST is not sent on to another server",
        check = requests(
          "8001 POST /307/8001 -",
          "8001 POST /200 -",
          "8001 POST /303/8002 -",
          "8002 GET /200 -",
          "8001 POST /307/8002 -"
        ),
      },
    },
  },
  {
    name = "a certificate is verified, and bad input sends nothing",
    setup = SERVE,
    script = [[http.request { url = "https://@HOST@:8443/200" }]],
    fails = "certificate",
    check = requests(),
    steps = {
      refused([[body = "x"]], "needs a `method`"),
      refused([[method = "POST", json = "{}"]], "goes in `body`"),
      refused([[method = "GET /other"]], "`method` is a word"),
      refused([[headers = { A = "1\r\nB: 2" }]], "line break"),
      refused([[status = "ok"]], "from 200 to 599"),
      refused([[url = "file:///etc/hostname"]], "starts with http://"),
      {
        script = [[
          http.request { url = "https://@HOST@:8443/200", method = "DELETE", ca_file = "/run/api.crt" }
          http.request { url = "https://@HOST@:8443/200", insecure = true }
          http.request { url = "https://@HOST@:8444/200", insecure = true, client_cert = "/run/api.crt", client_key = "/run/api.key" }
          http.request { url = "http://@HOST@:8001/200", unix_socket = "/run/api.sock" }]],
        second = false,
        check = requests("8443 DELETE /200 -", "8443 GET /200 -", "8444 GET /200 -", "socket GET /200 -"),
      },
    },
  },
  {
    name = "the fact gives a plan the response",
    env = { TOKEN = "hush-hush" },
    setup = SERVE,
    script = [[
      local found = host:get(facts.http.response("http://@HOST@:8001/404", { user = "ci", password = secret.env "TOKEN" }))
      files.put { dest = "/srv/found", content = found.status_code .. found.json.got .. found.headers["x-tag"] }]],
    plan = "will-change",
    hides = "hush-hush",
    check = [[
      test "$(cat /srv/found)" = "404first=1, session=abcdef"
      test "$(sort -u /run/requests)" = "8001 GET /404 Basic Y2k6aHVzaC1odXNo"]],
    steps = {
      { script = [[host:get(facts.http.response "http://@HOST@:8003/")]], plan = false, fails = "the request failed" },
    },
  },
}

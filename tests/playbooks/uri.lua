return {
  own_network = true,
  -- `/STATUS` answers with that status and what it got. `/late/NAME` is ready at the third request, and `/private`
  -- wants a login.
  setup = [[cat >/run/api.py <<'END'
import collections, json
from http.server import BaseHTTPRequestHandler, HTTPServer

asked = collections.Counter()

class Api(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        named = [self.headers.get(name) for name in ("Content-Type", "Authorization", "X-Token", "User-Agent")]
        with open("/run/requests", "a") as log:
            print(self.command, self.path, named if self.path != "/file" else "", body, file=log)
        asked[self.path] += 1
        word = self.path.split("/")[1]
        late, private = 503 if asked[self.path] % 3 else 200, 200 if named[1] else 401
        code = int({"late": late, "private": private, "file": 200}.get(word, word))
        page = json.dumps({"z": body, "a": None, "method": self.command}).encode()
        self.send_response(code)
        for header in [("Location", "/200"), ("WWW-Authenticate", 'Basic realm="api"'), ("Set-Cookie", "id=7; Path=/"),
                       ("Content-Type", "application/json"), ("X-Tag", "one"), ("Content-Length", len(page))]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(page)
    do_GET = do_POST = do_PUT = answer

server = HTTPServer(("127.0.0.1", 8000), Api)
open("/run/requests", "w")
server.serve_forever()
END
python3 /run/api.py >/dev/null 2>&1 &
until [ -e /run/requests ]; do sleep 0.05; done]],
  probe = "cat /run/requests",
  -- Ansible calls each download a change.
  ignore_changed = { "site.yml:8" },
}

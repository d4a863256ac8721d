"""Serves pages and counts their visits. It stands in for your application, and needs only Python and psql."""

import os
import socket
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PAGES = Path("/srv/shop")
os.environ["PGPASSWORD"] = Path("/etc/shop/db-password").read_text()


def query(sql, page=""):
    return subprocess.check_output(["psql", "-XqAt", "-vON_ERROR_STOP=1", f"-vpage={page}"], input=sql, text=True)


def answer(name):
    if name == "health":
        return 200, "ok\n"
    if name == "visits":
        return 200, query("SELECT count(*) FROM visits")
    if name not in os.listdir(PAGES):
        return 404, "There is no such page.\n"
    visit = query("INSERT INTO visits (page) VALUES (:'page') RETURNING id", name)
    return 200, f"{(PAGES / name).read_text()}{socket.gethostname()} served visit {visit}"


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        status, text = answer(self.path[1:] or "index")
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())


ThreadingHTTPServer(("", 8000), Shop).serve_forever()

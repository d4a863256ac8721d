"""Counts visits in PostgreSQL. It stands in for your application, and needs only Python and psql."""

import os
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


def query(sql):
    environment = {**os.environ, "PGPASSWORD": Path("/etc/visits/db-password").read_text()}
    return subprocess.check_output(["psql", "-XqAt", "-c", sql], env=environment)


class Visits(BaseHTTPRequestHandler):
    def do_GET(self):
        body = query("SELECT 'ok'" if self.path == "/health" else "INSERT INTO visits DEFAULT VALUES RETURNING id")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Visits).serve_forever()

"""The HTTP plumbing that the example servers share. It is for trying the guides, not for production."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send_json(self, body, status=200, headers=None):
        self.send_head(status, {"Content-Type": "application/json", **(headers or {})})
        self.wfile.write(json.dumps(body).encode() + b"\n")


def serve(handler):
    """Serves on the loopback address, at the port in the first argument."""
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), handler).serve_forever()

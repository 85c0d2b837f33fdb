"""An API behind a gateway, which responds with who is calling. See docs/guides/public-api.md.

Usage: echo_api.py PORT
"""

from server import Handler, serve


class Echo(Handler):
    def do_GET(self):
        # The gateway sets these headers, and replaces any that the client sent.
        self.send_json({
            "account": self.headers.get("X-Quotaline-Account"),
            "plan": self.headers.get("X-Quotaline-Plan"),
        })

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.do_GET()

    def do_OPTIONS(self):
        # A browser's preflight passes the gateway without a key, so it must cause no work.
        self.send_head(204, {})


if __name__ == "__main__":
    serve(Echo)

"""An API behind a gateway, which shows customers their own usage. See docs/guides/saas-api.md.

Usage: saas_api.py PORT, with QUOTALINE_URL and a provision token in QUOTALINE_TOKEN.
"""

import json
import os
import urllib.request

from echo_api import Echo
from server import serve


def api(method, path):
    request = urllib.request.Request(
        os.environ["QUOTALINE_URL"] + "/api/v1" + path,
        method=method,
        headers={"Authorization": "Bearer " + os.environ["QUOTALINE_TOKEN"]},
    )
    with urllib.request.urlopen(request, timeout=5) as response:
        return json.load(response)


def usage_of(account):
    usage = api("GET", f"/accounts/{account}/usage?by=endpoint")
    quota = next(rule for rule in usage["rules"] if rule["name"] == "monthly")
    return {
        "used": quota["used"],
        "limit": quota["limit"],
        "last_24_hours": {group["name"]: group["cost"] for group in usage.get("groups", []) if group["cost"]},
    }


class App(Echo):
    def do_GET(self):
        # Take the account from the gateway, never from the URL, so that customers see only their own.
        account = self.headers.get("X-Quotaline-Account")
        if account and self.path == "/account/usage":
            self.send_json(usage_of(account))
        elif account and self.path == "/account/portal":
            self.send_json({"url": api("POST", f"/accounts/{account}/portal-links")["url"]})
        else:
            super().do_GET()


if __name__ == "__main__":
    serve(App)

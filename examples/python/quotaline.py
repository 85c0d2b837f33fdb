"""A client for Quotaline's checks. Needs QUOTALINE_URL and QUOTALINE_TOKEN."""

import json
import os
import time
import urllib.error
import urllib.request


class Refused(Exception):
    """Any response other than a 200. Pass its status and retry_after on to your caller."""

    def __init__(self, response):
        self.answer = json.load(response)
        self.status = response.code
        self.retry_after = response.headers.get("Retry-After")
        super().__init__(f"{self.answer['reason']}: {self.answer['detail']}")


def _post(path, body):
    request = urllib.request.Request(
        os.environ["QUOTALINE_URL"] + path,
        data=json.dumps(body).encode(),
        headers={"Authorization": "Bearer " + os.environ["QUOTALINE_TOKEN"]},
    )
    try:
        with urllib.request.urlopen(request, timeout=5) as response:
            return json.load(response)
    except urllib.error.HTTPError as response:
        raise Refused(response) from None


def check(**fields):
    """Returns the answer once the request may proceed, or raises Refused."""
    answer = _post("/check", fields)
    time.sleep(answer.get("delay_ms", 0) / 1000)
    return answer


def settle(answer, **final):
    return _post("/check/settle", {"reservation": answer["reservation"], **final})

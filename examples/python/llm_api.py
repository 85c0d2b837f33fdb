"""A streaming API for a pretend language model. See docs/guides/llm-api.md.

Usage: llm_api.py PORT, with QUOTALINE_URL and a check token in QUOTALINE_TOKEN.
"""

import contextlib
import itertools
import json
import time

from quotaline import Refused, check, settle
from server import Handler, serve


def complete(key, model, input_tokens, max_tokens, generate):
    answer = check(key=key, labels={"model": model}, reserve=True, ttl_ms=300_000,
                   units={"input_tokens": input_tokens, "output_tokens": max_tokens})
    output_tokens = 0
    try:
        for token in generate():
            output_tokens += 1
            yield token
    finally:  # This also runs when the model fails or the client disconnects.
        settle(answer, units={"output_tokens": output_tokens})


def run_model(max_tokens):
    """Stands in for a real model. Each word is a token."""
    for word in "This answer comes from a pretend model, word by word.".split()[:max_tokens]:
        time.sleep(0.05)
        yield word + " "


class Completions(Handler):
    def do_POST(self):
        try:
            request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            model, prompt, max_tokens = request["model"], str(request["prompt"]), int(request["max_tokens"])
        except (ValueError, KeyError, TypeError):
            return self.send_json({"detail": "send JSON with model, prompt and max_tokens"}, 400)

        key = self.headers.get("X-API-Key", "")
        tokens = complete(key, model, len(prompt.split()), max_tokens, lambda: run_model(max_tokens))
        with contextlib.closing(tokens):
            try:
                first = next(tokens, "")  # This runs the check, while the status can still be chosen.
            except Refused as refusal:
                return self.send_refusal(refusal)
            self.send_head(200, {"Content-Type": "text/plain"})
            for token in itertools.chain([first], tokens, ["\n"]):
                self.wfile.write(token.encode())

    def send_refusal(self, refusal):
        body = {name: refusal.answer[name] for name in ("reason", "rule", "label") if name in refusal.answer}
        self.send_json(body, refusal.status, refusal.retry_after and {"Retry-After": refusal.retry_after})


if __name__ == "__main__":
    serve(Completions)

"""Stands in for an identity provider. It signs a JWT for anyone who asks, so never expose it.

Usage: issuer.py PORT. It needs the openssl command, because Python's own library cannot sign with RSA.
GET /token?sub=ann&org_id=org_42&aud=my-api returns a token that has those claims and lasts a day.
"""

import base64
import hashlib
import json
import subprocess
import tempfile
import time
import urllib.parse

from server import Handler, serve


def openssl(*arguments, stdin=None):
    return subprocess.run(["openssl", *arguments], input=stdin, capture_output=True, check=True).stdout


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


PRIVATE_KEY = openssl("genrsa", "2048")
MODULUS = bytes.fromhex(openssl("rsa", "-noout", "-modulus", stdin=PRIVATE_KEY).decode().partition("=")[2])
KEY_ID = hashlib.sha256(MODULUS).hexdigest()[:16]
PUBLIC_KEY = {"kty": "RSA", "alg": "RS256", "use": "sig", "kid": KEY_ID, "n": base64url(MODULUS), "e": "AQAB"}


def sign(claims):
    header = {"alg": "RS256", "typ": "JWT", "kid": KEY_ID}
    content = ".".join(base64url(json.dumps(part).encode()) for part in (header, claims))
    with tempfile.NamedTemporaryFile(buffering=0) as key_file:
        key_file.write(PRIVATE_KEY)
        signature = openssl("dgst", "-sha256", "-sign", key_file.name, stdin=content.encode())
    return content + "." + base64url(signature)


class Issuer(Handler):
    def do_GET(self):
        issuer = f"http://127.0.0.1:{self.server.server_port}"
        url = urllib.parse.urlsplit(self.path)
        if url.path == "/.well-known/openid-configuration":
            self.send_json({"issuer": issuer, "jwks_uri": issuer + "/jwks.json"})
        elif url.path == "/jwks.json":
            self.send_json({"keys": [PUBLIC_KEY]})
        elif url.path == "/token":
            claims = dict(urllib.parse.parse_qsl(url.query), iss=issuer, exp=int(time.time()) + 24 * 60 * 60)
            self.send_json({"access_token": sign(claims)})
        else:
            self.send_error(404)


if __name__ == "__main__":
    serve(Issuer)

"""A small OpenID Connect provider on loopback. It signs in whoever types a name."""

import json
import secrets
import threading
import time
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

CLIENT_ID, CLIENT_SECRET = "apportion", "shared-with-the-provider"
_FORM = '<form method="post"><label>Name <input name="name"></label><button>Sign in</button></form>'


class _Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer, path = self.server.issuer, urlsplit(self.path).path
        if path == "/.well-known/openid-configuration":
            self._answer(
                {
                    "issuer": issuer,
                    "authorization_endpoint": f"{issuer}/authorize",
                    "token_endpoint": f"{issuer}/token",
                    "jwks_uri": f"{issuer}/keys",
                    "id_token_signing_alg_values_supported": ["RS256"],
                }
            )
        elif path == "/keys":
            self._answer(KeySet([self.server.key]).as_dict(private=False))
        else:
            self._send(200, {"Content-Type": "text/html"}, _FORM)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/token":
            self._give_token(form["code"])
            return
        asked, code = dict(parse_qsl(urlsplit(self.path).query)), secrets.token_hex()
        self.server.grants[code] = {"sub": form["name"], "nonce": asked["nonce"]}
        back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
        self._send(302, {"Location": back})

    def _give_token(self, code):
        client = b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {client}":
            self._send(401, {})
            return
        now, key = int(time.time()), self.server.key
        claims = {"iss": self.server.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 600}
        # One address for all, so that only the subject can tell visitors apart.
        claims |= {"email": "team@example.com"} | self.server.grants.pop(code)
        token = jwt.encode({"alg": "RS256", "kid": key.kid}, claims, key)
        self._answer({"access_token": code, "token_type": "Bearer", "id_token": token})

    def _answer(self, content):
        self._send(200, {"Content-Type": "application/json"}, json.dumps(content))

    def _send(self, status, headers, body=""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


@contextmanager
def openid_provider():
    """Yields the provider's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Provider) as server:
        server.issuer, server.grants = f"http://127.0.0.1:{server.server_port}", {}
        server.key = RSAKey.generate_key(2048, auto_kid=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.issuer
        finally:
            server.shutdown()

"""A real OpenID Connect provider on loopback, and a person who signs in at it."""

from contextlib import contextmanager
from unittest.mock import patch
from urllib.parse import parse_qsl, urlencode, urlsplit

import requests
from oidc_provider_mock import run_server_in_thread


class Provider:
    def __init__(self, port):
        self.url = f"http://localhost:{port}"

    def knows(self, subject, **claims):
        requests.put(f"{self.url}/users/{subject}", json=claims, timeout=30).raise_for_status()

    def answer(self, address, form, **changed):
        """Posts the provider's sign-in form, and returns the query that it sends back."""
        page, _, query = address.partition("?")
        query = urlencode(dict(parse_qsl(query)) | changed)
        reply = requests.post(f"{page}?{query}", form, allow_redirects=False, timeout=30)
        return dict(parse_qsl(urlsplit(reply.headers["Location"]).query))


@contextmanager
def running():
    with (
        patch.dict("os.environ", AUTHLIB_INSECURE_TRANSPORT="1"),
        run_server_in_thread(require_nonce=True) as server,
    ):
        yield Provider(server.server_port)

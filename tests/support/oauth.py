"""The official client's OAuth support, with the person's answer given by plain requests."""

import html
import re
from urllib.parse import parse_qsl, urlsplit

import httpx2
from django.test import Client
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from tests.support import build
from tests.support.mcp import connect


class Storage:
    tokens = client_info = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client_info

    async def set_client_info(self, client_info):
        self.client_info = client_info


class SignInAsked(Exception):
    pass


class Window:
    """One window of a client. Without a person to answer, it fails when it has to sign in."""

    def __init__(self, server, person=None, *, allows=True, limits=()):
        self._server = server
        self._allows = allows
        self._limits = dict(limits)
        self._cookies = None
        if person:
            web = Client()
            build.sign_in(web, person)
            self._cookies = {name: cookie.value for name, cookie in web.cookies.items()}
        self.storage = Storage()
        metadata = OAuthClientMetadata(
            client_name="Editor",
            redirect_uris=["http://127.0.0.1/callback"],
            token_endpoint_auth_method="none",
        )
        self.auth = OAuthClientProvider(
            f"{server.url}/mcp", metadata, self.storage, self._answer, self._result
        )

    def another(self):
        """A window that has read this one's tokens as they are now."""
        other = Window(self._server)
        other.storage.tokens = self.storage.tokens
        other.storage.client_info = self.storage.client_info
        other.auth.context.oauth_metadata = self.auth.context.oauth_metadata
        return other

    def connect(self):
        return connect(self._server, None, auth=self.auth)

    def load(self, agent):
        with self.connect() as client:
            return client.load(agent)

    def expire(self):
        """Makes it refresh before its next call."""
        self.auth.context.token_expiry_time = 1

    def sign_out(self):
        form = {
            "client_id": self.storage.client_info.client_id,
            "token": self.storage.tokens.refresh_token,
        }
        httpx2.post(f"{self._server.url}/oauth/revoke/", data=form).raise_for_status()

    async def _answer(self, url):
        if self._cookies is None:
            raise SignInAsked
        async with httpx2.AsyncClient(cookies=self._cookies, timeout=60) as browser:
            page = await browser.get(url)
            fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text)
            form = {name: html.unescape(value) for name, value in fields}
            reply = await browser.post(
                url, data=form | self._limits | {"allow": "1" if self._allows else ""}
            )
        self.answer = dict(parse_qsl(urlsplit(reply.headers["Location"]).query))

    async def _result(self):
        return AuthorizationCodeResult(**{"code": ""} | self.answer)

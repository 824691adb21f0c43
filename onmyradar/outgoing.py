"""How a command or a hook reaches its server. A hook imports this, so it must stay quick to import."""

from http.client import HTTPResponse
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


def post(url: str, token: str, body: bytes, headers: dict[str, str], *, seconds: float | None) -> HTTPResponse:
    """The token follows no redirect, and does not go through `http_proxy` to a server on this machine."""
    request = Request(url, body, {"Content-Type": "application/json", "User-Agent": "onmyradar", **headers})
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    proxies = ProxyHandler({} if urlsplit(url).hostname in _THIS_MACHINE else None)
    return build_opener(proxies).open(request, timeout=seconds)

"""The one client of our own server, for the commands, the hook and the stdio bridge.

The last two import it, so it must stay quick to import.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import OpenerDirector, ProxyHandler, Request, build_opener

from onmyradar.cli.credential import Credential, token_variable
from onmyradar.core.addresses import THIS_MACHINE
from onmyradar.core.refusals import Invalid, NotFound, Refusal

_SECONDS = 75  # This is longer than the server lets a write queue.
_GREETING_SECONDS = 10
_UNREADABLE = (OSError, HTTPException, ValueError, LookupError, TypeError)
_PROTOCOL = "2026-07-28"
_META = "io.modelcontextprotocol/"


class TokenRefused(Refusal):
    """The server does not know the token, or its user is deactivated."""


class TokenExpired(TokenRefused):
    pass


class Answer(NamedTuple):
    body: dict[str, Any]  # It is empty for a notification.
    headers: Mapping[str, str]


def call(
    credential: Credential, route: str, payload: dict[str, Any], *, seconds: float = _SECONDS
) -> dict[str, Any]:
    """Post to `/api/ROUTE/`."""
    return _post(credential, f"/api/{route}/", payload, {}, seconds).body


def send_mcp(credential: Credential, message: dict[str, Any], headers: dict[str, str]) -> Answer:
    """Post one JSON-RPC message. Our server is stateless, and answers each on its own."""
    headers = headers | {"Accept": "application/json, text/event-stream"}
    params = message.get("params")
    meta = params.get("_meta") if isinstance(params, dict) else None
    if isinstance(params, dict) and isinstance(meta, dict) and f"{_META}protocolVersion" in meta:
        # The newer protocol repeats these in headers. A value that no header can hold is left out,
        # and the server then says what is wrong.
        repeated = {
            "MCP-Protocol-Version": meta[f"{_META}protocolVersion"],
            "Mcp-Method": message.get("method"),
            "Mcp-Name": params.get("name", params.get("uri")),
        }
        headers |= {name: value for name, value in repeated.items() if _fits_a_header(value)}
    return _post(credential, "/mcp", message, headers, _SECONDS)


def call_tool(
    credential: Credential, client_name: str, tool: str, arguments: dict[str, Any]
) -> str:
    meta = {
        f"{_META}protocolVersion": _PROTOCOL,
        f"{_META}clientCapabilities": {},
        f"{_META}clientInfo": {"name": client_name, "version": ""},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    result = send_mcp(credential, message, {}).body.get("result")
    if not result:
        raise _not_ours(credential.url)
    reply = "".join(part["text"] for part in result["content"])
    if result.get("isError"):
        raise Refusal(reply)
    return reply


def require_usable(credential: Credential) -> None:
    if not credential.url:
        raise Invalid(
            "ONMYRADAR_TOKEN is set, but ONMYRADAR_URL is not. Set it to the server's address."
        )
    if not _fits_a_header(credential.token):
        raise Invalid("The token holds characters that no token has. Copy it again.")


def whoami(credential: Credential) -> dict[str, Any]:
    """Return the token's `username` and the server's `version`."""
    return call(credential, "whoami", {}, seconds=_GREETING_SECONDS)


def revoke(credential: Credential) -> None:
    with suppress(TokenRefused):
        call(credential, "logout", {}, seconds=_GREETING_SECONDS)


def _post(
    credential: Credential, path: str, payload: object, headers: dict[str, str], seconds: float
) -> Answer:
    require_usable(credential)
    url = credential.url
    headers = headers | {"Content-Type": "application/json", "User-Agent": "onmyradar"}
    request = Request(url + path, json.dumps(payload).encode(), headers)
    request.add_unredirected_header("Authorization", f"Bearer {credential.token}")
    try:
        with _opener(url).open(request, timeout=seconds) as response:
            return Answer(dict(json.loads(response.read() or "{}")), response.headers)
    except HTTPError as error:
        return _read_http_error(credential, error)
    except URLError as error:
        raise Refusal(
            f"The server at {url} cannot be reached ({error.reason}). Is it running?"
        ) from error
    except (OSError, HTTPException) as error:
        advice = "If you were saving something, check whether it arrived before you retry."
        raise Refusal(f"The server at {url} stopped answering. {advice}") from error
    except (ValueError, TypeError) as error:
        raise _not_ours(url) from error


@cache
def _opener(url: str) -> OpenerDirector:
    """Return an opener that keeps the token out of `http_proxy` if the server is local."""
    if urlsplit(url).hostname in THIS_MACHINE:
        return build_opener(ProxyHandler({}))
    return build_opener()


def _read_http_error(credential: Credential, error: HTTPError) -> Answer:
    """Raise the refusal that a status stands for.

    An error of JSON-RPC is an answer, and is returned.
    """
    url = credential.url
    with error, suppress(*_UNREADABLE):
        body = json.load(error)
        if "jsonrpc" in body and error.code == 401:
            raise TokenExpired(body["error"]["message"])
        if "jsonrpc" in body:
            return Answer(body, {})
        if "has_expired" in body:
            raise TokenExpired(body["error"])
        if error.code == 401:
            raise _token_refused(credential)
        message = body.get("error_description") or body["error"]
        if error.code == 404:
            raise NotFound(message)
        raise Refusal(message)
    why = {
        413: "refused the request as too large",
        500: "failed. Its log says why",
        502: "cannot be reached behind its proxy",
        503: "is not able to answer just now. Try again shortly",
    }.get(error.code, "did not answer as On My Radar does. Check the address")
    raise Refusal(f"The server at {url} {why} (HTTP {error.code}).") from error


def _token_refused(credential: Credential) -> TokenRefused:
    if credential.token and credential.token == token_variable():
        # Signing in would not help, since the variable wins.
        return TokenRefused(
            "The server refused ONMYRADAR_TOKEN. Make a new token on its Connect page."
        )
    return TokenRefused("The token was refused. Run: onmyradar login")


def _not_ours(url: str) -> Refusal:
    return Refusal(f"{url} did not answer as On My Radar does. Check the address.")


def _fits_a_header(value: object) -> bool:
    return isinstance(value, str) and value.isascii() and value.isprintable()

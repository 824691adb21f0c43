"""Calls the tools of another machine's server.

It posts the JSON-RPC itself, which our stateless server allows: importing the SDK's client would take most of the
three seconds that a hook has.
"""

import json
import threading
from concurrent.futures import Future
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError

from onmyradar import outgoing
from onmyradar.core.refusals import Refusal
from onmyradar.mcp.tool import Reply, UnknownTool

_PROTOCOL = "2025-11-25"
_SECONDS = 75  # Longer than the server lets a write queue.
_SESSION_HEADER = "Mcp-Session-Id"
_INVALID_PARAMS = -32602


class Remote:
    def __init__(self, url: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise Refusal("ONMYRADAR_TOKEN holds characters that no token has. Copy it again.")
        self._url = url
        self._token = token
        self._session = ""  # Carries the client's name.

    def greet(self, client_info: dict[str, Any], *, seconds: float = _SECONDS) -> None:
        if not self._session:
            params = {"protocolVersion": _PROTOCOL, "capabilities": {}, "clientInfo": client_info}
            _, self._session = self._send("initialize", params, seconds)

    def definitions(self) -> list[dict[str, Any]]:
        return self._send("tools/list", {}, _SECONDS)[0]["tools"]

    def call(self, tool: str, arguments: dict[str, Any], *, seconds: float = _SECONDS) -> str:
        result, _ = self._send("tools/call", {"name": tool, "arguments": arguments}, seconds)
        reply = "".join(part.get("text", "") for part in result.get("content", []))
        if result.get("isError"):
            raise Refusal(reply)
        return Reply(reply, result.get("_meta") or {})

    def _send(self, method: str, params: dict[str, Any], seconds: float) -> tuple[dict[str, Any], str]:
        outcome: Future[tuple[dict[str, Any], str]] = Future()

        def post() -> None:
            try:
                outcome.set_result(self._post(method, params, seconds))
            except Exception as error:
                outcome.set_exception(error)

        # In a thread, since a socket's timeout bounds neither a name lookup nor a reply that trickles.
        threading.Thread(target=post, daemon=True).start()
        try:
            return outcome.result(seconds)
        except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
            raise Refusal(f"The server at {self._url} {_explain(error, method)}") from error

    def _post(self, method: str, params: dict[str, Any], seconds: float) -> tuple[dict[str, Any], str]:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": _PROTOCOL}
        if self._session:
            headers[_SESSION_HEADER] = self._session
        try:
            with outgoing.post(f"{self._url}/mcp", self._token, body, headers, seconds=seconds) as response:
                reply = json.load(response)
        except HTTPError as error:
            with error, suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
                if error.code == 401:  # It gives a reason if the token has expired.
                    raise Refusal(json.load(error)["error"]["message"]) from error
            raise
        if method == "tools/call" and "error" in reply and reply["error"]["code"] == _INVALID_PARAMS:
            raise UnknownTool(reply["error"]["message"])
        return reply["result"], response.headers.get(_SESSION_HEADER, "")


def _explain(error: Exception, method: str) -> str:
    if isinstance(error, HTTPError):
        return {
            401: "refused ONMYRADAR_TOKEN or your sign-in. Make a token on its Connect page, or run: onmyradar login",
            413: "refused the request as too large. Send less.",
            502: "cannot be reached behind its proxy. Check that it is running.",
            503: "is not able to answer just now. Try again shortly.",
        }.get(error.code, f"did not answer as On My Radar does (HTTP {error.code}). Check the address.")
    if not isinstance(error, OSError | HTTPException):
        return "did not answer as On My Radar does. Check the address."
    if method == "tools/call" and not isinstance(error, URLError):
        return "stopped answering. Check whether your change was saved before you retry."
    cause = error.reason if isinstance(error, URLError) else error
    return f"cannot be reached ({str(cause) or 'timed out'}). Check that it is running at that address."

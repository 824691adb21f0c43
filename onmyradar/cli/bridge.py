"""`onmyradar mcp` for someone who is signed in: a pipe between standard input and the server.

Clients send their first request without a server that is still starting, so this imports neither
Django nor the MCP SDK.
"""

import json
import sys
import threading
from typing import Any

from onmyradar.cli import server
from onmyradar.cli.credential import Credential
from onmyradar.core.refusals import Refusal

_SESSION_HEADER = "Mcp-Session-Id"
_PARSE_ERROR = -32700
_INTERNAL_ERROR = -32603


class Bridge:
    def __init__(self, credential: Credential) -> None:
        self._credential = credential
        # Later calls repeat in their headers what `initialize` agreed.
        self._headers: dict[str, str] = {}
        self._printing = threading.Lock()

    def run(self) -> None:
        for line in sys.stdin.buffer:
            if line.strip():
                self._handle_line(line)

    def _handle_line(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            self._print(_error_reply(None, _PARSE_ERROR, "Each line must be one JSON-RPC message."))
        elif message.get("method") == "initialize":
            self._forward(message)
        elif "id" in message and "method" in message:
            # Each call gets a thread, so that a slow one holds up no other. Notifications are
            # dropped, because the server keeps no state for them to change.
            threading.Thread(target=self._forward, args=[message]).start()

    def _forward(self, message: dict[str, Any]) -> None:
        try:
            answer = server.send_mcp(self._credential, message, self._headers)
        except Refusal as refusal:
            self._print(_refusal_reply(message, refusal))
            return
        if message["method"] == "initialize" and "result" in answer.body:
            self._headers = {
                "MCP-Protocol-Version": answer.body["result"]["protocolVersion"],
                _SESSION_HEADER: answer.headers.get(_SESSION_HEADER, ""),
            }
        self._print(answer.body | {"id": message.get("id")})

    def _print(self, message: dict[str, Any]) -> None:
        with self._printing:
            sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
            sys.stdout.flush()


def _refusal_reply(message: dict[str, Any], refusal: Refusal) -> dict[str, Any]:
    """Return the reply to a refused request. A tool's is a result, so that the model reads why."""
    if message["method"] != "tools/call":
        return _error_reply(message.get("id"), _INTERNAL_ERROR, str(refusal))
    content = [{"type": "text", "text": str(refusal)}]
    result = {"content": content, "isError": True, "resultType": "complete"}
    return {"jsonrpc": "2.0", "id": message["id"], "result": result}


def _error_reply(request_id: object, code: int, text: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}

"""One JSON-RPC client for any MCP server.

It sends a request, parses the reply, and checks only that it is no error.
"""

import json
import os
import select
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import count
from typing import Any

PROTOCOL = "2025-06-18"


class Client:
    def __init__(self, exchange: Callable[[bytes, bool], bytes]) -> None:
        """`exchange` takes a message, and whether a reply will come."""
        self._exchange = exchange
        self._ids = count(1)
        about = {"name": "benchmark", "version": "1"}
        self._request("initialize", protocolVersion=PROTOCOL, capabilities={}, clientInfo=about)
        exchange(
            json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}).encode(), False
        )

    def call(self, tool: str, **arguments: Any) -> str:
        result = self._request("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def _request(self, method: str, **params: Any) -> Any:
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        return json.loads(self._exchange(json.dumps(message).encode(), True))["result"]


def over_http(port: int, token: str) -> Client:
    connection = HTTPConnection("127.0.0.1", port)
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": PROTOCOL,
    }

    def exchange(message: bytes, _: bool) -> bytes:
        # The server closes an idle one.
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()
        connection.request("POST", "/mcp", message, headers)
        response = connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            headers["Mcp-Session-Id"] = session
        return response.read()

    return Client(exchange)


@contextmanager
def peer(program: str) -> Iterator[Client]:
    """@modelcontextprotocol/server-memory, empty, over stdio."""
    with tempfile.TemporaryDirectory() as folder:
        env = {"MEMORY_FILE_PATH": f"{folder}/peer.jsonl", "PATH": os.environ["PATH"]}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([program], env=env, bufsize=2**16, **pipes) as process:

            def exchange(message: bytes, is_answered: bool) -> bytes:
                process.stdin.write(message + b"\n")
                process.stdin.flush()
                return process.stdout.readline() if is_answered else b""

            try:
                yield Client(exchange)
            finally:
                process.terminate()

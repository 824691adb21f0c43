"""A real server on the temporary installation, and the official client."""

import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
from django.db import connection
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

PORT = 8471
URL = f"http://127.0.0.1:{PORT}"


async def text_of(client: Client, tool: str, **arguments: Any) -> str:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.content[0].text


@asynccontextmanager
async def connected(token: str, **options: Any) -> AsyncIterator[Client]:
    async with (
        httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"}, timeout=60, **options
        ) as http,
        Client(streamable_http_client(f"{URL}/mcp", http_client=http)) as client,
    ):
        yield client


@contextmanager
def server(*, semantic: bool = False, workers: int = 1, port: int = PORT) -> Iterator[int]:
    """Yields its process id."""
    env = os.environ | {"ONMYRADAR_SEMANTIC": "on" if semantic else "off"}
    if connection.vendor == "postgresql":
        env["DATABASE_URL"] = (
            urlsplit(env["DATABASE_URL"])._replace(path=connection.settings_dict["NAME"]).geturl()
        )
    options = ["--port", str(port), "--workers", str(workers)]
    with running([sys.executable, "-m", "onmyradar", "serve", *options], env, port) as pid:
        yield pid


@contextmanager
def running(command: list[str], env: dict[str, str], port: int) -> Iterator[int]:
    """Start a server, wait until it answers, and yield its process id."""
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(httpx2.TransportError):
                    httpx2.get(f"http://127.0.0.1:{port}/healthz")
                    break
                time.sleep(0.2)
            yield process.pid
        finally:
            process.terminate()

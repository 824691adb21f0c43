"""Calls a tool on another machine's server, with the official client."""

import asyncio
from importlib.metadata import version

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from onmyradar.core.refusals import Refusal

_SECONDS = 30


def call(url: str, token: str, client_name: str, tool: str, arguments: dict[str, object]) -> str:
    statuses: list[int] = []

    async def note_status(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    async def attempt() -> types.CallToolResult:
        headers, hooks = {"Authorization": f"Bearer {token}"}, {"response": [note_status]}
        async with httpx2.AsyncClient(headers=headers, timeout=_SECONDS, event_hooks=hooks) as http:
            info = types.Implementation(name=client_name, version=version("onmyradar"))
            async with Client(streamable_http_client(f"{url}/mcp", http_client=http), client_info=info) as client:
                return await client.call_tool(tool, arguments)

    try:
        result = asyncio.run(attempt())
    except Exception as error:  # The client wraps every kind of failure in exception groups.
        raise Refusal(_explain(url, statuses)) from error
    reply = "".join(part.text for part in result.content if isinstance(part, types.TextContent))
    if result.is_error:
        raise Refusal(reply)
    return reply


def _explain(url: str, statuses: list[int]) -> str:
    if not statuses:
        return f"The server at {url} cannot be reached. Check that it is running, and ONMYRADAR_URL."
    if statuses[-1] == 401:
        return f"The server at {url} refused ONMYRADAR_TOKEN. Make a new one on its Connect page."
    return f"The server at {url} did not answer as On My Radar does (HTTP {statuses[-1]}). Check ONMYRADAR_URL."

"""MCP over standard input and output."""

import asyncio
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from onmyradar.core.refusals import Refusal
from onmyradar.mcp import server
from onmyradar.mcp.remote import Remote
from onmyradar.mcp.server import Context


def serve(tools: Server[Any]) -> None:
    async def run() -> None:
        async with stdio_server() as (reader, writer):
            await tools.run(reader, writer, tools.create_initialization_options())

    asyncio.run(run())


def bridge(remote: Remote) -> Server[Any]:
    """Passes every call on to a server, under the name of the client that made it."""

    async def definitions() -> list[types.Tool]:
        try:
            return list(map(types.Tool.model_validate, await asyncio.to_thread(remote.definitions)))
        except Refusal as refusal:
            raise MCPError(types.INTERNAL_ERROR, str(refusal)) from refusal

    async def call(context: Context, name: str, arguments: dict[str, Any]) -> str:
        if info := server.client_info(context):
            await asyncio.to_thread(remote.greet, info)
        return await asyncio.to_thread(remote.call, name, arguments)

    return server.build(definitions, call)

"""Serve MCP over standard input and output."""

import asyncio
from typing import Any

from mcp.server import Server
from mcp.server.stdio import stdio_server


def serve(tools: Server[Any]) -> None:
    async def run() -> None:
        async with stdio_server() as (reader, writer):
            await tools.run(reader, writer, tools.create_initialization_options())

    asyncio.run(run())

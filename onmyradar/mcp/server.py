"""The tools as an MCP server, whatever the transport."""

import logging
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from django.db import DatabaseError
from mcp import types
from mcp.server import Server, ServerRequestContext

from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Refusal
from onmyradar.mcp import database, registry
from onmyradar.mcp.tool import Tool

logger = logging.getLogger(__name__)

Context = ServerRequestContext[Any, Any]


def build(identify: Callable[[Context], Actor]) -> Server[Any]:
    definitions = [_definition(tool) for tool in registry.TOOLS.values()]

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=definitions)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        caller = identify(context)
        try:
            return _reply(await database.run(lambda: registry.call(caller, params.name, params.arguments or {})))
        except Refusal as refusal:
            return _reply(str(refusal), is_error=True)
        except Exception as error:
            logger.exception("The tool %r failed", params.name)
            cause = "The database is not answering" if isinstance(error, DatabaseError) else "The server failed"
            return _reply(f"{cause}. Check whether your change was saved before you retry.", is_error=True)

    return Server(
        "onmyradar",
        title="On My Radar",
        version=version("onmyradar"),
        instructions=registry.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _definition(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only,
        destructive_hint=tool.destructive,
        idempotent_hint=tool.idempotent,
        open_world_hint=False,
    )
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        annotations=hints,
        _meta=tool.meta or None,
    )


def _reply(text: str, *, is_error: bool = False) -> types.CallToolResult:
    # Text only: given structured content too, Claude Code hides the text.
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

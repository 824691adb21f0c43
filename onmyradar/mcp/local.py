"""This installation's tools as an MCP server, whatever the transport."""

import logging
from collections.abc import Callable
from typing import Any

from django.db import DatabaseError, InterfaceError
from mcp import types
from mcp.server import Server

from onmyradar.core import disk
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Refusal
from onmyradar.mcp import database, registry, server
from onmyradar.mcp.server import Context
from onmyradar.mcp.tool import Tool

logger = logging.getLogger(__name__)

_ADVICE = "Check whether your change was saved before you retry."
_DISK_FULL = (
    "The server's disk is full, so nothing can be saved and no session can be opened. "
    "A session that is open can still read. Tell the person."
)


def build(identify: Callable[[Context], Actor]) -> Server[Any]:
    """`identify` runs beside the tool, and so may use the database."""
    listed = [_definition(tool) for tool in registry.TOOLS.values()]

    async def definitions() -> list[types.Tool]:
        return listed

    async def call(context: Context, name: str, arguments: dict[str, Any]) -> str:
        try:
            return await database.run(lambda: registry.call(identify(context), name, arguments))
        except Refusal:
            raise
        except Exception as error:
            if disk.is_full(error):
                logger.error("The tool %r failed, because the disk is full", name)
                raise Refusal(_DISK_FULL) from error
            logger.exception("The tool %r failed", name)
            if isinstance(error, DatabaseError | InterfaceError):
                raise Refusal(f"The database is not answering. {_ADVICE}") from error
            raise Refusal(f"The server failed. {_ADVICE}") from error

    return server.build(definitions, call)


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

"""This module lists every tool, and has the one function that calls any of them."""

from collections.abc import Mapping

from onmyradar.agents.retries import AlreadyDone
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import near_names, quoted
from onmyradar.mcp import agent_tools, brief_tools, memory_tools, squad_tools
from onmyradar.mcp.tool import Tool, UnknownTool

TOOLS = {
    tool.name: tool
    for tool in (*agent_tools.TOOLS, *memory_tools.TOOLS, *brief_tools.TOOLS, *squad_tools.TOOLS)
}


def offered_to(caller: Actor) -> list[Tool]:
    return [tool for tool in TOOLS.values() if tool.is_offered_to(caller)]


def call(caller: Actor, name: str, arguments: Mapping[str, object]) -> str:
    """Check the arguments, run the named tool, and return its reply.

    A retry of a write that has already succeeded gets a reply that says so.
    """
    if name not in TOOLS:
        raise UnknownTool(f"There is no tool {quoted(name)}.{near_names(name, TOOLS)}")
    tool = TOOLS[name]
    try:
        return tool.run(caller, **tool.read(arguments))
    except AlreadyDone as done:
        return str(done)

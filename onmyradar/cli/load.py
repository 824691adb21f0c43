"""Agent-side commands: thin clients of the tools, over HTTP with ONMYRADAR_TOKEN and in process without."""

import os
import re
from collections.abc import Callable
from functools import partial

import click
from django.conf import settings

from onmyradar.cli.base import TOOL_NAME, acting_user, prepare_database, user_option
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import Invalid
from onmyradar.mcp import registry

Call = Callable[[str, dict[str, object]], str]


@click.command()
@click.argument("agent", required=False)
@click.option("--budget", type=int, help="Characters to spend on memory and layers.")
@user_option
def load(agent: str | None, budget: int | None, username: str | None) -> None:
    """Open a load session and print the load. AGENT may be left out when you have only one."""
    call = _tools(username)
    click.echo(call("load_agent", {"agent": agent or _only_agent(call), "budget": budget}))


def _tools(username: str | None) -> Call:
    if token := os.environ.get("ONMYRADAR_TOKEN", "").strip():
        if not settings.PUBLIC_URL:
            raise Invalid("ONMYRADAR_TOKEN is set, but ONMYRADAR_URL is not. Set it to the server's address.")
        from onmyradar.mcp import remote  # The MCP client takes a while to import.

        return partial(remote.call, settings.PUBLIC_URL, token, TOOL_NAME)
    prepare_database()
    return partial(registry.call, Actor(acting_user(username).pk, ActorKind.AGENT, TOOL_NAME))


def _only_agent(call: Call) -> str:
    addresses = re.findall(r"^- (\S+)", call("list_agents", {}), re.MULTILINE)
    if len(addresses) != 1:
        raise Invalid(f"Say which agent to load: {', '.join(addresses)}." if addresses else "You have no agent yet.")
    return addresses[0]

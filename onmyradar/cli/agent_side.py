"""Thin clients of the tools: over HTTP with ONMYRADAR_TOKEN, and in process without.

With a token they never set up Django, so they start quickly and make no data folder.
"""

import os
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import click

from onmyradar import installation
from onmyradar.cli import workspace
from onmyradar.cli.start import EXPECTED_FAILURES, TOOL_NAME, failure_line, set_up_django, user_option
from onmyradar.core import limits
from onmyradar.core.refusals import Invalid
from onmyradar.mcp.remote import Remote
from onmyradar.mcp.tool import AGENTS_KEY, Reply

Call = Callable[[str, dict[str, Any]], str]

_HOOK_GREETING_SECONDS = 2
_SECONDS = 30


@click.command()
@click.argument("agent", required=False)
@click.option("--budget", type=int, help="Characters to spend on memory and layers.")
@user_option
def load(agent: str | None, budget: int | None, username: str | None) -> None:
    """Open a load session and print the load. AGENT defaults to that of .onmyradar.toml, or your only one."""
    arguments = workspace.load_arguments(agent, budget)
    click.echo(_load(_tools(username, TOOL_NAME, _SECONDS), arguments))


@click.command()
@click.argument("agent", required=False)
@user_option
def hook(agent: str | None, username: str | None) -> None:
    """As load, within the 10,000 characters that Claude Code keeps of a SessionStart hook. It never fails."""
    try:
        arguments = workspace.load_arguments(agent, None) | {"max_chars": limits.HOOK_CHARS - len("\n")}
        output = _load(_tools(username, "Claude Code", _HOOK_GREETING_SECONDS), arguments)
    except EXPECTED_FAILURES as error:
        output = f"On My Radar loaded no memory. {failure_line(error)}"[: limits.HOOK_CHARS - len("\n")]
    click.echo(output.encode(errors="replace"))  # Claude Code reads UTF-8, whatever the locale.


@click.command()
@user_option
def mcp(username: str | None) -> None:
    """Serve the tools over standard input and output, for a client that starts its servers itself."""
    from onmyradar.mcp import stdio

    if remote := _remote():
        return stdio.serve(stdio.bridge(remote))
    set_up_django()
    from onmyradar.cli import in_process

    return stdio.serve(in_process.server(username))


COMMANDS = (load, hook, mcp)


def _remote() -> Remote | None:
    token = os.environ.get("ONMYRADAR_TOKEN", "").strip()
    if token and not installation.public_url():
        raise Invalid("ONMYRADAR_TOKEN is set, but ONMYRADAR_URL is not. Set it to the server's address.")
    return Remote(installation.public_url(), token) if token else None


def _tools(username: str | None, tool_name: str, greeting_seconds: float) -> Call:
    if remote := _remote():
        remote.greet({"name": tool_name, "version": version("onmyradar")}, seconds=greeting_seconds)
        return partial(remote.call, seconds=_SECONDS)
    set_up_django()
    from onmyradar.cli import in_process

    return in_process.tools(username, tool_name)


def _load(call: Call, arguments: dict[str, Any]) -> str:
    return call("load_agent", arguments | {"agent": arguments.get("agent") or _only_agent(call)})


def _only_agent(call: Call) -> str:
    addresses = Reply.meta_of(call("list_agents", {})).get(AGENTS_KEY)
    if addresses is None:
        raise Invalid(f"Say which agent to load, here or in {workspace.FILE_NAME}: the server is too old to tell.")
    if not addresses:
        raise Invalid("You have no agent yet.")
    if len(addresses) > 1:
        raise Invalid(f"Say which agent to load, here or in {workspace.FILE_NAME}: {', '.join(addresses)}.")
    return addresses[0]

"""Thin clients of the tools: over HTTP with a token or a sign-in, and in process without.

With a token they never set up Django, so they start quickly and make no data folder.
"""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click

from onmyradar import installation
from onmyradar.cli import credential, server, workspace
from onmyradar.cli.hook import running
from onmyradar.cli.hook.clients import CLIENTS
from onmyradar.cli.start import EXPECTED_FAILURES, TOOL_NAME, failure_line, print_safely, set_up_django, user_option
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
    print_safely(_load(_tools(username, TOOL_NAME, _SECONDS), arguments))


@click.command()
@click.argument("agent", required=False)
@click.option("--client", type=click.Choice(list(CLIENTS)), help="By default, told from the event.")
@user_option
def hook(agent: str | None, client: str | None, username: str | None) -> None:
    """Answer a client's event on standard input. With none, as load, within 10,000 characters. It never fails."""
    running.run(agent, username, client, load_for_hook)


def load_for_hook(agent: str | None, username: str | None, folder: Path, tool_name: str) -> str:
    """The load, or one line that says why not."""
    most_chars = limits.HOOK_CHARS - len("\n")
    try:
        arguments = workspace.nearest(folder).load_arguments(agent, None) | {"max_chars": most_chars}
        return _load(_tools(username, tool_name, _HOOK_GREETING_SECONDS), arguments)
    except EXPECTED_FAILURES as error:
        return f"On My Radar loaded no memory. {failure_line(error)}"[:most_chars]


@click.command()
@user_option
def mcp(username: str | None) -> None:
    """Serve the tools over standard input and output, for a client that starts its servers itself."""
    from onmyradar.mcp import stdio

    if remote := _remote(username):
        return stdio.serve(stdio.bridge(remote))
    set_up_django()
    from onmyradar.cli import in_process

    return stdio.serve(in_process.server(username))


COMMANDS = (load, hook, mcp)


def _remote(username: str | None) -> Remote | None:
    signed_in = credential.current(username)
    if signed_in is None:
        return None
    server.require_address(signed_in)
    return Remote(installation.origin(signed_in.url, "ONMYRADAR_URL"), signed_in.token)


def _tools(username: str | None, tool_name: str, greeting_seconds: float) -> Call:
    if remote := _remote(username):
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

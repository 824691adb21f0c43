"""`onmyradar doctor`: checks what `init` sets up, and says how to mend each fault."""

import shutil
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import click

from onmyradar.cli import credential, server, workspace
from onmyradar.cli.credential import Credential
from onmyradar.cli.hook import running
from onmyradar.cli.setup import clients
from onmyradar.cli.setup.clients import Client
from onmyradar.cli.setup.entries import Entries
from onmyradar.cli.workspace import Workspace
from onmyradar.context import rules
from onmyradar.core.refusals import Invalid, Refusal, quoted
from onmyradar.mcp.remote import Remote

_INIT = "Run: onmyradar init"
_SECONDS = 10


@click.command()
def doctor() -> None:
    """Check the sign-in, this project's agent and each client, and say how to mend what is wrong."""
    signed_in = credential.current()
    project = cache(partial(workspace.nearest, Path.cwd()))  # Reading it may warn, or fail a check.
    passed = [_check("Sign-in", partial(_sign_in, signed_in)), _check("Project", lambda: _workspace(project()))]
    if signed_in and all(passed):
        passed.append(_check("Agent", partial(_agent, signed_in, project())))
    passed += [_check(client.title, partial(_client, client)) for client in clients.found()]
    if not clients.found():
        passed.append(_check("Clients", _no_client))
    if not all(passed):
        raise Invalid(f"{passed.count(False)} of {len(passed)} checks failed.")


def _check(subject: str, check: Callable[[], str]) -> bool:
    try:
        click.echo(f"{click.style('ok', fg='green')}     {subject}: {check()}")
    except (Refusal, OSError) as fault:
        click.echo(f"{click.style('WRONG', fg='red')}  {subject}: {fault}")
        return False
    return True


def _sign_in(signed_in: Credential | None) -> str:
    if signed_in is None:
        if kept := credential.saved():
            raise Invalid(f"You are signed in to {kept.url}, but ONMYRADAR_URL names another server. Unset it.")
        raise Invalid("You are not signed in. Run: onmyradar login")
    account = server.whoami(signed_in)
    return f"{account['username']} at {signed_in.url}, which runs {account['version']}."


def _workspace(project: Workspace) -> str:
    agent = project.for_load.get("agent")
    if not agent:
        raise Invalid(f"No {workspace.FILE_NAME} here or above names an agent. {_INIT}")
    try:
        running.seconds_to_wait()
    except ValueError:
        raise Invalid("ONMYRADAR_HOOK_SECONDS must be a number, such as 1.5.") from None
    off = [event for event, is_on in project.hooks.items() if not is_on]
    switches = f" It switches off the hook for: {', '.join(off)}." if off else ""
    return f"{workspace.FILE_NAME} names {quoted(agent)}.{switches}"


def _agent(signed_in: Credential, project: Workspace) -> str:
    """A real load, since the file's briefs and budget can be refused too."""
    remote = Remote(signed_in.url, signed_in.token)
    try:
        loaded = remote.call("load_agent", project.for_load, seconds=_SECONDS)
    except Refusal as refusal:
        advice = f"Check {workspace.FILE_NAME}, that the agent is shared with you, and that your token reaches it."
        raise Invalid(f"{refusal} {advice}") from None
    if rules.NO_MEMORY in loaded:
        raise Invalid("It loads without its memory. Ask its owner to share that too, on the agent's Sharing tab.")
    return "It loads."


def _no_client() -> str:
    raise Invalid("Found the folder of none. Start yours once, then run: onmyradar init")


def _client(client: Client) -> str:
    ours = Entries(client)
    faults = []
    if not ours.server():
        faults.append(f"{client.server_file} lacks the MCP server.")
    wanted = f" hook --client {client.name}"
    present = {hook.event for hook in ours.hooks() if hook.command.endswith(wanted)}
    if missing := [event for event in client.events if event not in present]:
        faults.append(f"{client.hooks_file} lacks the hook for {', '.join(missing)}.")
    programs = {hook.program for hook in ours.hooks()} | {str(ours.server().get("command", ""))}
    faults += [f"It runs {path}, which is not there." for path in sorted(programs) if path and not shutil.which(path)]
    if faults:
        raise Invalid(" ".join([*faults, _INIT]))
    _require_switched_on(ours)
    return f"The server and hooks are set up. {client.advice}".strip()


def _require_switched_on(ours: Entries) -> None:
    client = ours.client
    if ours.server().get("enabled") is False:
        raise Invalid(f"The MCP server is switched off. Remove its `enabled` from {client.server_file}.")
    if ours.hooks_file.get((), dict).get("disableAllHooks"):
        raise Invalid(f"Hooks are switched off. Remove `disableAllHooks` from {client.hooks_file}.")
    if client.name == "codex" and ours.server_file.get(("features",), dict).get("hooks") is False:
        raise Invalid(f"Hooks are switched off. Remove `hooks = false` from {client.server_file}.")

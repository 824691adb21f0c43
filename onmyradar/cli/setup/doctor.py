"""The command `doctor`, which tries what `init` sets up and says how to mend each fault."""

import shutil
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import click

from onmyradar import clients
from onmyradar.cli import credential, server, workspace
from onmyradar.cli.credential import Credential
from onmyradar.cli.deadlines import seconds_to_wait
from onmyradar.cli.setup.entries import Entries
from onmyradar.cli.workspace import Workspace
from onmyradar.clients import COMMAND_LINE, Client
from onmyradar.context import rules
from onmyradar.core import checkouts
from onmyradar.core.refusals import Invalid, Refusal, quoted

_INIT = "Run: onmyradar init"


@click.command()
def doctor() -> None:
    """Check the sign-in, this project's agent and each client, and say how to mend each fault."""
    signed_in = credential.current()
    project = cache(partial(workspace.nearest, Path.cwd()))  # Reading it may warn, or fail a check.
    passed = [
        _report("Sign-in", partial(_check_sign_in, signed_in)),
        _report("Project", lambda: _check_workspace(project())),
    ]
    if signed_in and all(passed):
        passed.append(_report("Load", partial(_check_load, signed_in, project())))
    if signed_in and all(passed):
        passed.append(_report("Save", partial(_check_save, signed_in, project())))
        passed.append(_report("Hook", partial(_check_hook, signed_in, project())))
    passed += [
        _report(client.title, partial(_check_client, client)) for client in clients.installed()
    ]
    if not clients.installed():
        passed.append(_report("Clients", _no_client))
    if not all(passed):
        raise Invalid(f"{passed.count(False)} of {len(passed)} checks failed.")


def _report(subject: str, check: Callable[[], str]) -> bool:
    try:
        click.echo(f"{click.style('ok', fg='green')}     {subject}: {check()}")
    except (Refusal, OSError) as fault:
        click.echo(f"{click.style('WRONG', fg='red')}  {subject}: {fault}")
        return False
    return True


def _check_sign_in(signed_in: Credential | None) -> str:
    if signed_in is None:
        if saved := credential.saved():
            raise Invalid(
                f"You are signed in to {saved.url}, "
                "but ONMYRADAR_URL names another server. Unset it."
            )
        raise Invalid("You are not signed in. Run: onmyradar login")
    account = server.whoami(signed_in)
    return f"{account['username']} at {signed_in.url}, which runs {account['version']}."


def _check_workspace(project: Workspace) -> str:
    agent = project.for_load.get("agent")
    if not agent:
        raise Invalid(f"No {workspace.FILE_NAME} here or above names an agent. {_INIT}")
    off = [event for event, is_on in project.hooks.items() if not is_on]
    finding = f"{workspace.FILE_NAME} names {quoted(agent)}."
    if off:
        finding += f" It switches off the hook for: {', '.join(off)}."
    return finding


def _check_load(signed_in: Credential, project: Workspace) -> str:
    """Try a real load, since the file's briefs and budget can be refused too."""
    agent = _workspace_agent(project)
    try:
        found = server.call(signed_in, "agent/find", {"name": agent, "remote": project.remote()})
        arguments = project.for_load | {"agent": agent}
        loaded = server.call_tool(signed_in, COMMAND_LINE, "load_agent", arguments)
    except Refusal as refusal:
        advice = (
            f"Check {workspace.FILE_NAME}, that the agent is shared with you, "
            "and that your token reaches it."
        )
        raise Invalid(f"{refusal} {advice}") from None
    if found["why_not_followed"] and not project.allowed_agent(project.for_load["agent"]):
        raise Invalid(
            f"{found['address']} is not switched on for this project, "
            f"so hooks give nothing. {_INIT}"
        )
    if rules.NO_MEMORY in loaded:
        raise Invalid(
            "It loads without its memory. Ask its owner to share that too, "
            "on the agent's Sharing tab."
        )
    return f"{found['address']} loads, with its memory."


def _check_save(signed_in: Credential, project: Workspace) -> str:
    """Ask the server whether a save would work, so that no test memory is left behind."""
    if why := server.call(signed_in, "agent/find", {"name": _workspace_agent(project)})[
        "why_no_save"
    ]:
        raise Invalid(f"Nothing can be saved. The server says: {why}")
    return "You may save memories to it."


def _check_hook(signed_in: Credential, project: Workspace) -> str:
    allowed = seconds_to_wait()
    # With no time left, the server looks for notes as usual, but counts none as given.
    event = {
        "kind": "prompt",
        "agent": _workspace_agent(project),
        "prompt": "How do we run the tests?",
        "seconds": 0,
    }
    server.call(signed_in, "hook", event)  # The first search after a start also loads the model.
    began = time.monotonic()
    server.call(signed_in, "hook", event)
    taken = time.monotonic() - began
    timing = f"The server answers a prompt in {taken:.2f} s, and a hook waits {allowed:g} s."
    if taken > allowed:
        raise Invalid(f"{timing} Set ONMYRADAR_HOOK_SECONDS to more.")
    return timing


def _workspace_agent(project: Workspace) -> str:
    name = project.for_load["agent"]
    return project.allowed_agent(name) or name


def _no_client() -> str:
    raise Invalid("Found the folder of none. Start yours once, then run: onmyradar init")


def _check_client(client: Client) -> str:
    ours = Entries(client)
    faults = []
    if not ours.server():
        faults.append(f"{client.server_file} lacks the MCP server.")
    present = {hook.event for hook in ours.hooks()}
    if missing := [event for event in client.events if event not in present]:
        faults.append(f"{client.hooks_file} lacks the hook for {', '.join(missing)}.")
    programs = {hook.program for hook in ours.hooks()} | {str(ours.server().get("command", ""))}
    for path in sorted(programs):
        if path and not shutil.which(path):
            faults.append(f"It runs {path}, which is not there.")
    if faults:
        raise Invalid(" ".join([*faults, _INIT]))
    _require_switched_on(ours)
    _require_up_to_date(ours)
    return f"The server and hooks are set up. {client.advice}".strip()


def _require_switched_on(ours: Entries) -> None:
    client = ours.client
    if ours.server().get("enabled") is False:
        raise Invalid(
            f"The MCP server is switched off. Remove its `enabled` from {client.server_file}."
        )
    if ours.hooks_file.get((), dict).get("disableAllHooks"):
        raise Invalid(f"Hooks are switched off. Remove `disableAllHooks` from {client.hooks_file}.")
    if ours.server_file.get(("features",), dict).get("hooks") is False:
        raise Invalid(f"Hooks are switched off. Remove `hooks = false` from {client.server_file}.")


def _require_up_to_date(ours: Entries) -> None:
    """Refuse a set-up in which `init` would change anything."""
    checkout = checkouts.around(Path.cwd())
    program = ours.server().get("command") or "onmyradar"
    ours.add(program, checkout.main_root if checkout else Path.cwd())
    if outdated := [str(file.path) for file in ours.changed_files()]:
        raise Invalid(
            f"The set-up in {' and '.join(outdated)} is incomplete, "
            f"or of an earlier release. {_INIT}"
        )

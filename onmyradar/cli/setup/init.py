"""The command `init`, which gives a repository an agent and sets up the clients to load it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import click

from onmyradar import clients
from onmyradar.cli import allowed_agents, credential, server, sign_in, workspace
from onmyradar.cli.credential import Credential
from onmyradar.cli.data import uploader
from onmyradar.cli.setup import entries, settings_file
from onmyradar.cli.setup.agent_choice import Choice, Chooser
from onmyradar.cli.setup.entries import Entries
from onmyradar.cli.setup.project import Project
from onmyradar.clients import Client
from onmyradar.core.refusals import Invalid, Refusal, quoted
from onmyradar.transfer.finding import from_disk
from onmyradar.transfer.layouts import Sort

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@dataclass(frozen=True)
class _Consent:
    yes: bool
    dry_run: bool

    @property
    def asks(self) -> bool:
        return not (self.yes or self.dry_run)

    def confirm(self, question: str) -> bool:
        if self.asks:
            return click.confirm(question, default=True)
        return not self.dry_run


@click.command()
@click.argument("url", required=False)
@click.option(
    "--agent",
    metavar="NAME",
    help=f"Defaults to that of {workspace.FILE_NAME}, or the repository's name.",
)
@click.option("--yes", "-y", is_flag=True, help="Agree to every change without being asked.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option(
    "--undo",
    is_flag=True,
    help="Remove the server, its permission and the hooks from every client.",
)
def init(url: str | None, agent: str | None, yes: bool, dry_run: bool, undo: bool) -> None:
    """Give this repository an agent, and set up each coding client on this machine to use it."""
    consent = _Consent(yes, dry_run)
    if undo and (url or agent):
        raise click.UsageError("--undo takes no URL and no --agent.")
    if undo:
        _edit_all(list(clients.BY_NAME.values()), Entries.remove, consent)
        click.echo(
            f"Each {workspace.FILE_NAME} stays, and so does your sign-in. To end that: "
            "onmyradar logout"
        )
    else:
        program = entries.running_program()
        project = Project()
        import_link = _set_up_project(project, url, agent, consent)
        try:
            _set_up_clients(program, project, consent)
        finally:
            if import_link:  # It comes last, or the clients' diffs would push it off the screen.
                click.echo(f"Confirm the import at {import_link}")
    if dry_run:
        click.echo("This was a dry run: nothing was changed.")


def _set_up_project(project: Project, url: str | None, agent: str | None, consent: _Consent) -> str:
    """Give the project its agent. Return the link that confirms an uploaded import, or ""."""
    signed_in = credential.current() if consent.dry_run else sign_in.ensure(url)
    if signed_in is None or (consent.dry_run and url and url.rstrip("/") != signed_in.url):
        name = agent or project.agent or project.name()
        click.echo(f"Would sign in, and use the agent {quoted(name)}, as {project.file} would say.")
        return ""
    if signed_in != credential.saved():
        click.echo(
            "You are signed in by ONMYRADAR_TOKEN, which a client may lack. Unset it and run: "
            "onmyradar login"
        )
    chooser = Chooser(signed_in, project, asks=consent.asks, is_dry_run=consent.dry_run)
    before = chooser.find(project.agent) if project.agent else None
    choice = chooser.choose(agent)
    address = choice.address
    is_new = not before or before["address"] != address
    if choice.for_file != project.agent:
        _show_diff(project.diff(choice.for_file, is_same_agent=not is_new))
        if not consent.dry_run:
            project.save(choice.for_file, is_same_agent=not is_new)
            click.echo(
                f"Wrote {project.file}. Commit it and share the agent. "
                f"A teammate then runs: onmyradar init {signed_in.url}"
            )
    if not consent.dry_run:
        _switch_on(signed_in, chooser, choice, instead_of=project.agent)
    try:
        return _offer_import(signed_in, project, address, consent, is_new=is_new)
    except Refusal as refusal:
        click.echo(f"Nothing was imported. {refusal}", err=True)
        return ""


def _switch_on(signed_in: Credential, chooser: Chooser, choice: Choice, *, instead_of: str) -> None:
    """Record here which agents the project may use, and on the server which repository it is."""
    found = workspace.nearest(Path.cwd())
    agents = {choice.for_file: choice.address}
    for name in dict.fromkeys(found.subagents.values()):
        if name not in agents and (other := chooser.find(name)):
            agents[name] = other["address"]
            click.echo(f"Its subagents may load {other['address']}.")
    record = json.dumps(allowed_agents.projects() | {str(found.project): agents}, indent=2)
    settings_file.write(allowed_agents.file(), f"{record}\n".encode(), new_mode=0o600)
    if choice.should_get_remote and (remote := found.remote()):
        server.call(
            signed_in,
            "agent/add-remote",
            {"name": choice.address, "remote": remote, "instead_of": instead_of},
        )


def _offer_import(
    signed_in: Credential, project: Project, address: str, consent: _Consent, *, is_new: bool
) -> str:
    found = from_disk.find([project.root])
    for line in from_disk.left_out(found):
        click.echo(line)
    # Rules files stay with the repository, where the clients read them already.
    sources = [
        each
        for each in found
        if each.files and each.is_found and each.sort == Sort.MEMORY and not each.is_side
    ]
    if not sources:
        return ""
    places = ", ".join(source.prefix.rstrip("/") or source.label for source in sources)
    click.echo(f"Found memory in {places}.")
    if is_new and consent.confirm(f"Upload it, to import into {address}?"):
        return uploader.upload(signed_in, [project.root], agent=address)
    click.echo(f"To import it: onmyradar import . --agent {address}")
    return ""


def _set_up_clients(program: str, project: Project, consent: _Consent) -> None:
    found = clients.installed()
    if not found:
        titles = ", ".join(client.title for client in clients.BY_NAME.values())
        click.echo(
            f"Found the folder of no client ({titles}). Start yours once, then run this again."
        )
        return
    _edit_all(found, lambda ours: ours.add(program, project.main_root), consent, advises=True)
    if not consent.dry_run:
        click.echo(
            "Start a new conversation in this project. If no memory arrives, run: onmyradar doctor"
        )


def _edit_all(
    chosen: list[Client],
    edit: Callable[[Entries], None],
    consent: _Consent,
    *,
    advises: bool = False,
) -> None:
    failed = []
    for client in chosen:
        try:
            if _edit(client, edit, consent) and advises and client.advice:
                click.echo(client.advice)
        except Refusal as refusal:
            click.echo(f"{client.title}: {refusal}", err=True)
            failed.append(client.title)
    if failed:
        raise Invalid(f"Could not change the settings of {', '.join(failed)}. The reason is above.")


def _edit(client: Client, edit: Callable[[Entries], None], consent: _Consent) -> bool:
    """Show an edit of a client's settings, and save it if agreed. Return whether it was saved."""
    shown = Entries(client)
    edit(shown)
    if not shown.changed_files():
        if client.is_installed():
            click.echo(f"{client.title}: nothing to change.")
        return False
    click.secho(f"\n{client.title}", bold=True)
    for file in shown.changed_files():
        _show_diff(file.diff())
    if not consent.confirm(f"Change the settings of {client.title}?"):
        return False
    # A running client may have saved its settings while the question was open.
    fresh = Entries(client)
    edit(fresh)
    for file in fresh.changed_files():
        file.save()
    click.echo(f"{client.title}: saved.")
    return True


def _show_diff(diff: list[str]) -> None:
    for line in diff:
        click.secho(line, fg=_COLOURS.get(line[0]))

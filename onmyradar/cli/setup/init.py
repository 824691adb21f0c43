"""`onmyradar init`: from a repository to clients that load its agent."""

from collections.abc import Callable
from dataclasses import dataclass

import click

from onmyradar.cli import credential, server, signing_in, workspace
from onmyradar.cli.credential import Credential
from onmyradar.cli.setup import clients, entries
from onmyradar.cli.setup.clients import Client
from onmyradar.cli.setup.entries import Entries
from onmyradar.cli.setup.project import Project
from onmyradar.core.refusals import Invalid, NotFound, Refusal, quoted
from onmyradar.transfer.formats import tree_layout
from onmyradar.transfer.importer import from_disk

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@dataclass(frozen=True)
class _Consent:
    yes: bool
    dry_run: bool

    @property
    def asks(self) -> bool:
        return not (self.yes or self.dry_run)

    def to(self, question: str) -> bool:
        return click.confirm(question, default=True) if self.asks else not self.dry_run


@click.command()
@click.argument("url", required=False)
@click.option("--agent", metavar="NAME", help=f"Defaults to that of {workspace.FILE_NAME}, or the repository's name.")
@click.option("--yes", "-y", is_flag=True, help="Agree to every change without being asked.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--undo", is_flag=True, help="Remove the server and the hooks from every client.")
def init(url: str | None, agent: str | None, yes: bool, dry_run: bool, undo: bool) -> None:
    """Give this repository an agent, and set up each coding client on this machine to use it."""
    consent = _Consent(yes, dry_run)
    if undo and (url or agent):
        raise click.UsageError("--undo takes no URL and no --agent.")
    if undo:
        _edit_all(clients.known(), Entries.remove, consent)
        click.echo(f"Each {workspace.FILE_NAME} stays, and so does your sign-in. To end that: onmyradar logout")
    else:
        program = entries.running_program()
        import_link = _set_up_project(Project(), url, agent, consent)
        try:
            _set_up_clients(program, consent)
        finally:
            if import_link:  # Last, or the clients' diffs would push it off the screen.
                click.echo(f"Confirm the import at {import_link}")
    if dry_run:
        click.echo("This was a dry run: nothing was changed.")


def _set_up_project(project: Project, url: str | None, agent: str | None, consent: _Consent) -> str:
    """The link at which to confirm an import, if one was uploaded."""
    signed_in = credential.current() if consent.dry_run else signing_in.ensure(url)
    if signed_in is None or (consent.dry_run and url and url.rstrip("/") != signed_in.url):
        name = agent or project.agent or project.name()
        click.echo(f"Would sign in, and use the agent {quoted(name)}, as {project.file} would say.")
        return ""
    if signed_in != credential.saved():
        click.echo("You are signed in by ONMYRADAR_TOKEN, which a client may lack. Unset it and run: onmyradar login")
    address = _agent(signed_in, agent or project.agent, project, consent)
    is_new = bool(agent or not project.agent) and address != project.agent
    if is_new:
        _show(project.diff(address))
    if is_new and not consent.dry_run:
        project.save(address)
        click.echo(f"Wrote {project.file}. Commit it, and a teammate runs the same command.")
    try:
        return _offer_import(signed_in, project, address, consent, is_new=is_new)
    except Refusal as refusal:
        click.echo(f"Nothing was imported. {refusal}", err=True)
        return ""


def _agent(signed_in: Credential, wanted: str, project: Project, consent: _Consent) -> str:
    """The address of the agent, which is created if need be."""
    username = server.whoami(signed_in)["username"]
    addresses, unlisted = server.agent_addresses(signed_in)
    if not wanted and consent.asks:
        if addresses:
            click.echo(f"Your agents: {', '.join(addresses)}")
        wanted = click.prompt("Agent for this project (a new name creates it)", default=project.name() or None)
    owner, _, name = (wanted or project.name()).strip().rpartition("/")
    address = f"{owner or username}/{name}"
    if not name:
        raise Invalid("Name the agent with --agent.")
    if address in addresses + unlisted:
        click.echo(f"This project uses {address}.")
        return address
    namesakes = [each for each in addresses + unlisted if wanted and not owner and each.endswith(f"/{name}")]
    if len(namesakes) > 1:
        raise Invalid(
            f"Several agents are named {name}. Use one of: {', '.join(namesakes)}, or {address} for a new one."
        )
    if namesakes:  # A new one would hide it from every client that uses the bare name.
        click.echo(f"This project uses {namesakes[0]}. For a new one of your own, pass --agent {address}.")
        return namesakes[0]
    if owner not in ("", username):
        raise NotFound(
            f"You have no access to {quoted(address)} at {signed_in.url}. Ask its owner to share it and accept that "
            "in your inbox, or choose another with --agent."
        )
    if consent.dry_run:
        click.echo(f"Would create the agent {quoted(address)}.")
        return address
    address = server.create_agent(signed_in, name)
    click.echo(f"Created the agent {address}.")
    return address


def _offer_import(signed_in: Credential, project: Project, address: str, consent: _Consent, *, is_new: bool) -> str:
    # Rules files stay with the repository, where the clients read them already.
    sources = [source for source in from_disk.find([project.root]) if source.files and not source.holds_rules]
    sources = [source for source in sources if source.place and not (source.is_side or tree_layout.is_tree(source))]
    if not sources:
        return ""
    places = ", ".join(source.place for source in sources)
    click.echo(f"Found memory in {places}.")
    if is_new and consent.to(f"Upload it, to import into {address}?"):
        return server.upload_import(signed_in, [project.root], agent=address)
    click.echo(f"To import it: onmyradar import . --agent {address}")
    return ""


def _set_up_clients(program: str, consent: _Consent) -> None:
    found = clients.found()
    if not found:
        titles = ", ".join(client.title for client in clients.known())
        click.echo(f"Found the folder of no client ({titles}). Start yours once, then run this again.")
        return
    _edit_all(found, lambda ours: ours.add(program), consent, advises=True)
    if not consent.dry_run:
        click.echo("Start a new conversation in this project. If no memory arrives, run: onmyradar doctor")


def _edit_all(
    chosen: list[Client], edit: Callable[[Entries], None], consent: _Consent, *, advises: bool = False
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
    shown = Entries(client)
    edit(shown)
    if not shown.changed_files():
        if client.folder.is_dir():
            click.echo(f"{client.title}: nothing to change.")
        return False
    click.secho(f"\n{client.title}", bold=True)
    for file in shown.changed_files():
        _show(file.diff())
    if not consent.to(f"Change the settings of {client.title}?"):
        return False
    # A running client may have saved its settings while the question was open.
    fresh = Entries(client)
    edit(fresh)
    for file in fresh.changed_files():
        file.save()
    click.echo(f"{client.title}: saved.")
    return True


def _show(diff: list[str]) -> None:
    for line in diff:
        click.secho(line, fg=_COLOURS.get(line[0]))

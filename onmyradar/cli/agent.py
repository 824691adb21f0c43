"""The commands that create, list, share and transfer agents."""

from typing import BinaryIO

import click

from onmyradar.accounts import users
from onmyradar.agents import agents
from onmyradar.agents.models import Agent, Grant, TeamShare
from onmyradar.cli import credential
from onmyradar.cli.backends import backend_for
from onmyradar.cli.database import local_actor
from onmyradar.cli.listing import Row, json_option, print_listing
from onmyradar.cli.startup import user_option
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid
from onmyradar.sharing import grants, levels, ownership, teams
from onmyradar.transfer.formats import decoding

# A valid prompt is largest when it is all Windows line ends, in UTF-32.
_PROMPT_FILE_BYTES = 8 * limits.BODY_CHARS + 4
_with_option = click.option(
    "--with", "audience", required=True, metavar="everyone|USER|company:NAME"
)


@click.group()
def agent() -> None:
    """Create, list, share and transfer agents."""


@agent.command("create")
@click.argument("name")
@user_option
@click.option("--description", default="", help="One line on what it is for.")
@click.option(
    "--prompt-file", type=click.File("rb"), help="A Markdown file, or - for standard input."
)
def create_agent(
    name: str, username: str | None, description: str, prompt_file: BinaryIO | None
) -> None:
    """Create an agent. With a token it is empty: write its description and prompt in the app."""
    prompt = _read_prompt(prompt_file) if prompt_file else ""
    created = backend_for(username).perform(
        "agent/create", name=name, description=description, prompt=prompt
    )
    click.echo(f"Created {created['address']}.")


@agent.command("list")
@json_option
@user_option
def list_agents(as_json: bool, username: str | None) -> None:
    """List your agents, and those shared with you."""
    found = backend_for(username).perform("agent/list")["agents"]
    print_listing(found, _agent_line, as_json=as_json, empty="You have no agent yet.")


def _agent_line(row: Row) -> str:
    if row["description"]:
        return f"{row['address']} — {row['description']}"
    return row["address"]


@agent.command()
@click.argument("name")
@_with_option
@click.option(
    "--prompt",
    type=click.Choice([level.value for level in levels.PROMPT_LEVELS]),
    help="At first: view.",
)
@click.option(
    "--memory",
    type=click.Choice([level.value for level in levels.MEMORY_LEVELS]),
    help="At first: view for a team, none for a person.",
)
@click.option(
    "--no-review-first",
    is_flag=True,
    help="Let what agents save reach the team at once, without approval.",
)
@user_option
def share(
    name: str,
    audience: str,
    prompt: str | None,
    memory: str | None,
    no_review_first: bool,
    username: str | None,
) -> None:
    """Share an agent with a team, or invite a person. Run it again to change a level."""
    actor, found = _person_and_agent(name, username)
    existing = _existing_share(actor, found, audience)
    if existing:
        start = levels.cleaned(existing.prompt_access, existing.memory_access)
    elif teams.is_team(audience):
        start = levels.FOR_A_TEAM
    else:
        start = levels.FOR_A_PERSON
    chosen = {
        "prompt_access": prompt or start["prompt_access"],
        "memory_access": memory or start["memory_access"],
    }
    given = f"prompt: {chosen['prompt_access']}, memory: {chosen['memory_access']}"
    if teams.is_team(audience):
        team = teams.share(
            actor, found, audience=audience, review_first=not no_review_first, **chosen
        )
        click.echo(f"Shared {found} with {team} ({given}).{teams.review_first_notice(found)}")
    elif existing:
        grants.change(actor, found, username=_username(audience), **chosen)
        click.echo(f"Changed the access of {_username(audience)} to {found} ({given}).")
    else:
        grant = grants.invite(actor, found, username=audience, **chosen)
        click.echo(f"Invited {grant.user} to {found} ({given}). The invitation is in their inbox.")


@agent.command()
@click.argument("name")
@_with_option
@user_option
def unshare(name: str, audience: str, username: str | None) -> None:
    """End one share of an agent."""
    actor, found = _person_and_agent(name, username)
    if teams.is_team(audience):
        team = teams.unshare(actor, found, audience=audience)
        click.echo(f"{found} is no longer shared with {team}.")
        return
    person = _username(audience)
    grants.revoke(actor, found, username=person)
    message = f"{found} is no longer shared with {person}."
    if teams.has_access(found, person):
        message += " They still have access through a team."
    click.echo(message)


@agent.command()
@click.argument("name")
@click.option("--to", "heir", required=True, metavar="USER")
@user_option
def transfer(name: str, heir: str, username: str | None) -> None:
    """Give an agent to someone else. You stay on as an editor."""
    actor, found = _person_and_agent(name, username)
    transferred = ownership.transfer_agent(actor, found, username=heir)
    click.echo(f"{found} is now {transferred}. The old address still works.")


def _person_and_agent(name: str, username: str | None) -> tuple[Actor, Agent]:
    """Return the local user and the named agent. Refuse when signed in to a server."""
    if signed_in := credential.current(username):
        advice = (
            f"Use the agent's Sharing tab at {signed_in.url}/agents/, "
            "or run this on the server with --user."
        )
        raise Forbidden(f"A token never acts as a person, so it cannot share or transfer. {advice}")
    actor = local_actor(username)
    return actor, agents.get(actor, name)


def _existing_share(actor: Actor, found: Agent, audience: str) -> Grant | TeamShare | None:
    if teams.is_team(audience):
        return teams.find(actor, found, audience)
    return grants.of_agent(actor, found).filter(user__username=_username(audience)).first()


def _username(audience: str) -> str:
    return users.clean_username(audience.removeprefix("@"))


def _read_prompt(file: BinaryIO) -> str:
    data = file.read(_PROMPT_FILE_BYTES + 1)
    if len(data) > _PROMPT_FILE_BYTES:
        raise Invalid(
            f"{file.name} is too long: a prompt has at most {limits.BODY_CHARS:,} characters."
        )
    try:
        decoded = decoding.decode(data)
    except Invalid as refusal:
        raise Invalid(f"{file.name}: {refusal}") from None
    if decoded.guessed:
        click.echo(f"Read {file.name} as {decoded.encoding}, which is a guess.", err=True)
    return decoded.text

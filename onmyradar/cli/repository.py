"""The administrator's commands for repositories."""

import os
from pathlib import Path

import click

from onmyradar.briefs import linking
from onmyradar.cli.backends import backend_for
from onmyradar.cli.database import local_actor
from onmyradar.cli.listing import Row, json_option, print_listing
from onmyradar.cli.startup import user_option
from onmyradar.core import text
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.repositories import repositories

_location_argument = click.argument(
    "location", callback=lambda context, parameter, value: _absolute_if_folder(value)
)


@click.group()
def repository() -> None:
    """Link agents to the repositories that they work on."""


@repository.command()
@_location_argument
@click.option("--branch", default="", help="Default: the repository's own.")
@click.option("--agent", default="", metavar="NAME", help="Link this agent to it.")
@user_option
def add(location: str, branch: str, agent: str, username: str | None) -> None:
    """Register a repository, by URL or path."""
    added = linking.add(local_actor(username), location=location, branch=branch, agent=agent)
    deed = f"Linked {text.one_line(agent)} to" if agent else "Registered"
    click.echo(
        f"{deed} {added} ({added.branch or 'its default branch'}). The server, "
        "or housekeep, checks it."
    )


@repository.command("list")
@json_option
@user_option
def list_(as_json: bool, username: str | None) -> None:
    """List the repositories, with their agents and how the last check went."""
    rows = backend_for(username).perform("repository/list")["repositories"]
    print_listing(rows, _repository_line, as_json=as_json, empty="")


def _repository_line(row: Row) -> str:
    if row["is_checking"]:
        state = "not checked yet"
    else:
        state = row["error"] or f"at {row['head'][:7]}"
    agents = ", ".join(row["agents"]) or "no agent"
    return f"{row['address']} ({row['branch'] or 'default branch'}) — {agents} — {state}"


@repository.command()
@_location_argument
@click.option("--branch", default="", help="Needed if several of its branches are registered.")
@click.option("--agent", default="", metavar="NAME", help="Only unlink this agent.")
@user_option
def remove(location: str, branch: str, agent: str, username: str | None) -> None:
    """Stop checking a repository. The repository itself is not touched."""
    actor = local_actor(username)
    found = repositories.at_location(actor, location, branch)
    if not found:
        raise NotFound(
            "No such repository is registered. `onmyradar repository list` shows those that are."
        )
    if len(found) > 1:
        raise Invalid(f"Say which with --branch: {', '.join(each.branch for each in found)}.")
    if agent:
        click.echo(f"Unlinked {linking.unlink(actor, found[0].pk, agent=agent)} from {found[0]}.")
    else:
        linking.remove(actor, found[0].pk)
        click.echo(f"Removed {found[0]}.")


def _absolute_if_folder(location: str) -> str:
    if os.path.isdir(location):  # noqa: PTH112
        return str(Path(location).resolve())
    return location

"""The administrator's commands for repositories."""

import os
from pathlib import Path

import click

from onmyradar.briefs import linking
from onmyradar.cli.base import Row, json_option, local_actor, print_listing
from onmyradar.cli.performing import perform
from onmyradar.cli.start import user_option
from onmyradar.core import text
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.repositories import repositories

_location_argument = click.argument(
    "location", callback=lambda context, parameter, value: _absolute(value)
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
        f"{deed} {added} ({added.branch or 'its default branch'}). The server, or housekeep, checks it."
    )


@repository.command("list")
@json_option
@user_option
def list_(as_json: bool, username: str | None) -> None:
    """List the repositories, with their agents and how the last check went."""
    print_listing(
        perform("repository/list", username)["repositories"], _line, as_json=as_json, empty=""
    )


def _line(row: Row) -> str:
    state = "not checked yet" if row["is_checking"] else row["error"] or f"at {row['head'][:7]}"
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
    found = repositories.at(actor, location, branch)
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


def _absolute(location: str) -> str:
    return str(Path(location).resolve()) if location and os.path.isdir(location) else location  # noqa: PTH112

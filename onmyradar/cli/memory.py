"""Memories and layers from the terminal."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import click

from onmyradar.agents import access, agents
from onmyradar.agents.models import Agent
from onmyradar.cli.base import DatabaseCommand, acting_user
from onmyradar.cli.start import TOOL_NAME, user_option
from onmyradar.context import lookup
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import HoldsCredential, Invalid, NotFound, near_names, quoted
from onmyradar.memories import reading, writing
from onmyradar.memories.models import Memory
from onmyradar.search.excerpts import Excerpts
from onmyradar.squads import companies, layers
from onmyradar.squads.layer_table import LEARNINGS
from onmyradar.squads.models import Layer, Squad

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@click.group()
def memory() -> None:
    """List, search, read and add to memories and layers.

    A TARGET is an agent (NAME or OWNER/NAME) or a squad (NAME or COMPANY/NAME). Where it could be either,
    put agent: or squad: before it.
    """


@memory.command("list", cls=DatabaseCommand)
@user_option
def list_(username: str | None) -> None:
    """List every memory and layer that you may read."""
    actor = _actor(username)
    memories = reading.everywhere(actor).select_related("agent__owner").defer("body").order_by("agent", "name")
    found: list[Layer | Memory] = [*layers.everywhere(actor), *memories]
    _print("\n".join(map(_line, found)) or "Nothing is stored yet.")


@memory.command(cls=DatabaseCommand)
@click.argument("words", nargs=-1, required=True)
@user_option
def query(words: tuple[str, ...], username: str | None) -> None:
    """Search every memory, brief and layer that you may read."""
    wanted = " ".join(words)
    found = lookup.everywhere(_actor(username), wanted, limit=limits.RECALL_MAX)
    excerpts = Excerpts(wanted)
    _print("\n".join(f"{_line(hit)}\n    {excerpts.of(hit.body)}" for hit in found) or "Nothing matches.")


@memory.command(cls=DatabaseCommand)
@click.argument("target")
@user_option
def read(target: str, username: str | None) -> None:
    """Print an agent's memories and state, or a squad's layers and the states that you may read."""
    actor = _actor(username)
    found = _target(actor, target)
    documents: list[Layer | Memory]
    if isinstance(found, Agent):
        memories = reading.live(actor, found).select_related("agent__owner").order_by("name")
        documents = [*layers.of(actor, found), *memories]
    else:
        states = layers.everywhere(actor).filter(agent__seat__squad=found)
        documents = [*layers.of(actor, found.company), *layers.of(actor, found), *states]
    sections = [f"## {_line(document)}\n\n{document.body.strip()}" for document in documents if document.revision]
    _print("\n\n".join(sections) or f"{found} holds nothing yet.")


@memory.command(cls=DatabaseCommand, context_settings={"ignore_unknown_options": True})
@click.argument("target")
@click.argument("paragraph", metavar="TEXT")
@click.option("--keep-credential", is_flag=True, help="Save it even if it holds a credential.")
@user_option
def write(target: str, paragraph: str, keep_credential: bool, username: str | None) -> None:
    """Append a dated paragraph to the learnings of an agent or a squad."""
    actor = replace(_actor(username), keeps_credentials=keep_credential)
    found = _target(actor, target)
    try:
        if isinstance(found, Agent):
            memory = writing.append_or_start(actor, found, name=LEARNINGS.name, description="Learnings", body=paragraph)
            revision = memory.revision
        else:
            revision = layers.append(actor, found, LEARNINGS.name, body=paragraph).revision
    except HoldsCredential as held:
        raise HoldsCredential(f"{held} To save it anyway, pass --keep-credential.") from held
    click.echo(f"Appended to the learnings of {found} (r{revision}).")


def _actor(username: str | None) -> Actor:
    return replace(acting_user(username).actor, tool=TOOL_NAME)


def _target(actor: Actor, target: str) -> Agent | Squad:
    only, _, address = target.rpartition(":")
    joined = list(companies.squads(actor))
    found: list[Agent | Squad] = [squad for squad in joined if only != "agent" and address in (squad.name, str(squad))]
    if only != "squad":
        with suppress(NotFound):
            found.append(agents.get(actor, address))
    if len(found) > 1:
        options = (f"{type(option).__name__.lower()}:{option}" for option in found)
        raise Invalid(f"{quoted(target)} could be more than one thing. Use one of: {', '.join(options)}.")
    if not found:
        known = map(str, [*joined, *access.agents_for(actor)])
        raise NotFound(f"You have no agent or squad {quoted(target)}.{near_names(address, known)}")
    return found[0]


def _line(document: Any) -> str:
    if isinstance(document, Layer):
        return (
            f"{document.holder}  [layer] {document.kind} (r{document.revision}) — {text.counted(document.size, 'byte')}"
        )
    kind = document.type if isinstance(document, Memory) else document.noun
    return f"{document.agent}  [{kind}] {document.name} (r{document.revision}) — {document.description}"


def _print(output: str) -> None:
    click.echo(_CONTROLS.sub("\ufffd", output))  # Someone's text must not drive the terminal.

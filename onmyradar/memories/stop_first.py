"""Keeps the commands that a memory guards, and finds the memories that guard a shell line.

A hook refuses such a line once, with the memory as the reason. Like a pin, the commands are no part
of a revision, and only a person can change them.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from django.db import transaction

from onmyradar.agents import redactions
from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent
from onmyradar.core import credential_guard, limits, shell, text
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import Forbidden, Invalid, Refusal, quoted
from onmyradar.core.revisions import Base
from onmyradar.memories import locking, reading
from onmyradar.memories.command_matching import ShellLine
from onmyradar.memories.models import Memory

# This matches a script's path, or a program with an option after at most two more words.
_LOOKS_TYPED = re.compile(r"\./\w|[a-z][\w.-]*( [a-z][\w.:-]*){0,2} --?[A-Za-z]")


@transaction.atomic
def set_commands(
    actor: Actor,
    agent: Agent,
    *,
    name: str,
    commands: str,
    base: Base = None,
    seen: str | None = None,
) -> Memory:
    """Make the memory guard these commands, one to a line. None at all switches Stop first off.

    `base` is the version that the person read, and `seen` the commands that it guarded then.
    """
    if actor.kind != ActorKind.PERSON:
        raise Forbidden("Only a person can change Stop first. Ask them to do it in the app.")
    memory = locking.locked_memory(actor, agent, name)
    memory.require_unchanged(base)
    before = memory.guarded_commands
    commands = clean_commands(commands)
    if seen is not None and before not in (text.unix_lines(seen), commands):
        now = ", ".join(map(quoted, memory.guarded_list)) or "nothing"
        raise Refusal(
            f"Someone changed Stop first meanwhile, and it now guards {now}. "
            "Save again to replace that."
        )
    commands = redactions.banned_in(agent).checked(actor, "commands", commands, before)
    commands = credential_guard.without_credentials(actor, "commands", commands, before)
    Memory.objects.filter(pk=memory.pk).update(guarded_commands=commands)
    memory.guarded_commands = commands
    return memory


def guarding(sources: list[Access], command: str) -> list[Memory]:
    """Return the memories that guard this shell line, by name. Suspect or expired ones do not."""
    line = ShellLine(command)
    # With a join or an order, SQLite would pass over the index of guards and read every memory.
    guards = reading.among(sources).select_related(None).filter(guarded_commands__gt="", suspect="")
    found = [memory for memory in guards if any(map(line.runs, memory.guarded_list))]
    found = [memory for memory in found if not memory.is_expired]
    agents = {source.agent.pk: source.agent for source in sources}
    for memory in found:
        memory.agent = agents[memory.agent_id]
    return sorted(found, key=lambda memory: (memory.name, memory.pk))


def suggested(memory: Memory) -> str:
    """Return those of the memory's phrases that are plainly commands, and can be guarded."""
    found = []
    for phrase in memory.when_list:
        if _LOOKS_TYPED.match(command := phrase.strip("`")):
            with suppress(Invalid):
                found.append(clean_commands(command))
    return "\n".join(found)


class Verdict(NamedTuple):
    guarded: str  # The line runs this guarded command. It is blank if the line passes.
    is_everyday: bool


def tried(commands: str, command: str) -> Verdict:
    """Say what a hook would do with the shell line, if a memory guarded these commands."""
    commands = clean_commands(commands)
    if not command.strip():
        raise Invalid("Type a command to try.", field="trial")
    text.require_at_most(len(command), limits.HOOK_PROMPT_CHARS, "trial")
    line = ShellLine(command)
    return Verdict(next(filter(line.runs, commands.splitlines()), ""), line.is_everyday)


def clean_commands(commands: str) -> str:
    """Return the commands as they are stored, or refuse one that could never stop anything."""
    commands = text.clean_lines(
        commands,
        "commands",
        noun="command",
        most=limits.GUARDED_COMMANDS,
        chars=limits.GUARDED_COMMAND_CHARS,
    )
    for line in commands.splitlines():
        found = shell.commands_in(line)
        if not found:
            raise Invalid(f"{quoted(line)} names no program to guard.", field="commands")
        if len(found) > 1:
            raise Invalid(
                f"{quoted(line)} is several commands. Give only the one that does the harm.",
                field="commands",
            )
        if shell.is_everyday(found[0]):
            raise Invalid(
                f"{quoted(line)} cannot be guarded. It is an everyday command that only reads, "
                "and the hook lets those run without asking the server.",
                field="commands",
            )
    return commands

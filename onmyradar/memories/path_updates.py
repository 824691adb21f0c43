"""Lets a person settle a memory that names a missing file, or code that has changed.

They act on the mentions that their page showed.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from django.db import transaction

from onmyradar.agents import access, documents
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.memories import mentions, path_spelling, reading
from onmyradar.memories.models import TEXT_FIELDS, Memory, Mention
from onmyradar.memories.path_spelling import Move
from onmyradar.repositories.layout import Layout
from onmyradar.repositories.models import KnownPath


class Updated(NamedTuple):
    memory: Memory
    # Each pair is a spelling before and after.
    replaced: list[tuple[str, str]]


@transaction.atomic
def update_paths(actor: Actor, agent: Agent, *, mention_ids: Collection[int]) -> list[Updated]:
    """Rewrite each spelling of the moved paths to the new path, and return what changed.

    The memories keep their writer.
    """
    chosen = defaultdict[int, list[KnownPath]](list)
    for mention in _locked(actor, agent, mention_ids):
        if mention.missing and mention.missing.now_at:
            chosen[mention.memory_id].append(mention.missing)
    memories = reading.memories_in(agent).filter(pk__in=chosen).order_by("name")
    return [_update(actor, memory, chosen[memory.pk]) for memory in memories]


@transaction.atomic
def confirm(actor: Actor, agent: Agent, *, mention_ids: Collection[int]) -> None:
    """Record that these mentions are meant as they stand, and clear their marks."""
    chosen = [mention.pk for mention in _locked(actor, agent, mention_ids)]
    Mention.objects.filter(pk__in=chosen).update(is_deliberate=True)
    mentions.check(agent.pk)


def _locked(actor: Actor, agent: Agent, mention_ids: Collection[int]) -> list[Mention]:
    """Lock the agent, and return the mentions that are still marked. Refuse if none is."""
    actor.require_person("settle such a mark")
    access.lock(actor, agent, Right.EDIT_MEMORY)
    wanted = set(mention_ids)
    marked = mentions.marked(reading.memories_in(agent))
    found = [mention for mention in marked if mention.pk in wanted]
    if not found:
        raise NotFound("That is no longer marked. Reload the page.")
    return found


def _update(actor: Actor, memory: Memory, chosen: list[KnownPath]) -> Updated:
    """Save a revision of the memory in which the chosen paths have their new places."""
    layout = Layout(chosen[0].repository_id)
    moves = _moves(memory, chosen, layout)
    place_of = cache(lambda folder: layout.successor(folder) or folder)
    changes = {}
    replaced = []
    for field in TEXT_FIELDS:
        changes[field], in_field = path_spelling.rewritten(memory.content[field], moves, place_of)
        replaced += in_field
    if len(changes["description"]) > limits.DESCRIPTION_CHARS:
        changes["full_description"] = changes["full_description"] or changes["description"]
        changes["description"] = text.shorten(changes["description"], limits.DESCRIPTION_CHARS)
    if not documents.write(
        actor.carrying(memory.words), memory, changes, note="Updated paths that have moved"
    ):
        raise Invalid(f"The paths in {memory.name} could not be rewritten. Edit it by hand.")
    return Updated(memory, list(dict.fromkeys(replaced)))


def _moves(memory: Memory, chosen: list[KnownPath], layout: Layout) -> list[Move]:
    """Return a move for each place that the chosen paths have had.

    A moved folder above one is included, since a command may enter the folder and name the file
    from there.
    """
    formers = layout.former_places({each.now_at for each in chosen})
    spellings: dict[KnownPath, list[str]] = {former: [] for former in formers}
    for mention in mentions.marked([memory]):
        gone = mention.missing
        if (
            gone
            and gone.now_at
            and any(f"{former.path}/".startswith(f"{gone.path}/") for former in formers)
        ):
            spellings.setdefault(gone, []).append(mention.path)
    return [Move(gone.path, gone.now_at, written) for gone, written in spellings.items()]

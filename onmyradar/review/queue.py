"""List the edits that wait for a person's review, and keep, adopt or rewrite them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from enum import IntEnum, auto
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import prefetch_related_objects

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import Base
from onmyradar.memories import trusting
from onmyradar.memories.models import Memory
from onmyradar.review import changes, edits
from onmyradar.review.edits import Edit


class Risk(IntEnum):
    """These are the reasons to look at an edit, with the most urgent first."""

    SUSPECT = auto()
    PINNED = auto()
    GIVEN_TO_EVERY_SESSION = auto()
    LARGE_REMOVAL = auto()
    FORGOTTEN = auto()
    ORDINARY = auto()


class Queue(NamedTuple):
    edits: list[Edit]
    has_older: bool  # Older changes wait too, but were not ranked.


def ranked(actor: Actor) -> Queue:
    """Return the edits that wait for the actor's review, riskiest first and then newest first.

    Ranking reads the texts, so only the newest changes are taken.
    """
    newest = list(changes.waiting(actor).order_by("-pk")[: limits.RANKED_CHANGES + 1])
    found = edits.from_runs(edits.runs_of(newest[: limits.RANKED_CHANGES]))
    edits.read_histories([edit for edit in found if not edit.is_plain_creation])
    created = [edit.subject for edit in found if edit.created and isinstance(edit.subject, Memory)]
    prefetch_related_objects(created, "aliases__merged_from")
    return Queue(sorted(found, key=risk_of), len(newest) > limits.RANKED_CHANGES)


def risk_of(edit: Edit) -> Risk:
    if edit.suspect:
        return Risk.SUSPECT
    if edit.stands_out:
        if isinstance(edit.subject, Memory):
            return Risk.PINNED
        return Risk.GIVEN_TO_EVERY_SESSION
    if not edit.is_plain_creation and edit.loss:
        return Risk.LARGE_REMOVAL
    if edit.forgot or edit.replaced:
        return Risk.FORGOTTEN
    return Risk.ORDINARY


def keep(actor: Actor, ids: Collection[int]) -> int:
    """Mark the changes with these ids as reviewed, and return how many were marked.

    They may belong to several agents. Those that no longer wait for review are skipped.
    """
    by_agent = defaultdict(list)
    waiting = changes.waiting(actor).filter(pk__in=ids)
    for agent_id, change_id in waiting.values_list("session__agent", "pk"):
        by_agent[agent_id].append(change_id)
    agents = Agent.objects.filter(pk__in=by_agent)
    return sum(changes.mark_reviewed(actor, agent, by_agent[agent.pk]) for agent in agents)


def may_adopt(edit: Edit) -> bool:
    """Say whether the agent's owner could adopt the memory exactly as this edit left it."""
    memory = edit.subject
    return (
        isinstance(memory, Memory) and trusting.may_adopt(memory) and memory.content == edit.after
    )


@transaction.atomic
def adopt(actor: Actor, agent: Agent, *, change_ids: Collection[int]) -> Edit:
    """Make the edit's memory count as the owner's own words, and mark the edit as reviewed."""
    access.lock(actor, agent, Right.CURATE)
    edit = changes.one_edit(actor, agent, change_ids)
    if not may_adopt(edit):
        raise Invalid(
            f"{edit.subject} cannot be adopted as this card shows it. Open it to see how it stands."
        )
    trusting.adopt(actor, agent, name=edit.subject.name, base=edit.subject.revision)
    changes.mark_reviewed(actor, agent, edit.ids)
    return edit


@transaction.atomic
def rewrite(
    actor: Actor,
    agent: Agent,
    *,
    change_ids: Collection[int],
    content: Mapping[str, str],
    base: Base,
) -> Any:
    """Save the person's own text in the edit's document, and mark the edit as reviewed."""
    access.lock(actor, agent, Right.READ_PROMPT)
    edit = changes.one_edit(actor, agent, change_ids)
    if edit.kind.is_deleted(edit.subject):
        raise Invalid(f"{edit.subject} has been deleted since. Restore it, then save again.")
    saved = edit.kind.save(actor, edit.subject, content, base=base)
    changes.mark_reviewed(actor, agent, edit.ids)
    return saved

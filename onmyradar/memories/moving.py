"""Moves memories between an agent and the person's own memory.

The row itself moves, so no copy stays behind.
"""

from collections.abc import Collection

from django.db import transaction

from onmyradar.agents import access, personal, proposals, redactions, sessions
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core.actors import Actor
from onmyradar.core.redacted import Redacted
from onmyradar.core.refusals import Forbidden, Invalid
from onmyradar.memories import attribution, capacity, locking, mentions
from onmyradar.memories.models import Alias, Memory, MemoryType
from onmyradar.search import index


@transaction.atomic
def to_personal(actor: Actor, agent: Agent, *, names: Collection[str]) -> None:
    if agent.is_personal:
        raise Invalid("That is in your personal memory already.")
    move(actor, agent, names=names, to=personal.holder(actor))


@transaction.atomic
def move(actor: Actor, agent: Agent, *, names: Collection[str], to: Agent) -> None:
    """Move memories with their history, and the deleted ones that were merged into them."""
    actor.require_person("move a memory")
    lock_in_order(actor, agent, to)
    memories = locking.locked_selection(actor, agent, names)
    redacted = redactions.banned_in(to)
    for memory in memories:
        if not may_move(actor, memory):
            raise Forbidden(f"Others wrote {memory.name}, so only {agent.owner} can move it.")
        if ever_held(redacted, memory):
            raise Invalid(
                f"Nothing was moved, because {memory.name} holds text that was redacted from {to}."
            )
    capacity.require_free_names(to, [memory.name for memory in memories])
    capacity.require_room(to, len(memories))

    merged = []
    for each in _merged_into(memories):
        if may_move(actor, each) and not ever_held(redacted, each):
            merged.append(each)
    ids = [memory.pk for memory in memories + merged]
    Memory.objects.filter(pk__in=ids).update(agent=to)
    Memory.history.filter(id__in=ids).update(agent=to)
    proposals.end_with_document(actor, Memory.noun, ids)
    sessions.follow_move(Memory.noun, ids, to=to)
    for memory in memories + merged:
        memory.agent = to
        if agent.owner_id != to.owner_id:
            attribution.reattribute(memory)
    index.replace_all(memories)
    mentions.record({memory: mentions.named_in(memory.content) for memory in memories + merged})
    mentions.check(to.pk)


def may_move(actor: Actor, memory: Memory) -> bool:
    """Say whether the actor may move the memory out of its agent.

    Nobody can restore what has moved away. So an editor may take only what they wrote alone, or
    what is about them.
    """
    if memory.agent.owner_id == actor.user_id:
        return True
    by_others = memory.revisions.exclude(words_author=actor.user_id)
    is_about_them = memory.revisions.filter(
        revision=1, type=MemoryType.USER, words_author=actor.user_id
    ).exists()
    return is_about_them or not by_others.exists()


def ever_held(redacted: Redacted, memory: Memory) -> bool:
    """Say whether the memory's name, guarded commands or revisions hold redacted text."""
    if not redacted.strings:
        return False
    texts = memory.revisions.values_list(*Memory.content_fields, "history_change_reason")
    return any(redacted.is_in(*row, memory.guarded_commands, name=memory.name) for row in texts)


def lock_in_order(actor: Actor, *agents: Agent) -> None:
    """Lock the agents for a write to their memory, in the order of their ids.

    The fixed order keeps moves and copies in opposite directions from waiting for each other.
    """
    for agent in sorted(set(agents), key=lambda agent: agent.pk):
        access.lock(actor, agent, Right.EDIT_MEMORY)


def _merged_into(memories: list[Memory]) -> list[Memory]:
    """Return the deleted memories whose text went into these, directly or by way of another."""
    deleted = Memory.objects.filter(agent=memories[0].agent_id).exclude(deleted_at=None)
    found: list[Memory] = []
    while memories:
        losers = Alias.objects.filter(memory__in=memories).values("merged_from")
        memories = list(
            deleted.filter(pk__in=losers).exclude(pk__in=[memory.pk for memory in found])
        )
        found += memories
    return found

"""Deletes, restores and finally erases memories. This is Recently deleted in the app."""

from collections.abc import Collection
from datetime import datetime
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from onmyradar.agents import access, documents, proposals, redactions, sessions
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, Proposal
from onmyradar.core import clock, credential_guard, disk, limits, rows, text
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.queries import ROW_COUNT, compiled
from onmyradar.core.refusals import Forbidden, Invalid, NameTaken, NotFound
from onmyradar.memories import capacity, links, locking, pinning, reading, stop_first
from onmyradar.memories.models import MEMORY_NAME, Alias, Memory
from onmyradar.search import index

_ERASED_AT_ONCE = 25


class NameInUse(NameTaken):
    """A deleted memory cannot come back, because a newer one has its name."""

    def __init__(self, message: str, memory: Memory) -> None:
        super().__init__(message)
        self.memory = memory


@transaction.atomic
def delete(
    actor: Actor, agent: Agent, *, names: Collection[str], reason: str = "", merged_into: str = ""
) -> list[Memory]:
    """Move the memories to Recently deleted, or propose that, and return them."""
    memories = locking.locked_selection(actor, agent, names)
    reason = text.clean_line(" ".join(reason.split()), "reason", limits.NOTE_CHARS, required=False)
    reason = credential_guard.without_credentials(actor, "reason", reason)
    reason = redactions.banned_in(agent).checked(actor, "reason", reason)
    if actor.is_agent and not reason:
        raise Invalid(
            "The reason is blank. Say why, for the person who reviews it.", field="reason"
        )
    for memory in memories:
        require_forgettable(actor, memory)
        if proposals.must_wait(actor, memory):
            _propose_forgetting(actor, memory, reason, merged_into)
        else:
            sessions.record_change(actor, memory, "forget")
    _put_away(actor, agent, [memory for memory in memories if not memory.is_proposed], reason)
    return memories


def require_forgettable(actor: Actor, memory: Memory) -> None:
    if actor.is_agent and memory.pinned:
        raise Forbidden(f"{memory.name} is pinned, and only a person can unpin it. Ask them to.")
    if memory.guarded_commands and actor.kind != ActorKind.PERSON:
        raise Forbidden(
            f"{memory.name} has Stop first, and only a person can clear that. Ask them to."
        )


def _put_away(actor: Actor, agent: Agent, gone: list[Memory], reason: str) -> None:
    deleter = actor.words_of or actor
    Memory.objects.filter(pk__in=[memory.pk for memory in gone]).update(
        deleted_at=timezone.now(),
        deleted_by=deleter.user_id,
        deleted_as=deleter.writer_for(agent.owner_id),
        deleted_with=deleter.tool,
        deleted_in=deleter.session_id,
        deleted_reason=reason,
    )
    index.remove(gone)


def _propose_forgetting(actor: Actor, memory: Memory, reason: str, merged_into: str) -> None:
    """Propose that the memory goes. One that is only proposed itself is simply withdrawn."""
    documents.propose(
        actor, memory, "forget", forgets=True, reason=reason, merged_into=merged_into, replaces=""
    )
    if memory.pk < 0 or memory.proposal.subject_id is None:
        proposals.decide(actor, memory.proposal, Proposal.State.WITHDRAWN)


@transaction.atomic
def merge_away(actor: Actor, agent: Agent, *, name: str, into: str, reason: str = "") -> Memory:
    """Delete a memory whose content is now in `into`, and lead its links there.

    Return the deleted memory. Its pin and the commands that it guarded pass to `into`.
    """
    if text.one_line(name) == text.one_line(into):
        raise Invalid(
            "A memory cannot be merged into itself. Name the one that stays.", field="merged_into"
        )
    loser, winner = locking.locked_selection(actor, agent, [name, into])
    if proposals.must_wait(actor, loser):
        return delete(
            actor, agent, names=[name], reason=reason or "Merged", merged_into=winner.name
        )[0]
    if winner.pk < 0:
        raise Invalid(f"{winner.name} waits for review, so nothing can be merged into it yet.")
    why = f"Merged into {winner.name}"
    if reason.strip():
        why += f": {reason.strip()}"
    why = text.shorten(why, limits.NOTE_CHARS)
    delete(actor, agent, names=[name], reason=why)
    _hand_over(actor, agent, loser, winner, is_replaced=False)
    return loser


def replace(actor: Actor, agent: Agent, *, old: Memory, new: Memory) -> None:
    """Delete a memory as a merge does, because a new one takes its place. Call it under the lock.

    Nothing is logged for Review, where this is part of the new memory's creation.
    """
    require_forgettable(actor, old)
    _put_away(actor, agent, [old], f"Replaced by {new.name}")
    _hand_over(actor, agent, old, new, is_replaced=True)


def replaced_by(memory: Memory) -> list[Memory]:
    """Return the memories that this one has replaced, and that can still be restored."""
    found = {alias.merged_from for alias in memory.aliases.all() if alias.is_replaced}
    cutoff = clock.restore_cutoff()
    return [old for old in found if old and old.deleted_at and old.deleted_at > cutoff]


@transaction.atomic
def take_back_creation(actor: Actor, agent: Agent, memory: Memory, *, reason: str) -> None:
    """Delete a new memory, and bring back the one that it replaced."""
    replaced = replaced_by(memory)
    if not memory.deleted_at:
        delete(actor, agent, names=[memory.name], reason=reason)
    for old in replaced:
        restore(actor, agent, memory_id=old.pk)


def _hand_over(
    actor: Actor, agent: Agent, loser: Memory, winner: Memory, *, is_replaced: bool
) -> None:
    """Pass a deleted memory's names, pin and guarded commands to the one that stays."""
    names = [loser.name, *loser.aliases.values_list("key", flat=True)]
    links.add_aliases({winner: names}, merged_from=loser, is_replaced=is_replaced)
    if loser.pinned:
        pinning.set_pinned(actor, agent, names=[winner.name], pinned=True)
    if loser.guarded_commands:
        commands = f"{winner.guarded_commands}\n{loser.guarded_commands}"
        # A credential among them is one that a person has insisted on.
        stop_first.set_commands(
            actor.keeping_credentials(), agent, name=winner.name, commands=commands
        )


def recently_deleted(actor: Actor, agent: Agent) -> QuerySet[Memory]:
    access.require(actor, agent, Right.READ_MEMORY)
    return _deleted_since(agent.pk, clock.restore_cutoff()).order_by("-deleted_at", "name")


def count(actor: Actor, agent: Agent) -> int:
    """Return how many memories are in Recently deleted."""
    access.require(actor, agent, Right.READ_MEMORY)
    return _count_deleted_since(agent.pk, clock.restore_cutoff())[0]


def _deleted_since(agent_id: int, cutoff: datetime) -> QuerySet[Memory]:
    return Memory.objects.filter(agent=agent_id, deleted_at__gt=cutoff)


@compiled
def _count_deleted_since(agent_id: int, cutoff: datetime) -> QuerySet[Memory, int]:
    return _deleted_since(agent_id, cutoff).values_list(ROW_COUNT, flat=True)


def get(actor: Actor, agent: Agent, memory_id: int) -> Memory:
    """Return a deleted memory that can still be restored, or refuse."""
    memory = recently_deleted(actor, agent).filter(pk=memory_id).first()
    if memory is None:
        raise NotFound("That memory is not in Recently deleted. It may have been restored already.")
    return memory


@transaction.atomic
def restore(
    actor: Actor, agent: Agent, *, memory_id: int, name: str = "", displace: bool = False
) -> Memory:
    """Bring a deleted memory back with its history, under `name` if that is given.

    With `displace`, a live memory of the same name is deleted to make way.
    """
    actor.require_person("restore a memory")
    access.lock(actor, agent, Right.EDIT_MEMORY)
    memory = get(actor, agent, memory_id)
    name = text.clean_name(name or memory.name, MEMORY_NAME)
    if name != memory.name:
        redactions.banned_in(agent).require_clean_name(name)
    if displace and reading.memories_in(agent).filter(name=name).exists():
        delete(actor, agent, names=[name], reason="Replaced by a restored memory of the same name")
    try:
        capacity.require_free_names(agent, [name])
    except NameTaken as taken:
        raise NameInUse(str(taken), memory) from None
    capacity.require_room(agent)
    if name == memory.name:
        Alias.objects.filter(merged_from=memory).delete()  # Its links are its own again.
    Memory.objects.filter(pk=memory.pk).update(
        name=name,
        deleted_at=None,
        deleted_by=None,
        deleted_as="",
        deleted_with="",
        deleted_in="",
        deleted_reason="",
    )
    memory.refresh_from_db()
    index.add([memory])
    return memory


@transaction.atomic
def restore_all(actor: Actor, agent: Agent, *, memory_ids: Collection[int]) -> list[Memory]:
    access.lock(actor, agent, Right.EDIT_MEMORY)
    if not memory_ids:
        raise Invalid("No memory is selected.")
    return [restore(actor, agent, memory_id=memory_id) for memory_id in memory_ids]


def erase_now(actor: Actor, agent: Agent, *, memory_id: int) -> str:
    """Erase a deleted memory and its history ahead of the purge, and return its name.

    This cannot be undone.
    """
    with transaction.atomic():
        access.lock(actor, agent, Right.CURATE)
        memory = get(actor, agent, memory_id)
        proposals.end_with_document(actor, Memory.noun, [memory.pk])
        memory.delete()
    index.drop_removed_terms()
    return memory.name


def purge() -> int:
    """Erase the memories that can no longer be restored, with their history.

    Return how many there were, not counting those of expired agents.
    """
    cutoff = clock.restore_cutoff()
    # Erasing an expired agent's memories here leaves little to erase with the agent.
    _erase(Memory.objects.filter(agent__deleted_at__lte=cutoff))
    count = _erase(Memory.objects.filter(deleted_at__lte=cutoff))
    if count:
        index.drop_removed_terms()
    return count


def _erase(expired: QuerySet[Memory]) -> int:
    count = 0
    for agent_id in set(expired.values_list("agent_id", flat=True)):
        # A restore that holds the agent's lock finishes first, and keeps its memory.
        lock = partial(rows.locked, Agent, agent_id)
        count += disk.erase(expired.filter(agent=agent_id), at_once=_ERASED_AT_ONCE, lock=lock)
    return count

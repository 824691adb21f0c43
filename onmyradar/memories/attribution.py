"""Decides whose words a memory holds, and so its group and its mark.

A memory's "group" is `from_owner`, which puts it earlier in a load. Its "mark" is `suspect`, the
reason why its text may be trying to steer a model.
"""

from dataclasses import replace

from onmyradar.agents.models import Agent
from onmyradar.core.actors import Actor, ActorKind, Writer
from onmyradar.core.refusals import Invalid
from onmyradar.memories import suspicion
from onmyradar.memories.models import Memory


def attribute(actor: Actor, memory: Memory, changes: dict[str, str]) -> Actor:
    """Set the memory's group and mark for these changes, and return the actor to write as."""
    changed = memory.changed_fields(changes)
    if changed <= {"type"}:
        return actor.carrying(memory.words)
    content = memory.content | changes
    writer = actor.words_of or actor  # Who approves a proposal carries its proposer's words.
    mark = _mark(writer, memory, content, memory.content)
    if mark and not memory.suspect and memory.guarded_commands and actor.kind != ActorKind.PERSON:
        raise Invalid(
            f"Nothing was saved. That text would mark {memory.name} suspect, which would switch "
            f"off its Stop first. {mark}."
        )
    memory.suspect = mark
    # Saying when a memory is needed, or until when, leaves its words their writer's. Suspect
    # phrases must not pass as that writer's, though.
    keeps_words = changed <= {"type", "when", "until"}
    if keeps_words and not suspicion.reason_for(content["when"], memory.when):
        return actor.carrying(memory.words)
    memory.from_owner |= _is_owners(writer, memory.agent)
    return actor


def attribute_copy(actor: Actor, copy: Memory, original: Memory) -> Actor:
    """Set a copy's group and mark, and return an actor that credits the original's writer."""
    words = original.words
    copy.suspect = original.suspect
    if original.agent.owner_id == copy.agent.owner_id:
        copy.from_owner = original.from_owner
        return actor.carrying(words)
    # To another owner, the same person is another kind of writer.
    words = replace(words, written_as="")
    copy.from_owner = _is_owners(words, copy.agent)
    copy.suspect = original.suspect or _mark(words, copy, original.content, {})
    return actor.carrying(words)


def carry_mark(memory: Memory, reason: str) -> None:
    """Mark the memory as suspect for `reason`, unless that is blank or it has a mark.

    Use it for text that the owner moves but did not write, which would otherwise pass as theirs.
    """
    if reason:
        Memory.objects.filter(pk=memory.pk, suspect="").update(suspect=reason)


def reattribute(memory: Memory) -> None:
    """Work out the writers, group and mark anew for a memory that has moved to another owner."""
    revisions = list(memory.history.defer("body"))
    for record in revisions:
        words = Actor(record.words_author_id or record.author_id, record.words_kind)
        record.writer = words.writer_for(memory.agent.owner_id)
        record.from_owner = _is_owners(words, memory.agent)
    Memory.history.bulk_update(revisions, ["writer", "from_owner"])
    Memory.objects.filter(pk=memory.pk).update(
        writer=revisions[0].writer,
        from_owner=revisions[0].from_owner,
        suspect=memory.suspect or _mark(memory.words, memory, memory.content, {}),
    )


def _is_owners(actor: Actor, agent: Agent) -> bool:
    """Say whether what the actor writes counts as the owner's: typed or imported by them."""
    return actor.writer_for(agent.owner_id) in (Writer.OWNER, Writer.IMPORTED)


def _mark(actor: Actor, memory: Memory, content: dict[str, str], before: dict[str, str]) -> str:
    """Return the suspect mark that the memory has after this write, or "".

    Only the owner's own edit can lift a mark, by taking out what caused it.
    """
    if actor.writer_for(memory.agent.owner_id) == Writer.OWNER:
        return memory.suspect and suspicion.reason_in(content)
    return memory.suspect or suspicion.reason_in(content, before)

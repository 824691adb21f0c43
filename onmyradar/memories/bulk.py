"""Actions on a selection that may be out of date. Each does what it still can, and can be undone."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import transaction

from onmyradar.agents import access, documents, personal, redactions
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.redacted import Redacted
from onmyradar.core.refusals import Invalid, LimitReached, NameTaken, NotFound
from onmyradar.memories import moving, reading, search, trash, writing
from onmyradar.memories.models import Memory, clean_type

NAME_TAKEN = "Still in Recently deleted, as the name is taken"
_GONE = "Deleted meanwhile"
_CHANGED = "Changed since, so left alone"
_FULL = "No room for"


class Selection(NamedTuple):
    """An id cannot be mistaken for a newer memory of the same name."""

    ids: Collection[int] = ()
    names: Collection[str] = ()


class Step(NamedTuple):
    """How an action left one memory. A copy or a move also has the id of the copy that it made."""

    pk: int
    revision: int = 0
    former_type: str = ""
    copy_pk: int = 0


class Receipt(NamedTuple):
    """What `undo` needs, as plain data."""

    action: str
    steps: list[Step]
    at: float


@dataclass
class Outcome:
    memories: list[Memory]  # Those that were acted on.
    left: dict[str, list[str]] = field(default_factory=dict)  # The names of the others, by the reason.
    receipt: Receipt | None = None

    @property
    def names(self) -> list[str]:
        return [memory.name for memory in self.memories]

    def leave(self, reason: str, applies: Callable[[Memory], object]) -> None:
        if left := {memory.pk: memory.name for memory in self.memories if applies(memory)}:
            self.left.setdefault(reason, []).extend(left.values())
            self.memories = [memory for memory in self.memories if memory.pk not in left]

    def record(self, action: str, step: Callable[[Memory], Step] = lambda memory: Step(memory.pk)) -> None:
        self.receipt = Receipt(action, [step(memory) for memory in self.memories], time.time())


@transaction.atomic
def set_pinned(actor: Actor, agent: Agent, selection: Selection, *, pinned: bool) -> Outcome:
    outcome = _select(actor, agent, selection)
    outcome.leave("Already pinned" if pinned else "Not pinned", lambda memory: memory.pinned == pinned)
    if outcome.memories:
        writing.set_pinned(actor, agent, names=outcome.names, pinned=pinned)
        outcome.record("pin" if pinned else "unpin")
    return outcome


@transaction.atomic
def retype(actor: Actor, agent: Agent, selection: Selection, *, type: str) -> Outcome:
    outcome = _select(actor, agent, selection)
    type = clean_type(type)
    outcome.leave(f"Already {type}", lambda memory: memory.type == type)
    if outcome.memories:
        writing.retype(actor, agent, names=outcome.names, type=type)
        outcome.record("retype", lambda before: Step(before.pk, before.revision + 1, before.type))
    return outcome


@transaction.atomic
def delete(actor: Actor, agent: Agent, selection: Selection) -> Outcome:
    outcome = _select(actor, agent, selection)
    trash.delete(actor, agent, names=outcome.names)
    outcome.record("delete")
    return outcome


@transaction.atomic
def copy(actor: Actor, agent: Agent, selection: Selection, *, to: Agent) -> Outcome:
    outcome = _select_for(actor, agent, selection, to, checks_credentials=not actor.keeps_credentials)
    if outcome.memories:
        writing.copy(actor, agent, names=outcome.names, to=to)
        _record_copies(outcome, "copy", to)
    return outcome


@transaction.atomic
def move_to_personal(actor: Actor, agent: Agent, selection: Selection) -> Outcome:
    to = personal.holder(actor)
    outcome = _select_for(actor, agent, selection, to, checks_credentials=False)
    if outcome.memories:
        moving.to_personal(actor, agent, names=outcome.names)
        _record_copies(outcome, "move", to)
    return outcome


def receipt_of_deletion(ids: Collection[int]) -> Receipt:
    return Receipt("delete", [Step(pk) for pk in ids], time.time())


def receipt_of_rewrite(memories: Collection[Memory]) -> Receipt:
    """Return the receipt for a remedy that has just written one revision of each memory."""
    return Receipt("rewrite", [Step(memory.pk, memory.revision) for memory in memories], time.time())


@transaction.atomic
def undo(actor: Actor, agent: Agent, receipt: Receipt) -> Outcome:
    """Leaves each memory that has had later work, which the undo would overwrite."""
    actor.require_person("undo that")
    steps = {step.pk: step for step in receipt.steps}
    copies = Memory.objects.filter(pk__in=[step.copy_pk for step in receipt.steps])
    holder = Agent.objects.filter(pk__in=copies.values("agent")).first() or agent
    _lock(actor, agent, holder)
    outcome = Outcome(search.fetch(Memory.objects.filter(agent=agent).defer("body"), list(steps)))
    if not outcome.memories:
        raise NotFound("There is nothing to undo: those memories are not here.")
    if receipt.action in ("copy", "move"):
        _undo_copies(actor, agent, holder, receipt, outcome)
    elif receipt.action == "delete":
        _restore(actor, agent, receipt, outcome)
    elif receipt.action == "rewrite":
        outcome.leave(_GONE, lambda memory: memory.deleted_at)
        outcome.leave(_CHANGED, lambda memory: memory.revision != steps[memory.pk].revision)
        for memory in outcome.memories:
            before = memory.at(memory.revision - 1).content
            documents.write(actor.carrying(memory.words), memory, before, note=f"Undid r{memory.revision}")
    elif receipt.action == "retype":
        outcome.leave(_GONE, lambda memory: memory.deleted_at)
        outcome.leave(_CHANGED, lambda memory: memory.revision != steps[memory.pk].revision)
        for memory in outcome.memories:
            writing.retype(actor, agent, names=[memory.name], type=steps[memory.pk].former_type)
    else:
        was_pinned = receipt.action == "unpin"
        outcome.leave(_GONE, lambda memory: memory.deleted_at)
        outcome.leave(_CHANGED, lambda memory: memory.pinned == was_pinned)
        if outcome.memories:
            writing.set_pinned(actor, agent, names=outcome.names, pinned=was_pinned)
    return outcome


def _undo_copies(actor: Actor, agent: Agent, holder: Agent, receipt: Receipt, outcome: Outcome) -> None:
    is_move = receipt.action == "move"
    originals = {step.copy_pk: step.pk for step in receipt.steps}
    copies = reading.of(holder).filter(pk__in=originals, revision=1).values_list("pk", "pinned")
    pins = {originals[pk]: pinned for pk, pinned in copies}  # Only a move takes the pin along.
    outcome.leave(_CHANGED, lambda memory: pins.get(memory.pk) != (is_move and memory.pinned))
    if is_move:
        _restore(actor, agent, receipt, outcome)
    undone = {memory.pk for memory in outcome.memories}
    unwanted = reading.of(holder).filter(pk__in=[pk for pk, original in originals.items() if original in undone])
    if names := list(unwanted.values_list("name", flat=True)):
        trash.delete(actor, holder, names=names, reason=f"The {receipt.action} was undone")


def _restore(actor: Actor, agent: Agent, receipt: Receipt, outcome: Outcome) -> None:
    outcome.leave("Already restored", lambda memory: not memory.deleted_at)
    outcome.leave(_CHANGED, lambda memory: memory.deleted_at and memory.deleted_at.timestamp() > receipt.at)
    waiting = outcome.memories
    outcome.memories = []
    for memory in waiting:
        try:
            outcome.memories.append(trash.restore(actor, agent, memory_id=memory.pk))
        except (NameTaken, LimitReached) as refusal:
            outcome.left.setdefault(NAME_TAKEN if isinstance(refusal, NameTaken) else _FULL, []).append(memory.name)


def _select(actor: Actor, agent: Agent, selection: Selection, *others: Agent) -> Outcome:
    _lock(actor, agent, *others)
    names = dict.fromkeys(map(text.one_line, selection.names))
    if not (names or selection.ids):
        raise Invalid("No memory is selected. Tick at least one.")
    named = dict(reading.of(agent).filter(name__in=names).values_list("name", "pk"))
    ids = dict.fromkeys([*selection.ids, *(named[name] for name in names if name in named)])
    outcome = Outcome(search.fetch(Memory.objects.filter(agent=agent), list(ids)))
    if unknown := [name for name in names if name not in named]:
        outcome.left[_GONE] = unknown
    outcome.leave(_GONE, lambda memory: memory.deleted_at)
    if not outcome.memories:
        if unknown:
            reading.named(reading.of(agent), unknown[0])  # Its refusal suggests other names.
        raise NotFound("Nothing was changed: what you selected has been deleted meanwhile.")
    return outcome


def _select_for(actor: Actor, agent: Agent, selection: Selection, to: Agent, *, checks_credentials: bool) -> Outcome:
    """Those that `to` can take."""
    outcome = _select(actor, agent, selection, to)
    taken = set(reading.of(to).values_list("name", flat=True))
    outcome.leave("The name is taken there", lambda memory: memory.name in taken)
    redacted = redactions.of(to)
    outcome.leave("Left out for holding redacted text", lambda memory: _holds(redacted, memory))
    if checks_credentials:
        outcome.leave("Left out for holding a credential", lambda memory: writing.holding_credentials([memory]))
    beyond = set(outcome.names[max(limits.MEMORIES_PER_AGENT - len(taken), 0) :])
    outcome.leave(_FULL, lambda memory: memory.name in beyond)
    return outcome


def _holds(redacted: Redacted, memory: Memory) -> bool:
    is_in_text = any(redacted.masked(value) != value for value in memory.content.values())
    return is_in_text or redacted.masked_name(memory.name) != memory.name


def _record_copies(outcome: Outcome, action: str, to: Agent) -> None:
    ids = dict(reading.of(to).values_list("name", "pk"))
    outcome.record(action, lambda original: Step(original.pk, copy_pk=ids[original.name]))


def _lock(actor: Actor, *agents: Agent) -> None:
    """Always in one order, so that copies in opposite directions cannot wait for each other."""
    for agent in sorted(set(agents), key=lambda agent: agent.pk):
        access.lock(actor, agent, Right.EDIT_MEMORY)

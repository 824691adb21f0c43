"""Acts on a selection of memories that may be out of date.

Each action does what it still can, and can be undone.
"""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import transaction

from onmyradar.agents import documents, personal, redactions
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, LimitReached, NameTaken, NotFound
from onmyradar.memories import copying, moving, pinning, reading, search, trash, writing
from onmyradar.memories.models import Memory, clean_type

NAME_TAKEN = "Still in Recently deleted, as the name is taken"
_GONE = "Deleted meanwhile"
_CHANGED = "Changed since, so left alone"
_REDACTED = "Left out for holding redacted text"
_FULL = "No room for"


class Selection(NamedTuple):
    """The memories that a person ticked, by id or by name.

    An id cannot be mistaken for a newer memory of the same name.
    """

    ids: Collection[int] = ()
    names: Collection[str] = ()


class Step(NamedTuple):
    """How an action left one memory. A copy or replacement also has the new memory's id."""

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
    """What a bulk action did. `memories` were acted on, and `left` names the rest by reason."""

    memories: list[Memory]
    left: dict[str, list[str]] = field(default_factory=dict)
    receipt: Receipt | None = None

    @property
    def names(self) -> list[str]:
        return [memory.name for memory in self.memories]

    def leave(self, reason: str, applies: Callable[[Memory], object]) -> None:
        """Take the memories for which `applies` is true out of the action, noting the reason."""
        if left := {memory.pk: memory.name for memory in self.memories if applies(memory)}:
            self.left.setdefault(reason, []).extend(left.values())
            self.memories = [memory for memory in self.memories if memory.pk not in left]

    def record(
        self, action: str, step: Callable[[Memory], Step] = lambda memory: Step(memory.pk)
    ) -> None:
        """Keep a receipt for `undo`, with one step for each memory that was acted on."""
        self.receipt = Receipt(action, [step(memory) for memory in self.memories], time.time())


@transaction.atomic
def set_pinned(actor: Actor, agent: Agent, selection: Selection, *, pinned: bool) -> Outcome:
    outcome = _select(actor, agent, selection)
    if pinned:
        action, needless = "pin", "Already pinned"
    else:
        action, needless = "unpin", "Not pinned"
    outcome.leave(needless, lambda memory: memory.pinned == pinned)
    if outcome.memories:
        pinning.set_pinned(actor, agent, names=outcome.names, pinned=pinned)
        outcome.record(action)
    return outcome


@transaction.atomic
def retype(actor: Actor, agent: Agent, selection: Selection, *, type: str) -> Outcome:
    """Change the type of the selected memories."""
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
    outcome = _select(actor, agent, selection, to)
    redacted = redactions.banned_in(to)
    outcome.leave(
        _REDACTED, lambda memory: redacted.is_in(*memory.content.values(), name=memory.name)
    )
    if not actor.keeps_credentials:
        outcome.leave(
            "Left out for holding a credential",
            lambda memory: copying.holding_credentials([memory]),
        )
    _leave_without_place(outcome, to)
    if outcome.memories:
        copying.copy(actor, agent, names=outcome.names, to=to)
        _record_copies(outcome, to)
    return outcome


@transaction.atomic
def move_to_personal(actor: Actor, agent: Agent, selection: Selection) -> Outcome:
    to = personal.holder(actor)
    outcome = _select(actor, agent, selection, to)
    _leave_unmovable(actor, outcome, to)
    if outcome.memories:
        moving.to_personal(actor, agent, names=outcome.names)
        outcome.record("move", lambda memory: Step(memory.pk, memory.revision))
    else:
        transaction.set_rollback(True)  # Personal memory may have been made just for this.
    return outcome


def receipt_of_deletion(ids: Collection[int]) -> Receipt:
    return Receipt("delete", [Step(pk) for pk in ids], time.time())


def receipt_of_replacement(old: Memory, new: Memory) -> Receipt:
    return Receipt("replace", [Step(old.pk, copy_pk=new.pk)], time.time())


def receipt_of_rewrite(memories: Collection[Memory]) -> Receipt:
    """Return the receipt for an action that has just written one revision of each memory."""
    return Receipt(
        "rewrite", [Step(memory.pk, memory.revision) for memory in memories], time.time()
    )


@transaction.atomic
def undo(actor: Actor, agent: Agent, receipt: Receipt) -> Outcome:
    """Reverse the action of a receipt, skipping the memories that have changed since."""
    actor.require_person("undo that")
    if receipt.action == "move":
        return _move_back(actor, agent, receipt)
    steps = {step.pk: step for step in receipt.steps}
    copies = Memory.objects.filter(pk__in=[step.copy_pk for step in receipt.steps])
    holder = Agent.objects.filter(pk__in=copies.values("agent")).first() or agent
    moving.lock_in_order(actor, agent, holder)
    outcome = Outcome(search.fetch(Memory.objects.filter(agent=agent).defer("body"), list(steps)))
    if not outcome.memories:
        raise NotFound("There is nothing to undo: those memories are not here.")
    if receipt.action == "copy":
        _undo_copies(actor, holder, receipt, outcome)
    elif receipt.action == "delete":
        _restore(actor, agent, receipt, outcome)
    elif receipt.action == "replace":
        _undo_replacement(actor, agent, copies.filter(agent=agent, revision=1).first(), outcome)
    elif receipt.action == "rewrite":
        _undo_rewrites(actor, steps, outcome)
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
            pinning.set_pinned(actor, agent, names=outcome.names, pinned=was_pinned)
    return outcome


def _undo_rewrites(actor: Actor, steps: dict[int, Step], outcome: Outcome) -> None:
    outcome.leave(_GONE, lambda memory: memory.deleted_at)
    outcome.leave(_CHANGED, lambda memory: memory.revision != steps[memory.pk].revision)
    for memory in outcome.memories:
        before = memory.at(memory.revision - 1).content
        note = f"Undid r{memory.revision}"
        documents.write(actor.carrying(memory.words), memory, before, note=note)


def _undo_replacement(actor: Actor, agent: Agent, new: Memory | None, outcome: Outcome) -> None:
    """Bring back the old memory, unless `new` is None because it has been edited since."""
    outcome.leave(_CHANGED, lambda old: new is None or old not in trash.replaced_by(new))
    if new and outcome.memories:
        trash.take_back_creation(actor, agent, new, reason="Its creation was undone")


def _undo_copies(actor: Actor, holder: Agent, receipt: Receipt, outcome: Outcome) -> None:
    """Delete the copies that nobody has edited, pinned or given Stop first since."""
    originals = {step.copy_pk: step.pk for step in receipt.steps}
    untouched = reading.memories_in(holder).filter(
        pk__in=originals, revision=1, pinned=False, guarded_commands=""
    )
    names = {originals[pk]: name for pk, name in untouched.values_list("pk", "name")}
    outcome.leave(_CHANGED, lambda memory: memory.pk not in names)
    if outcome.memories:
        unwanted = [names[memory.pk] for memory in outcome.memories]
        trash.delete(actor, holder, names=unwanted, reason="The copy was undone")


def _move_back(actor: Actor, agent: Agent, receipt: Receipt) -> Outcome:
    """Move memories back from personal memory to the agent, unless they have changed."""
    holder = personal.holder(actor)
    moving.lock_in_order(actor, agent, holder)
    revisions = {step.pk: step.revision for step in receipt.steps}
    outcome = Outcome(
        search.fetch(Memory.objects.filter(agent__in=[agent, holder]), list(revisions))
    )
    if not outcome.memories:
        raise NotFound("There is nothing to undo: those memories are not here.")
    outcome.leave("Already moved back", lambda memory: memory.agent_id == agent.pk)
    outcome.leave(_GONE, lambda memory: memory.deleted_at)
    outcome.leave(_CHANGED, lambda memory: memory.revision != revisions[memory.pk])
    _leave_unmovable(actor, outcome, agent)
    if outcome.memories:
        moving.move(actor, holder, names=outcome.names, to=agent)
    return outcome


def _restore(actor: Actor, agent: Agent, receipt: Receipt, outcome: Outcome) -> None:
    """Restore the memories of `outcome`, and note in it those that cannot come back."""
    outcome.leave("Already restored", lambda memory: not memory.deleted_at)
    outcome.leave(
        _CHANGED, lambda memory: memory.deleted_at and memory.deleted_at.timestamp() > receipt.at
    )
    waiting = outcome.memories
    outcome.memories = []
    for memory in waiting:
        try:
            outcome.memories.append(trash.restore(actor, agent, memory_id=memory.pk))
        except NameTaken:
            outcome.left.setdefault(NAME_TAKEN, []).append(memory.name)
        except LimitReached:
            outcome.left.setdefault(_FULL, []).append(memory.name)


def _select(actor: Actor, agent: Agent, selection: Selection, *others: Agent) -> Outcome:
    """Lock the agents, and return the selected memories that are live. Refuse if none is."""
    moving.lock_in_order(actor, agent, *others)
    names = dict.fromkeys(map(text.one_line, selection.names))
    if not (names or selection.ids):
        raise Invalid("No memory is selected. Tick at least one.")
    named = dict(reading.memories_in(agent).filter(name__in=names).values_list("name", "pk"))
    ids_of_names = [named[name] for name in names if name in named]
    ids = dict.fromkeys([*selection.ids, *ids_of_names])
    outcome = Outcome(search.fetch(Memory.objects.filter(agent=agent), list(ids)))
    if unknown := [name for name in names if name not in named]:
        outcome.left[_GONE] = unknown
    outcome.leave(_GONE, lambda memory: memory.deleted_at)
    if not outcome.memories:
        if unknown:
            # This raises a refusal that suggests other names.
            raise reading.missing(actor, agent, unknown[0])
        raise NotFound("Nothing was changed: what you selected has been deleted meanwhile.")
    return outcome


def _leave_unmovable(actor: Actor, outcome: Outcome, to: Agent) -> None:
    """Take out of the action the memories that the actor cannot move to that agent."""
    redacted = redactions.banned_in(to)
    outcome.leave(
        "Others wrote it, so only the owner can move",
        lambda memory: not moving.may_move(actor, memory),
    )
    outcome.leave(_REDACTED, lambda memory: moving.ever_held(redacted, memory))
    _leave_without_place(outcome, to)


def _leave_without_place(outcome: Outcome, to: Agent) -> None:
    """Take out of the action the memories whose name is taken at `to`, or that do not fit."""
    taken = set(reading.memories_in(to).values_list("name", flat=True))
    outcome.leave("The name is taken there", lambda memory: memory.name in taken)
    beyond = set(outcome.names[max(limits.MEMORIES_PER_AGENT - len(taken), 0) :])
    outcome.leave(_FULL, lambda memory: memory.name in beyond)


def _record_copies(outcome: Outcome, to: Agent) -> None:
    ids = dict(reading.memories_in(to).values_list("name", "pk"))
    outcome.record("copy", lambda original: Step(original.pk, copy_pk=ids[original.name]))

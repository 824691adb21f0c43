"""Reverses what agents did, by new revisions and Recently deleted, so that the reversal can be reversed too."""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.db import transaction

from onmyradar.agents import access, sessions
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent, SessionChange
from onmyradar.briefs import brief_reading, brief_writing
from onmyradar.briefs.models import Brief
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid, NameTaken, NotFound, Refusal
from onmyradar.memories import trash, writing
from onmyradar.memories.models import Memory
from onmyradar.review import changes, edits
from onmyradar.review.edits import Edit
from onmyradar.squads import layers


@dataclass
class Outcome:
    """Each edit, with a sentence on what became of it."""

    reversed: list[tuple[Edit, str]] = field(default_factory=list)
    left: list[tuple[Edit, str]] = field(default_factory=list)


class NameInUse(NameTaken):
    """A forgotten memory cannot come back until a person chooses between it and its newer namesake."""

    def __init__(self, message: str, memory: Memory) -> None:
        super().__init__(message)
        self.memory = memory


@transaction.atomic
def undo_session(actor: Actor, agent: Agent, *, session_id: str, dry_run: bool = False) -> Outcome:
    """A dry run does the same work and rolls it back, so a preview cannot differ from the deed."""
    rights = access.lock(actor, agent, Right.READ_PROMPT)
    session, outcome = changes.session(actor, agent, session_id), Outcome()
    made = changes.visible(actor, agent).filter(session=session)
    runs = edits.runs_of(made)
    if not may_undo(rights) or not any(edit.is_editable(rights) for edit in edits.of(runs)):
        raise Forbidden(f"You may not change what this session changed. Ask {agent.owner}.")
    for run in runs:
        for edit in edits.of([run]):  # Read afresh: reversing a later edit may have changed its subject.
            try:
                with transaction.atomic():
                    outcome.reversed.append((edit, _reverse(actor, agent, edit)))
            except Refusal as refusal:
                outcome.left.append((edit, str(refusal)))
    sessions.end(session)
    changes.mark_reviewed(actor, agent, [change.pk for change in made])
    transaction.set_rollback(dry_run)
    return outcome


@transaction.atomic
def revert(actor: Actor, agent: Agent, *, change_ids: Collection[int]) -> tuple[Edit, str]:
    access.lock(actor, agent, Right.READ_PROMPT)
    found = edits.of(edits.runs_of(changes.visible(actor, agent).filter(pk__in=change_ids)))
    if len(found) != 1:
        raise NotFound("That change is no longer there. Reload the page.")
    [edit] = found
    done = _reverse(actor, agent, edit)
    changes.mark_reviewed(actor, agent, edit.ids)
    return edit, done


def taken_back(actor: Actor, agent: Agent, *, session_id: str) -> list[tuple[Edit, str]]:
    """What people have reversed of a session so far, as an `Outcome` lists it."""
    made = changes.visible(actor, agent).filter(session=session_id, is_taken_back=True)
    return [(edit, _result_of(edit)) for edit in edits.of(edits.runs_of(made))]


def may_undo(rights: Access) -> bool:
    return rights.edits_memory or rights.edits_prompt


def obstacle(actor: Actor, edit: Edit) -> str:
    """Why the edit cannot be reversed without overwriting someone's later work, or ""."""
    subject = edit.subject
    if isinstance(subject, Brief) and edit.created:
        return "The session created this brief. Deleting one cannot be undone, so that is left to its owner."
    if isinstance(subject, Brief) and brief_reading.get(actor, subject.agent, subject.name).is_behind:
        return "It has a revision that is newer than your share. Press Update first."
    if isinstance(subject, Memory):
        if subject.deleted_at and not (edit.forgot and subject.deleted_in == edit.changes[0].session_id):
            return "It has been deleted since."
        if edit.forgot and not subject.deleted_at and (edit.created or edit.before == edit.after):
            return "A person has restored it since."
        if edit.created and subject.pinned:
            return "A person has pinned it since."
        if edit.created and subject.aliases.exists():
            return "Another memory has been merged into it since."
    if not getattr(subject, "deleted_at", None) and subject.content == edit.before != edit.after:
        return "It has been taken back already."
    if subject.content != edit.after:
        by = f"{subject.tool or 'an agent'} for {subject.author}" if subject.session_id else subject.author
        return f"It has been changed since, by {by} (r{subject.revision})."
    return ""


def _reverse(actor: Actor, agent: Agent, edit: Edit) -> str:
    subject = edit.subject
    if reason := obstacle(actor, edit):
        raise Invalid(reason)
    actor = actor.keeping_credentials()  # What comes back was stored before.
    if edit.revision_before:
        actor = actor.carrying(subject.at(edit.revision_before).words)
    if isinstance(subject, Memory):
        _reverse_memory(actor, agent, subject, edit)
    elif isinstance(subject, Brief):
        brief_writing.revise(actor, agent, name=subject.name, base=subject.revision, note=_note(edit), **edit.before)
    else:
        layers.save(actor, subject.holder, subject.kind, base=subject.revision, note=_note(edit), **edit.before)
    SessionChange.objects.filter(pk__in=edit.ids).update(is_taken_back=True)
    return _result_of(edit)


def _reverse_memory(actor: Actor, agent: Agent, memory: Memory, edit: Edit) -> None:
    if edit.created:
        if not memory.deleted_at:
            trash.delete(actor, agent, names=[memory.name], reason=_note(edit))
        return
    if memory.deleted_at:
        try:
            trash.restore(actor, agent, memory_id=memory.pk)
        except NameTaken as taken:
            raise NameInUse(str(taken), memory) from taken
    number = edit.revision_before
    writing.bring_back(actor, agent, name=memory.name, number=number, base=memory.revision, note=_note(edit))


def _result_of(edit: Edit) -> str:
    if edit.created:
        return "To Recently deleted."
    if edit.forgot:
        return f"Out of Recently deleted, as at r{edit.revision_before}."
    return f"Back to the text of r{edit.revision_before}." if edit.revision_before else "Empty again."


def _note(edit: Edit) -> str:
    return f"Took back an agent's change of {edit.at:%Y-%m-%d %H:%M} UTC"

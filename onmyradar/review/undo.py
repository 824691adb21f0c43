"""Reverse what agents did.

A reversal only adds revisions and uses Recently deleted, so it can be reversed too.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone

from onmyradar.agents import access, documents, freezing, sessions
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent, Proposal, SessionChange
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid, Refusal
from onmyradar.core.revisions import Revisioned
from onmyradar.review import approval, changes, edits
from onmyradar.review.edits import Edit


@dataclass
class Outcome:
    """This lists each edit of an undone session, with a sentence on what became of it."""

    reversed: list[tuple[Edit, str]] = field(default_factory=list)
    left: list[tuple[Edit, str]] = field(default_factory=list)
    # These briefs had a verification or a choice of paths taken back, rather than text.
    unvouched: list[Revisioned] = field(default_factory=list)
    rejected: list[Proposal] = field(default_factory=list)
    # Other sessions have a part in these proposals, so they go on waiting.
    still_proposed: list[Proposal] = field(default_factory=list)


@transaction.atomic
def undo_session(actor: Actor, agent: Agent, *, session_id: str, dry_run: bool = False) -> Outcome:
    """Reverse every edit of a session that can be reversed, and end the session.

    A dry run does the same work and rolls it back, so a preview cannot differ from the real undo.
    """
    rights = access.lock(actor, agent, Right.READ_PROMPT)
    session = changes.session(actor, agent, session_id)
    outcome = Outcome()
    made = changes.visible(actor, agent).filter(session=session)
    runs = edits.runs_of(made)
    may_reverse = any(edit.is_editable(rights) for edit in edits.from_runs(runs))
    has_proposed = approval.changed_in(actor, agent, session.pk).exists()
    if not may_undo(rights) or not (may_reverse or has_proposed):
        raise Forbidden(f"You may not change what this session changed. Ask {agent.owner}.")
    dealt_with = []
    for run in runs:
        # The document is read afresh, because reversing a later edit may have changed it.
        for edit in edits.from_runs([run]):
            try:
                with transaction.atomic():
                    outcome.reversed.append((edit, _reverse(actor, edit)))
            except Refusal as refusal:
                outcome.left.append((edit, str(refusal)))
                if not _is_taken_back(edit):
                    continue  # It stays in the queue.
            dealt_with += edit.ids
    for kind in documents.kinds():
        outcome.unvouched += kind.take_back_vouching(rights, session.pk)
    outcome.rejected, outcome.still_proposed = approval.reject_session(rights, session.pk)
    sessions.end(session)
    changes.mark_reviewed(actor, agent, dealt_with)
    transaction.set_rollback(dry_run)
    return outcome


@transaction.atomic
def revert(actor: Actor, agent: Agent, *, change_ids: Collection[int]) -> tuple[Edit, str]:
    """Reverse one edit and mark it as reviewed. Return it with a sentence on the result."""
    access.lock(actor, agent, Right.READ_PROMPT)
    edit = changes.one_edit(actor, agent, change_ids)
    done = _reverse(actor, edit)
    changes.mark_reviewed(actor, agent, edit.ids)
    return edit, done


def taken_back(actor: Actor, agent: Agent, *, session_id: str) -> list[tuple[Edit, str]]:
    """Return the session's edits that people have reversed, each with a sentence on the result."""
    made = changes.visible(actor, agent).filter(session=session_id, is_taken_back=True)
    return [(edit, _result_of(edit)) for edit in edits.from_runs(edits.runs_of(made))]


def may_undo(rights: Access) -> bool:
    return rights.edits_memory or rights.edits_prompt


def obstacle(actor: Actor, edit: Edit) -> str:
    """Return why the edit cannot be reversed, such as someone's later work, or "" if it can."""
    subject = edit.subject
    if _is_taken_back(edit):
        return "It has been taken back already."
    if reason := edit.kind.obstacle(subject, edit.change):
        return reason
    if edit.kind.is_freezable and freezing.seen_revision(actor, subject) < subject.revision:
        return "It has a revision that is newer than your share. Press Update first."
    if subject.content != edit.after and (edit.created or edit.without_it is None):
        by = str(subject.author)
        if subject.session_id:
            by = f"{subject.tool or 'an agent'} for {by}"
        return f"It has been changed since, by {by} (r{subject.revision})."
    return ""


def _is_taken_back(edit: Edit) -> bool:
    """Say whether the edit is gone from the document, by a revert or by anyone's later edit."""
    subject = edit.subject
    was_reverted = all(change.is_taken_back for change in edit.changes)
    if edit.only_vouched:
        return was_reverted
    if edit.created or edit.kind.is_deleted(subject):
        return was_reverted and edit.created and edit.kind.is_deleted(subject)
    if subject.content == edit.after:  # Even a revert can have been taken back.
        return was_reverted and edit.forgot
    return was_reverted or (edit.before != edit.after and edit.without_it == subject.content)


def _reverse(actor: Actor, edit: Edit) -> str:
    """Reverse the edit and return a sentence on the result. Refuse if there is an obstacle."""
    if reason := obstacle(actor, edit):
        raise Invalid(reason)
    change = edit.change
    if edit.subject.content != edit.after:
        change = change._replace(merged=edit.without_it)
    # What comes back was stored before, so a credential in it passes.
    result = _result_of(edit)
    edit.kind.reverse(actor.keeping_credentials(), edit.subject, change, _note(edit))
    SessionChange.objects.filter(pk__in=edit.ids).update(is_taken_back=True)
    return result


def _result_of(edit: Edit) -> str:
    """Describe what reversing the edit does, in words that are true both before and after."""
    if edit.replaced:
        return f"To Recently deleted, and {edit.replaced[0]} comes back."
    if edit.created and edit.forgot:
        return "It stays in Recently deleted."
    if edit.created:
        return "To Recently deleted."
    if edit.only_vouched:
        return "Its verification and paths are as they were before."
    if edit.forgot:
        return f"Out of Recently deleted, as at r{edit.revision_before}."
    if edit.subject.content not in (edit.before, edit.after):
        return "Its own lines are reversed. What was written since stays."
    if edit.revision_before:
        return f"Back to the text of r{edit.revision_before}."
    return "Empty again."


def _note(edit: Edit) -> str:
    """Return the note for the revision that reverses the edit."""
    return f"Took back an agent's change of {timezone.localtime(edit.at):%Y-%m-%d %H:%M %Z}"

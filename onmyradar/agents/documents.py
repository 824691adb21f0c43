"""Holds what all of an agent's documents share.

That is the one way to write, and the defaults of a kind.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

from django.db import transaction
from django.db.models import Model, QuerySet
from django.urls import reverse

from onmyradar.accounts import time_zones
from onmyradar.agents import access, freezing, proposals, redactions, sessions
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent, Grant, Proposal
from onmyradar.core import credential_guard, text
from onmyradar.core.actors import Actor
from onmyradar.core.kinds import Kind, every, named
from onmyradar.core.redacted import Redacted
from onmyradar.core.refusals import NotFound
from onmyradar.core.revisions import Base, Revisioned, clean_note, save_all, stamp
from onmyradar.search import index


class Change(NamedTuple):
    """What one session did to one document."""

    session_id: str
    created: bool
    forgot: bool
    revision_before: int
    revision_after: int
    only_vouched: bool = False
    # If others have written since, this is the current text without the change.
    merged: Mapping[str, str] | None = None


class Prepared(NamedTuple):
    """A revision that has passed the guards, and is not stored yet."""

    document: Any
    derived: Any
    is_new: bool
    # This is False if nothing that is searched or linked has changed.
    is_reworded: bool = True


class DocumentKind(Kind):
    """A kind of document that belongs to an agent or a company.

    The defaults suit a model with `agent` and `name` fields, whose access follows the agent's
    memory.
    """

    read_right = Right.READ_MEMORY
    edit_right = Right.EDIT_MEMORY
    may_be_personal = False
    is_written_by_agents = True
    # If a share can be frozen at a revision, `frozen_revisions` says at which.
    is_freezable = False
    # Review prefetches these relations, because `obstacle` reads them.
    read_by_obstacle: tuple[str, ...] = ()
    related: tuple[str, ...] = ("agent__owner", "author")
    # This names its file in an export's `_agent/` folder, if it has one there.
    export_path = ""

    def address(self, document: Any) -> str:
        return reverse(
            "document",
            args=[document.agent.owner.username, document.agent.name, self.noun, document.pk],
        )

    def holder_of(self, document: Any) -> Any:
        """Return the agent or company that the document belongs to."""
        return document.agent

    def held_by(self, holder: Model) -> QuerySet[Any]:
        """Return all of a holder's documents, deleted ones too, without checking access."""
        if isinstance(holder, Agent):
            return self.model.objects.filter(agent=holder)
        return self.model.objects.none()

    def within_reach(self, actor: Actor) -> QuerySet[Any]:
        """Return the documents of the agents that the actor may read, ignoring any freeze."""
        holders = access.agents_for(actor, self.read_right, with_personal=self.may_be_personal)
        return self.model.objects.filter(agent__in=holders)

    def readable(self, actor: Actor) -> QuerySet[Any]:
        return freezing.with_seen_revision(actor, self.within_reach(actor)).filter(
            seen_revision__gt=0
        )

    def of_agent(self, actor: Actor, agent: Agent) -> list[Any]:
        """Return the agent's documents of this kind, each at the revision that the actor sees."""
        order = "name" if self.has_name else "pk"
        found = self.readable(actor).filter(agent=agent).order_by(order)
        return [document.at(document.seen_revision) for document in found]

    def find(self, actor: Actor, agent: Agent, name: str) -> Any:
        """Return the agent's document of this name as the actor sees it, or None."""
        for document in self.of_agent(actor, agent):
            if str(document) == name:
                return document
        return None

    def may_edit(self, rights: Access, document: Any) -> bool:
        return rights.allows(self.edit_right)

    def create(
        self, actor: Actor, agent: Agent, name: str, content: Mapping[str, str], *, note: str = ""
    ) -> Any:
        return self.save(actor, self.model(agent=agent, name=name), content, base=None, note=note)

    @transaction.atomic
    def save(
        self, actor: Actor, document: Any, changes: Mapping[str, str], *, base: Base, note: str = ""
    ) -> Any:
        access.lock(actor, document.agent, self.edit_right)
        if document.pk:
            current = self.model.objects.get(pk=document.pk)
            action = "update"
        else:
            current = document
            action = "create"
        write(actor, current, changes, action=action, base=base, note=note)
        return current

    def log(self, actor: Actor, document: Any, action: str) -> None:
        """Record an agent's write for Review, or refuse it if it is over the allowance."""
        sessions.record_change(actor, document, action)

    def derive(self, document: Any) -> Any:
        """Work out from the document's text what `store_derived` keeps. This needs no lock."""

    def store_derived(self, prepared: Sequence[Prepared]) -> None:
        """Update the tables that are derived from these documents' text, such as their links."""

    def rederive(self, document: Any) -> None:
        """Update derived tables and the search index after text changed without a revision."""
        _refresh(self, [Prepared(document, self.derive(document), is_new=False)])

    def search_scope(self, document: Any) -> str:
        return f"agent{document.agent_id}"

    def whole_scopes(self, actor: Actor) -> list[str] | None:
        """Return the search scopes in which the actor may read everything, or None.

        A kind with too many documents to list returns scopes. None means that a search lists them
        with `searchable`.
        """
        return None

    def searchable(self, actor: Actor) -> QuerySet[Any]:
        """Return the documents that the actor's search covers, with their related rows."""
        return self.readable(actor).select_related(*self.related)

    def frozen_revisions(self, grants: QuerySet[Grant]) -> QuerySet[Any, Any]:
        """Return a subquery for the revision at which the grants freeze `OuterRef("pk")`."""
        raise NotImplementedError

    def freeze(self, grant: Grant, document: Any) -> None:
        """Freeze the share at this revision of the document."""

    def thaw(self, grant: Grant) -> None:
        """Unfreeze the share's documents of this kind, so that it follows updates again."""

    def share_key(self, document: Any) -> str:
        """Return the key that identifies the document among a frozen share's updates."""
        return index.key_of(document)

    def stands_out(self, document: Any) -> bool:
        """Say whether every later session is given the document, which Review ranks higher."""
        return False

    def suspect_mark(self, document: Any) -> str | None:
        """Return why the document is suspect, "" if it is not, or None if it cannot be marked."""
        return None

    def replaced_by(self, document: Any) -> list[Any]:
        """Return the deleted documents that this one was created to replace."""
        return []

    def obstacle(self, document: Any, change: Change) -> str:
        """Return why the change cannot be reversed, whatever the text is now, or else ""."""
        if change.created:
            return (
                f"The session created this {self.noun}. "
                "Deleting one cannot be undone, so that is left to its owner."
            )
        return ""

    def reverse(self, actor: Actor, document: Any, change: Change, note: str) -> None:
        """Undo a session's change by saving the text without it as a new revision."""
        if change.merged:
            revision = document.revision
            self.restore(
                actor, document, number=revision, base=revision, note=note, content=change.merged
            )
        elif change.revision_before:
            self.restore(
                actor, document, number=change.revision_before, base=document.revision, note=note
            )
        else:
            self.save(
                actor,
                document,
                dict.fromkeys(document.content_fields, ""),
                base=document.revision,
                note=note,
            )

    def place_of(self, document: Any) -> dict[str, Any]:
        """Return the fields by which a proposal finds the document, beside its agent and name."""
        return {}

    def current_for(self, actor: Actor, proposal: Proposal) -> Any:
        """Return the live document that has the proposal's name, or None."""
        return self.find(actor, proposal.agent, proposal.name)

    def carry_out(
        self, actor: Actor, proposal: Proposal, current: Any, content: Mapping[str, str], note: str
    ) -> Any:
        """Do what an approved proposal asks for, with this text, and return the document."""
        if current is None:
            return self.create(actor, proposal.agent, proposal.name, content, note=note)
        return self.save(actor, current, content, base=current.revision, note=note)

    def take_back_vouching(self, rights: Access, session_id: str) -> list[Any]:
        """Withdraw what a session vouched for without a revision, and return those documents."""
        return []


def kinds() -> list[DocumentKind]:
    return cast(list[DocumentKind], every())


def exported_kinds() -> list[DocumentKind]:
    """Return the kinds that have a file in an export's `_agent/` folder."""
    return [kind for kind in kinds() if kind.export_path]


def kind_named(noun: str) -> DocumentKind:
    return cast(DocumentKind, named(noun))


def kind_of(document: Revisioned | type[Revisioned]) -> DocumentKind:
    return kind_named(document.noun)


def get(actor: Actor, agent: Agent, *, noun: str, document_id: int) -> Any:
    """Return one of the agent's documents at the revision that the actor sees, or refuse."""
    kind = named(noun)
    document = kind.readable(actor).filter(agent=agent, pk=document_id).first()
    if document is None or kind.is_deleted(document):
        raise NotFound(f"{agent} has no such {noun}.")
    return document.at(document.seen_revision)


def write(
    actor: Actor,
    document: Revisioned,
    changes: Mapping[str, str],
    *,
    action: str = "update",
    base: Base = None,
    note: str = "",
) -> bool:
    """Prepare and store the document's next revision. Return False if nothing would change.

    The caller has checked access, and holds the lock under which it read the document.
    `base` is the revision that the writer saw.
    """
    changes = document.cleaned(changes)
    document.require_unchanged(base)
    note = clean_note(note)
    if document.revision and document.content | changes == document.content:
        return False
    redacted = redactions.banned_in(kind_of(document).holder_of(document))
    store(actor, [prepare(actor, document, changes, redacted, note=note)], action=action)
    return True


def prepare(
    actor: Actor, document: Revisioned, changes: Mapping[str, str], redacted: Redacted, *, note: str
) -> Prepared:
    """Pass clean changes through the guards, and turn the instance into its next revision.

    Every write of every kind comes through here. It is the slow part, and queries nothing.
    """
    kind = kind_of(document)
    is_new = document.revision == 0
    if is_new:
        redacted.require_clean_name(getattr(document, "name", ""))

    def guarded(field: str, new: str, before: str = "") -> str:
        new = redacted.checked(actor, field, new, before)
        if document.refuses_credentials:
            return credential_guard.without_credentials(actor, field, new, before)
        return new

    note = guarded("note", note)
    changes = {
        field: guarded(field, new, getattr(document, field)) for field, new in changes.items()
    }
    texts_before = None if is_new else index.texts_of(document)
    stamp(document, actor, changes, owner_id=kind.holder_of(document).owner_id, note=note)
    if not is_new and index.texts_of(document) == texts_before:
        return Prepared(document, None, is_new, is_reworded=False)
    return Prepared(document, kind.derive(document), is_new)


def store(actor: Actor, prepared: Sequence[Prepared], *, action: str) -> None:
    """Save prepared revisions of one kind, log them for Review, and index them.

    Call it under the lock. A change that must wait for approval is stored as a proposal instead.
    """
    direct = []
    for each in prepared:
        if proposals.must_wait(actor, each.document):
            _store_proposal(actor, each.document, action, {})
        else:
            direct.append(each)
    if direct:
        _store_revisions(actor, direct, action)


def propose(actor: Actor, document: Revisioned, action: str, **wishes: Any) -> None:
    """Propose a change that leaves the text as it is. `wishes` are fields of `Proposal`."""
    document.revision += 1
    _store_proposal(actor, document, action, wishes)


def _store_proposal(
    actor: Actor, changed: Revisioned, action: str, wishes: Mapping[str, Any]
) -> None:
    proposal = proposals.next_revision(actor, changed, kind_of(changed).place_of(changed), wishes)
    _store_revisions(actor, [Prepared(proposal, None, is_new=proposal.pk is None)], action)
    changed.proposal = proposal
    changed.revision = proposal.base_revision + proposal.revision


def _store_revisions(actor: Actor, prepared: Sequence[Prepared], action: str) -> None:
    kind = kind_of(prepared[0].document)
    save_all([each.document for each in prepared])
    for each in prepared:
        kind.log(actor, each.document, action)
    if reworded := [each for each in prepared if each.is_reworded]:
        _refresh(kind, reworded)


def _refresh(kind: DocumentKind, prepared: list[Prepared]) -> None:
    """Update the derived tables and the search index for these documents."""
    kind.store_derived(prepared)
    if not kind.is_searched:
        return
    if first := [each.document for each in prepared if each.is_new]:
        index.add(first)
    later = [each.document for each in prepared if not each.is_new]
    if live := [document for document in later if not kind.is_deleted(document)]:
        index.replace_all(live)


def with_addition(actor: Actor, body: str, addition: str, *, subject: str) -> str:
    """Return the body with a checked addition, dated in the person's time zone."""
    addition = credential_guard.checked_addition(actor, addition, to=body)
    return text.with_dated_paragraph(body, addition, subject=subject, day=time_zones.today(actor))

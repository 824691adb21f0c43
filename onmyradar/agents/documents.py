"""What the documents of agents share: which revision an actor sees, the one way to write, and a kind's defaults."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple, cast

from django.db import transaction
from django.db.models import Case, Exists, F, Model, OuterRef, QuerySet, Subquery, When
from django.urls import reverse

from onmyradar.accounts import time_zones
from onmyradar.agents import access, redactions, sessions
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent, Grant
from onmyradar.core import guard, text
from onmyradar.core.actors import Actor
from onmyradar.core.kinds import Kind, every, named, of
from onmyradar.core.refusals import NotFound
from onmyradar.core.revisions import Base, Revisioned, save_revision
from onmyradar.search import index


class Change(NamedTuple):
    """What one session did to one document."""

    session_id: str
    created: bool
    forgot: bool
    revision_before: int
    revision_after: int
    only_vouched: bool = False
    merged: Mapping[str, str] | None = (
        None  # The text without this change, if others have written since.
    )


class DocumentKind(Kind):
    """The defaults suit a model with `agent` and `name` fields, whose access follows the agent's memory."""

    read_right = Right.READ_MEMORY
    edit_right = Right.EDIT_MEMORY
    may_be_personal = False
    is_written_by_agents = True
    is_freezable = False  # If so, `frozen_revisions` says at which revision.
    read_by_obstacle: tuple[str, ...] = ()
    related: tuple[str, ...] = ("agent__owner", "author")
    export_path = ""  # Its file in an export's `_agent/` folder, if it has one there.

    def address(self, document: Any) -> str:
        return reverse(
            "document",
            args=[document.agent.owner.username, document.agent.name, self.noun, document.pk],
        )

    def holder_of(self, document: Any) -> Any:
        """Return the agent or company that the document belongs to."""
        return document.agent

    def held_by(self, holder: Model) -> QuerySet[Any]:
        """Deleted ones too, and without a check of access."""
        return (
            self.model.objects.filter(agent=holder)
            if isinstance(holder, Agent)
            else self.model.objects.none()
        )

    def within_reach(self, actor: Actor) -> QuerySet[Any]:
        holders = access.agents_for(actor, self.read_right, with_personal=self.may_be_personal)
        return self.model.objects.filter(agent__in=holders)

    def readable(self, actor: Actor) -> QuerySet[Any]:
        return with_seen_revision(actor, self.within_reach(actor)).filter(seen_revision__gt=0)

    def of_agent(self, actor: Actor, agent: Agent) -> list[Any]:
        """Each at the revision that the actor sees."""
        found = self.readable(actor).filter(agent=agent).order_by("name" if self.has_name else "pk")
        return [document.at(document.seen_revision) for document in found]

    def find(self, actor: Actor, agent: Agent, name: str) -> Any:
        return next(
            (document for document in self.of_agent(actor, agent) if str(document) == name), None
        )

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
        current = self.model.objects.get(pk=document.pk) if document.pk else document
        write(
            actor,
            current,
            changes,
            action="update" if document.pk else "create",
            base=base,
            note=note,
        )
        return current

    def log(self, actor: Actor, document: Any, action: str) -> None:
        sessions.record_change(actor, document, action)

    def rederive(self, document: Any) -> None:
        """Brings what is made from its text up to date."""
        if self.is_searched and not self.is_deleted(document):
            index.replace(document)

    def search_scope(self, document: Any) -> str:
        return f"agent{document.agent_id}"

    def whole_scopes(self, actor: Actor) -> list[str] | None:
        """For a kind of which there are too many to list: scopes that hold only what the actor may read."""
        return None

    def searchable(self, actor: Actor) -> QuerySet[Any]:
        return self.readable(actor).select_related(*self.related)

    def frozen_revisions(self, grants: QuerySet[Grant]) -> QuerySet[Any, Any]:
        """What these grants keep of the document `OuterRef("pk")`."""
        raise NotImplementedError

    def freeze(self, grant: Grant, document: Any) -> None:
        """Has the share run this revision."""

    def thaw(self, grant: Grant) -> None:
        """Has the share follow updates."""

    def share_key(self, document: Any) -> str:
        return index.key_of(document)

    def stands_out(self, document: Any) -> bool:
        """In Review: whether every later session is given it."""
        return False

    def suspect_mark(self, document: Any) -> str | None:
        """None for a kind that carries no mark."""
        return None

    def obstacle(self, document: Any, change: Change) -> str:
        """Why the change cannot be reversed, whatever the document says now; or ""."""
        if change.created:
            return f"The session created this {self.noun}. Deleting one cannot be undone, so that is left to its owner."
        return ""

    def reverse(self, actor: Actor, document: Any, change: Change, note: str) -> None:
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

    def take_back_vouching(self, rights: Access, session_id: str) -> list[Any]:
        """What a session said of documents without writing a revision. Returns those documents."""
        return []


def kinds() -> list[DocumentKind]:
    return cast(list[DocumentKind], every())


def exported_kinds() -> list[DocumentKind]:
    return [kind for kind in kinds() if kind.export_path]


def kind_of(document: Revisioned | type[Revisioned]) -> DocumentKind:
    return cast(DocumentKind, of(document))


def get(actor: Actor, agent: Agent, *, noun: str, document_id: int) -> Any:
    """At the revision that the actor sees."""
    kind = named(noun)
    document = kind.readable(actor).filter(agent=agent, pk=document_id).first()
    if document is None or kind.is_deleted(document):
        raise NotFound(f"{agent} has no such {noun}.")
    return document.at(document.seen_revision)


def frozen_grants(actor: Actor) -> QuerySet[Grant]:
    return Grant.objects.filter(user_id=actor.user_id, frozen_prompt_revision__isnull=False)


def with_seen_revision(actor: Actor, documents: QuerySet[Any]) -> QuerySet[Any]:
    """Adds `seen_revision`: the latest, unless a share is frozen. It is null for what was added after the freeze."""
    kind = kind_of(documents.model)
    if not kind.is_freezable:
        return documents.annotate(seen_revision=F("revision"))
    grants = frozen_grants(actor)
    frozen = kind.frozen_revisions(grants)
    is_frozen = Exists(grants.filter(agent=OuterRef("agent")))
    return documents.annotate(
        seen_revision=Case(When(is_frozen, then=Subquery(frozen)), default=F("revision"))
    )


def may_be_frozen(rights: Access) -> bool:
    """If not, the actor sees the latest of everything, and `with_seen_revision` can be spared."""
    return rights.grant is not None and not rights.grant.follows_updates


def seen_revision(actor: Actor, document: Revisioned) -> int:
    found = with_seen_revision(actor, type(document)._default_manager.filter(pk=document.pk))
    return found.values_list("seen_revision", flat=True).get() or 0


def current_and_older(documents: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    """Those with a `seen_revision` that is the latest, and the others as they stood then."""
    documents = list(documents)
    current = [document for document in documents if document.seen_revision == document.revision]
    older = [
        document.at(document.seen_revision)
        for document in documents
        if document.seen_revision < document.revision
    ]
    return current, older


def write(
    actor: Actor,
    document: Revisioned,
    changes: Mapping[str, str],
    *,
    action: str = "update",
    base: Base = None,
    note: str = "",
    at: datetime | None = None,
) -> bool:
    """False if nothing changed. The caller has checked access, and holds the lock under which it read the document."""
    kind = kind_of(document)
    changes = document.cleaned(changes)
    holder = kind.holder_of(document)
    redacted = redactions.of(holder)
    texts_before = index.texts_of(document) if document.revision else None
    if not save_revision(
        document,
        actor,
        changes,
        owner_id=holder.owner_id,
        redacted=redacted,
        base=base,
        note=note,
        at=at,
    ):
        return False
    kind.log(actor, document, action)
    if index.texts_of(document) != texts_before:
        kind.rederive(document)
    return True


def with_addition(actor: Actor, body: str, addition: str, *, subject: str) -> str:
    """The body and a paragraph that is dated by the person's day."""
    addition = guard.checked_addition(actor, addition, to=body)
    return text.with_dated_paragraph(body, addition, subject=subject, day=time_zones.today(actor))


def run_own_save(rights: Access, document: Revisioned) -> None:
    """An editor whose share is frozen runs what they have just saved."""
    if rights.grant and not rights.grant.follows_updates:
        kind_of(document).freeze(rights.grant, document)

"""Works out which revision an actor sees, since a share can be frozen at an older one."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, QuerySet, Subquery, When

from onmyradar.agents.access import Access
from onmyradar.agents.models import Grant
from onmyradar.core.actors import Actor
from onmyradar.core.kinds import named
from onmyradar.core.revisions import Revisioned


def frozen_grants(actor: Actor) -> QuerySet[Grant]:
    """Return the actor's grants that are frozen, and so do not follow updates."""
    return Grant.objects.filter(user_id=actor.user_id, frozen_prompt_revision__isnull=False)


def with_seen_revision(actor: Actor, documents: QuerySet[Any]) -> QuerySet[Any]:
    """Annotate the documents with `seen_revision`: the latest, unless a share is frozen.

    It is null for a document that was added after the freeze.
    """
    kind: Any = named(documents.model.noun)
    if not kind.is_freezable:
        return documents.annotate(seen_revision=F("revision"))
    grants = frozen_grants(actor)
    frozen = kind.frozen_revisions(grants)
    is_frozen = Exists(grants.filter(agent=OuterRef("agent")))
    return documents.annotate(
        seen_revision=Case(When(is_frozen, then=Subquery(frozen)), default=F("revision"))
    )


def may_be_frozen(rights: Access) -> bool:
    """Say whether the actor's share is frozen.

    If not, the actor sees the latest of everything, and `with_seen_revision` is not needed.
    """
    return rights.grant is not None and not rights.grant.follows_updates


def seen_revision(actor: Actor, document: Revisioned) -> int:
    """Return the number of the revision that the actor sees, or 0 if they see none."""
    found = with_seen_revision(actor, type(document)._default_manager.filter(pk=document.pk))
    return found.values_list("seen_revision", flat=True).get() or 0


def current_and_older(documents: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    """Split documents by whether their `seen_revision` is the latest.

    Those in the second list are returned as they stood at that revision.
    """
    current = []
    older = []
    for document in documents:
        if document.seen_revision == document.revision:
            current.append(document)
        elif document.seen_revision < document.revision:
            older.append(document.at(document.seen_revision))
    return current, older


def freeze_at_own_save(rights: Access, document: Revisioned) -> None:
    """Move an editor's frozen share up to the revision that they have just saved."""
    if rights.grant and not rights.grant.follows_updates:
        kind: Any = named(document.noun)
        kind.freeze(rights.grant, document)

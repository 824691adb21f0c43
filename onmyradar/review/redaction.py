"""Erase a string from every revision, and keep it from being written again.

The erasing cannot be taken back.
"""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field

from django.core.cache import cache
from django.db import DatabaseError, connection, transaction
from django.db.models import Max, QuerySet

from onmyradar.agents import access, redactions
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, RedactedString
from onmyradar.core import audit, disk, text_caches
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid, NotFound
from onmyradar.memories.models import Memory
from onmyradar.radars.models import Blip
from onmyradar.review.eraser import Eraser, Place
from onmyradar.review.models import Redaction
from onmyradar.search import cache as search_cache
from onmyradar.search import index
from onmyradar.squads import companies
from onmyradar.squads.models import Company
from onmyradar.transfer.backup import backups
from onmyradar.transfer.importer import uploads

logger = logging.getLogger(__name__)

_SEEN = "redactions-seen"


@dataclass(frozen=True)
class Result:
    """This is what a redaction erased, and where copies of the string may remain."""

    places: list[Place]
    blips: list[Blip]
    unseen_blips: int  # These are on radars of which the owner is not a member.
    is_wiped: bool  # The database has also dropped the old rows from its free space.
    elsewhere: list[Agent | Company] = field(default_factory=list)


def places(actor: Actor, holder: Agent | Company, *, string: str) -> list[Place]:
    """Return an agent's documents, or a company's layers, that hold the string or once did."""
    require_owner(actor, holder)
    return list(Eraser(string).places(holder))


def elsewhere(actor: Actor, holder: Agent | Company, *, string: str) -> list[Agent | Company]:
    """Return the person's other agents and companies that hold the string too.

    Deleted agents are included.
    """
    require_owner(actor, holder)
    eraser = Eraser(string)
    agents = Agent.objects.filter(owner=actor.user_id).select_related("owner").order_by("name")
    owned: list[Agent | Company] = [
        *agents,
        *companies.companies(actor).filter(owner=actor.user_id),
    ]
    return [other for other in owned if other != holder and any(eraser.places(other))]


def _blips_from(found: Collection[Place]) -> QuerySet[Blip]:
    """Return the blips that were copied from the memories among these places.

    Blips belong to their authors, so Redact reports them instead of erasing their text.
    """
    memories = [place.document.pk for place in found if isinstance(place.document, Memory)]
    return (
        Blip.objects.filter(source_memory__in=memories)
        .select_related("radar", "author")
        .order_by("pk")
    )


def redact(actor: Actor, holder: Agent | Company, *, string: str, keys: Collection[str]) -> Result:
    """Erase the string from the places that `keys` name, and ban it from later writes."""
    eraser = Eraser(string)
    with transaction.atomic():
        require_owner(actor, holder, lock=True)
        ticked = set(keys)
        found = [place for place in eraser.places(holder) if place.key in ticked]
        if not found:
            raise Invalid("Nothing that is ticked holds that text, so nothing was erased.")
        eraser.erase_all([place.document for place in found])
        redactions.record(actor, holder, string=eraser.string, slug=eraser.slug)
        uploads.discard(actor)
        index.drop_removed_terms()
        Redaction.objects.create(user_id=actor.user_id)
        audit.record("redaction", actor, documents=len(found), **_named(holder))
    _clear_caches()
    backups.sweep()
    for place in found:
        place.document.refresh_from_db()
    copies = _blips_from(found)
    seen = list(copies.filter(radar__members=actor.user_id))
    return Result(
        found,
        seen,
        copies.count() - len(seen),
        _wipe_free_space(),
        elsewhere(actor, holder, string=string),
    )


def in_force(actor: Actor, holder: Agent | Company) -> QuerySet[RedactedString]:
    """Return the records of the strings that are banned in this agent or company, newest first."""
    require_owner(actor, holder)
    return redactions.stored(holder).select_related("user").order_by("-pk")


@transaction.atomic
def lift(actor: Actor, holder: Agent | Company, *, redaction_id: int) -> None:
    """Let a redacted string be written again. What was erased stays erased."""
    require_owner(actor, holder, lock=True)
    lifted, _ = redactions.stored(holder).filter(pk=redaction_id).delete()
    if not lifted:
        raise NotFound("That redaction has been lifted already.")
    audit.record("redaction.lifted", actor, **_named(holder))


def _named(holder: Agent | Company) -> dict[str, Agent | Company]:
    """Return the holder as the audit log has it."""
    return {"agent" if isinstance(holder, Agent) else "company": holder}


def drop_outdated_cache() -> None:
    """Clear this worker's caches if a redaction has happened since it last looked."""
    latest = Redaction.objects.aggregate(latest=Max("pk", default=0))["latest"]
    if latest != cache.get(_SEEN, 0):
        _clear_caches()
        cache.set(_SEEN, latest, None)


def _clear_caches() -> None:
    cache.clear()
    search_cache.clear()
    text_caches.clear()


def require_owner(actor: Actor, holder: Agent | Company, *, lock: bool = False) -> None:
    """Refuse unless the actor is a person who owns the holder. With `lock`, also lock its row."""
    actor.require_person("redact")
    if isinstance(holder, Agent):
        check_access = access.lock if lock else access.require
        check_access(actor, holder, Right.CURATE)
        return
    get_company = companies.lock if lock else companies.get
    if get_company(actor, holder.pk).owner_id != actor.user_id:
        raise Forbidden(f"Only the owner of {holder} can do that.")


def _wipe_free_space() -> bool:
    """Vacuum the database, which otherwise keeps old rows on disk for a while.

    Return False if that could not be done, for example because the database was busy.
    """
    if connection.in_atomic_block:
        return False
    try:
        with connection.cursor() as cursor:
            if connection.vendor != "sqlite":
                # ANALYZE is needed because the planner's statistics hold samples of each column.
                cursor.execute("VACUUM (ANALYZE)")
                return True
            cursor.execute("VACUUM")
        return disk.empty_log()
    except DatabaseError:
        logger.exception("Free space could not be wiped after a redaction")
        return False

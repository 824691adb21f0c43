"""Erases a string from every revision, and keeps it from being written again. The erasing cannot be taken back."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field

from django.core.cache import cache
from django.db import DatabaseError, connection, transaction
from django.db.models import Max, QuerySet

from onmyradar.agents import access, redactions
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, RedactedString
from onmyradar.core import disk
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
    places: list[Place]
    blips: list[Blip]
    unseen_blips: int  # On radars of which the owner is no member.
    is_wiped: bool
    elsewhere: list[Agent | Company] = field(default_factory=list)


def places(actor: Actor, holder: Agent | Company, *, string: str) -> list[Place]:
    """Every document of an agent, or layer of a company, that holds the string or ever did."""
    require_owner(actor, holder)
    return list(Eraser(string).places(holder))


def elsewhere(actor: Actor, holder: Agent | Company, *, string: str) -> list[Agent | Company]:
    """The person's other agents, deleted ones too, and companies that hold the string, as a copy would."""
    require_owner(actor, holder)
    eraser = Eraser(string)
    agents = Agent.objects.filter(owner=actor.user_id).select_related("owner").order_by("name")
    owned: list[Agent | Company] = [
        *agents,
        *companies.companies(actor).filter(owner=actor.user_id),
    ]
    return [other for other in owned if other != holder and any(eraser.places(other))]


def _blips_from(found: Collection[Place]) -> QuerySet[Blip]:
    """Copies on radars, which belong to their authors."""
    memories = [place.document.pk for place in found if isinstance(place.document, Memory)]
    return (
        Blip.objects.filter(source_memory__in=memories)
        .select_related("radar", "author")
        .order_by("pk")
    )


def redact(actor: Actor, holder: Agent | Company, *, string: str, keys: Collection[str]) -> Result:
    """From those of its `places` that `keys` name."""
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
    require_owner(actor, holder)
    return redactions.stored(holder).select_related("user").order_by("-pk")


@transaction.atomic
def lift(actor: Actor, holder: Agent | Company, *, redaction_id: int) -> None:
    """Lets the string be written again. What was erased stays erased."""
    require_owner(actor, holder, lock=True)
    lifted, _ = redactions.stored(holder).filter(pk=redaction_id).delete()
    if not lifted:
        raise NotFound("That redaction has been lifted already.")


def drop_outdated_cache() -> None:
    """For the workers that did not do the redaction themselves."""
    latest = Redaction.objects.aggregate(latest=Max("pk", default=0))["latest"]
    if latest != cache.get(_SEEN, 0):
        _clear_caches()
        cache.set(_SEEN, latest, None)


def _clear_caches() -> None:
    cache.clear()
    search_cache.clear()


def require_owner(actor: Actor, holder: Agent | Company, *, lock: bool = False) -> None:
    actor.require_person("redact")
    if isinstance(holder, Agent):
        (access.lock if lock else access.require)(actor, holder, Right.CURATE)
    elif (companies.lock if lock else companies.get)(actor, holder.pk).owner_id != actor.user_id:
        raise Forbidden(f"Only the owner of {holder} can do that.")


def _wipe_free_space() -> bool:
    """Both databases keep old rows for a while. False if this one was too busy to drop them."""
    if connection.in_atomic_block:
        return False
    try:
        with connection.cursor() as cursor:
            if connection.vendor != "sqlite":
                cursor.execute(
                    "VACUUM (ANALYZE)"
                )  # The planner's statistics hold samples of each column.
                return True
            cursor.execute("VACUUM")
        return disk.empty_log()
    except DatabaseError:
        logger.exception("Free space could not be wiped after a redaction")
        return False

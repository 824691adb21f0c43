"""Records each time that a model is given a memory, and keeps the totals that pages read.

What led to a delivery, such as a prompt or a command, is never recorded.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from django.db import DatabaseError, transaction
from django.db.models import Count, F, Max
from django.utils import timezone

from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent
from onmyradar.core import disk, limits, rows
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.memories.models import Delivery, Memory, Moment, Use, WeeklyUse

_ERASED_AT_ONCE = 5_000

_lock = threading.Lock()
_unsaved: list[Delivery] = []
_saves_later = threading.Event()


class Receiver(NamedTuple):
    times: int
    last: Delivery


def note(actor: Actor, memories: Iterable[Memory], moment: Moment) -> None:
    """Record that the actor's session got these memories. In a server it waits for `save`."""
    given = []
    for memory in memories:
        if memory.is_proposed:
            continue
        words = memory.words
        delivery = Delivery(
            memory_id=memory.pk,
            revision=memory.revision,
            user_id=actor.user_id,
            client=actor.tool,
            session_id=actor.session_id,
            moment=moment,
            at=timezone.now(),
            is_from_another=words.kind == ActorKind.AGENT and words.user_id != actor.user_id,
        )
        given.append(delivery)
    with _lock:
        _unsaved.extend(given)
    if not _saves_later.is_set():
        save()


def note_unpinned(memories: Iterable[Memory]) -> None:
    """Count the memories as used now, since every load has given them until this moment."""
    now = timezone.now()
    uses = [Use(memory=memory, last_at=now) for memory in memories]
    Use.objects.bulk_create(
        uses, update_conflicts=True, unique_fields=["memory"], update_fields=["last_at"]
    )


def save_later() -> None:
    """Make `note` keep its deliveries in memory until `save` is called.

    A server does this, because a read or a hook must not wait for the disk or behind an import.
    """
    _saves_later.set()


def save() -> None:
    """Write the deliveries that `note` has gathered to the database."""
    with _lock:
        given = _unsaved.copy()
        _unsaved.clear()
    if not given:
        return
    try:
        store(given)
    except DatabaseError as error:
        for delivery in given:
            delivery.pk = None
        with _lock:
            _unsaved[:] = [*given, *_unsaved][-limits.UNSAVED_DELIVERIES :]
        if not disk.is_full(error):  # A full disk must not fail a read. They wait for room.
            raise


@transaction.atomic
def store(given: list[Delivery]) -> None:
    """Store the deliveries whose memories still exist, and add them to the totals."""
    memories = Memory.objects.filter(pk__in={delivery.memory_id for delivery in given})
    for agent_id in sorted(set(memories.values_list("agent", flat=True))):
        rows.locked(Agent, agent_id)  # So two workers never both count one conversation as new.
    agent_ids = dict(memories.values_list("pk", "agent"))
    by_week = defaultdict(list)
    for delivery in given:
        if delivery.memory_id in agent_ids:
            by_week[agent_ids[delivery.memory_id], week_of(delivery.at)].append(delivery)
    for (agent_id, week), of_week in by_week.items():
        _add_to_week(agent_id, week, of_week)
        Delivery.objects.bulk_create(of_week)
        _add_to_uses(of_week)


def week_of(moment: datetime) -> date:
    """Return the Monday of the moment's week, in UTC."""
    day = moment.astimezone(UTC).date()
    return day - timedelta(days=day.weekday())


def _add_to_week(agent_id: int, week: date, given: list[Delivery]) -> None:
    earlier = Delivery.objects.filter(
        session_id__in={delivery.session_id for delivery in given},
        at__gte=datetime.combine(week, time(), UTC),
        memory__agent=agent_id,
    )
    known = set(earlier.values_list("session_id", flat=True))
    more = defaultdict[tuple[int, str], Counter[str]](Counter)
    for delivery in given:
        counts = more[delivery.user_id, delivery.moment]
        counts["deliveries"] += 1
        counts["from_others"] += delivery.is_from_another
        counts["conversations"] += delivery.session_id not in known
        known.add(delivery.session_id)
    for (user_id, moment), counts in more.items():
        key = {"agent_id": agent_id, "week": week, "user_id": user_id, "moment": moment}
        added = {field: F(field) + count for field, count in counts.items()}
        if not WeeklyUse.objects.filter(**key).update(**added):
            WeeklyUse.objects.create(**key, **counts)


def _add_to_uses(given: list[Delivery]) -> None:
    stored = Use.objects.in_bulk({delivery.memory_id for delivery in given})
    for delivery in given:
        use = stored.setdefault(delivery.memory_id, Use(memory_id=delivery.memory_id))
        use.last_at = delivery.at
        if delivery.moment == Moment.RECALL:
            use.recalls += 1
            use.last_recalled_at = delivery.at
        else:
            use.arrivals += 1
    fields = ["recalls", "arrivals", "last_at", "last_recalled_at"]
    Use.objects.bulk_create(
        stored.values(), update_conflicts=True, unique_fields=["memory"], update_fields=fields
    )


def receivers(rights: Access, memory: Memory) -> list[Receiver]:
    """Return who was given the memory lately, the latest first.

    Those who may edit it see everyone, so that they know whom to tell. Others see themselves.
    """
    given = Delivery.objects.filter(memory=memory)
    if not rights.edits_memory:
        given = given.filter(user=rights.actor.user_id)
    by_person = given.values("user").annotate(count=Count("pk"), last=Max("pk"))
    counts = dict(by_person.values_list("last", "count"))
    latest = Delivery.objects.filter(pk__in=counts).select_related("user").order_by("-at")
    return [Receiver(counts[delivery.pk], delivery) for delivery in latest]


def purge() -> None:
    """Erase old deliveries and their weeks. Each memory keeps its totals."""
    cutoff = timezone.now() - timedelta(days=limits.DELIVERY_DAYS)
    disk.erase(Delivery.objects.filter(at__lt=cutoff), at_once=_ERASED_AT_ONCE)
    WeeklyUse.objects.filter(week__lt=week_of(cutoff)).delete()

"""Counts each time that an agent opens a memory or is given one."""

import threading
from collections import Counter
from collections.abc import Sequence

from django.db import DatabaseError, transaction
from django.db.models import F
from django.utils import timezone

from onmyradar.core import disk
from onmyradar.memories.models import Arrivals, Memory, Recalls

_lock = threading.Lock()
_unsaved = Counter[int]()
_saves_later = threading.Event()


def note(memory: Memory) -> None:
    """Count that an agent opened the memory. After `save_later`, the count waits for `save`."""
    if memory.is_proposed:
        return
    with _lock:
        _unsaved[memory.pk] += 1
    if not _saves_later.is_set():
        save()


@transaction.atomic
def note_given(memories: Sequence[Memory], *, times: int = 1) -> None:
    """Count that these memories were given to an agent unasked, and record when."""
    memories = [memory for memory in memories if not memory.is_proposed]
    Arrivals.objects.bulk_create(
        [Arrivals(memory=memory) for memory in memories], ignore_conflicts=True
    )
    Arrivals.objects.filter(memory__in=memories).update(
        count=F("count") + times, last_at=timezone.now()
    )


def save_later() -> None:
    """Make `note` keep its counts in memory until `save` is called.

    A server does this, because a read must not wait for the disk or behind an import.
    """
    _saves_later.set()


def save() -> None:
    """Write the counts that `note` has gathered to the database."""
    with _lock:
        counts = _unsaved.copy()
        _unsaved.clear()
    if not counts:
        return
    try:
        _add(counts)
    except DatabaseError as error:
        with _lock:
            _unsaved.update(counts)
        if not disk.is_full(error):  # A full disk must not fail a read. The counts wait for room.
            raise


def _add(counts: Counter[int]) -> None:
    now = timezone.now()
    with transaction.atomic():
        ids = list(Memory.objects.filter(pk__in=counts).order_by("pk").values_list("pk", flat=True))
        Recalls.objects.bulk_create(
            [Recalls(memory_id=pk, last_at=now) for pk in ids], ignore_conflicts=True
        )
        for times in set(counts.values()):
            alike = Recalls.objects.filter(pk__in=[pk for pk in ids if counts[pk] == times])
            alike.update(count=F("count") + times, last_at=now)

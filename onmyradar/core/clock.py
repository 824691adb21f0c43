"""Formats ages, and works out for how long a deleted thing can be restored."""

from datetime import date, datetime, timedelta
from math import ceil

from django.db.models.functions import Now
from django.utils import timezone

from onmyradar.core import limits

AGE_MAX_CHARS = 4
# This is `restore_cutoff` by the database's clock, for a query whose SQL is kept.
RESTORE_CUTOFF_IN_SQL = Now() - timedelta(days=limits.RESTORE_DAYS)
_UNITS = (("y", 365 * 86_400), ("d", 86_400), ("h", 3_600), ("m", 60))


def today() -> date:
    """Return today's date in UTC."""
    return timezone.now().date()


def age(then: datetime, now: datetime) -> str:
    """Return an age such as "now", "5m" or "364d", at most `AGE_MAX_CHARS` long."""
    seconds = int((now - then).total_seconds())
    for unit, size in _UNITS:
        if seconds >= size:
            return f"{min(seconds // size, 999)}{unit}"
    return "now"


def restore_cutoff() -> datetime:
    """Return the time at or before which deleted things can no longer be restored.

    That holds whether or not the purge has erased them yet.
    """
    return timezone.now() - timedelta(days=limits.RESTORE_DAYS)


def days_left(deleted_at: datetime) -> int:
    """Return for how many more days a deleted thing can be restored, rounded up."""
    return ceil((deleted_at - restore_cutoff()) / timedelta(days=1))

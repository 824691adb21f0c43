"""Ages, and the time for which a deleted thing can be restored."""

from datetime import date, datetime, timedelta
from math import ceil

from django.utils import timezone

from onmyradar.core import limits

AGE_MAX_CHARS = 4
_UNITS = (("y", 365 * 86_400), ("d", 86_400), ("h", 3_600), ("m", 60))


def today() -> date:
    """In UTC."""
    return timezone.now().date()


def age(then: datetime, now: datetime) -> str:
    """Such as "now", "5m" or "364d"; never longer than AGE_MAX_CHARS."""
    seconds = int((now - then).total_seconds())
    for unit, size in _UNITS:
        if seconds >= size:
            return f"{min(seconds // size, 999)}{unit}"
    return "now"


def restore_cutoff() -> datetime:
    """What was deleted at or before this moment is gone, whether or not the purge has run."""
    return timezone.now() - timedelta(days=limits.RESTORE_DAYS)


def days_left(deleted_at: datetime) -> int:
    return ceil((deleted_at - restore_cutoff()) / timedelta(days=1))

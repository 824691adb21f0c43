"""Reads `until`, the last day on which a memory holds, and says whether that day is over.

The day is stored as YYYY-MM-DD, so days compare as text. It ends by the server's time zone, so that
a memory leaves every teammate's load at the same moment.
"""

import re
from contextlib import suppress
from datetime import date

from django.utils import timezone

from onmyradar.accounts import time_zones
from onmyradar.core.refusals import Invalid, quoted

NEVER = "none"  # A model passes this to take the day away, since a blank means "leave it".
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


def today() -> str:
    return timezone.now().astimezone(time_zones.zone_named("")).date().isoformat()


def has_passed(until: str) -> bool:
    return bool(until) and until < today()


def is_day(given: str) -> bool:
    with suppress(ValueError):
        return bool(_DAY.fullmatch(given) and date.fromisoformat(given))
    return False


def clean_until(until: str) -> str:
    """Return the day as it is stored. A past one passes, since old revisions and files have it."""
    until = until.strip()
    if until.lower() in ("", NEVER):
        return ""
    if not is_day(until):
        raise Invalid(
            f"`until` must be a date as YYYY-MM-DD, and {quoted(until)} is not one. "
            f"Today is {today()}.",
            field="until",
        )
    return until


def require_not_passed(until: str) -> None:
    if has_passed(until):
        raise Invalid(
            f"{until} is in the past. `until` must be today, {today()}, or later.", field="until"
        )

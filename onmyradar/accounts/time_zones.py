"""Store a person's time zone, and say which day it is there."""

from datetime import date
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.utils import timezone

from onmyradar.accounts.models import User
from onmyradar.core import audit
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, near_names, quoted


@cache
def names() -> frozenset[str]:
    """Return the names of the time zones that a person may choose."""
    return frozenset(available_timezones() - {"localtime", "Factory"})


def choose(actor: Actor, *, time_zone: str) -> None:
    """Set the actor's time zone. A blank one means the server's."""
    time_zone = time_zone.strip()
    if time_zone and time_zone not in names():
        raise Invalid(
            f"{quoted(time_zone)} is not a time zone.{near_names(time_zone, names())}",
            field="time_zone",
        )
    User.objects.filter(pk=actor.user_id).update(time_zone=time_zone)
    audit.record("account.time_zone_changed", actor, time_zone=time_zone)


def zone_named(own: str) -> ZoneInfo:
    """Return the named time zone. If it is blank or unknown, return the server's, or else UTC."""
    # A restored backup may name a zone that this machine does not know.
    for name in (own, settings.MACHINE_TIME_ZONE):
        if name in names():
            return ZoneInfo(name)
    return ZoneInfo("UTC")


def today(actor: Actor) -> date:
    """Return today's date in the actor's time zone."""
    own = User.objects.values_list("time_zone", flat=True).get(pk=actor.user_id)
    return timezone.now().astimezone(zone_named(own)).date()

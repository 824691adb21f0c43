"""Let an owner choose an agent's digest, and send each digest when it is due."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from onmyradar.accounts import time_zones
from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import audit, limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.digests import destinations, wording
from onmyradar.digests.models import Destination, Digest, Frequency


def of_agent(actor: Actor, agent: Agent) -> Digest | None:
    access.require(actor, agent, Right.OWN)
    return Digest.objects.filter(agent=agent).select_related("destination").first()


def choices(actor: Actor, agent: Agent) -> QuerySet[Destination]:
    """Return the destinations among which the agent's owner may choose."""
    access.require(actor, agent, Right.OWN)
    return Destination.objects.only("name", "service").order_by("name")


@transaction.atomic
def choose(actor: Actor, agent: Agent, *, frequency: str, destination_id: int) -> Digest | None:
    """Set the agent's digest and return it. A blank frequency ends it."""
    agent = access.lock(actor, agent, Right.OWN).agent
    if not frequency:
        ended, _ = Digest.objects.filter(agent=agent).delete()
        if ended:
            audit.record("digest.ended", actor, agent=agent)
        return None
    if frequency not in Frequency.values:
        raise Invalid("A digest is daily or weekly.", field="frequency")
    destination = Destination.objects.select_for_update().filter(pk=destination_id).first()
    if destination is None:
        raise Invalid("That destination has been removed. Choose another.", field="destination")
    digest = of_agent(actor, agent)
    if digest and (digest.frequency, digest.destination) == (frequency, destination):
        return digest
    Digest.objects.filter(agent=agent).delete()
    audit.record("digest.chosen", actor, agent=agent, destination=destination, frequency=frequency)
    return Digest.objects.create(
        agent=agent,
        destination=destination,
        frequency=frequency,
        due_at=_next_time(agent, frequency),
    )


def send_test(actor: Actor, agent: Agent) -> str:
    """Send the digest as it stands now. Return why that failed, or "" if it did not."""
    digest = of_agent(actor, agent)
    if digest is None:
        raise Invalid("This agent has no digest. Choose one, and save it first.")
    news = wording.body_of(agent) or "Nothing waits, and nothing is outdated."
    body = f"The digest of {wording.plain(agent)} as it stands now:\n\n{news}"
    failure = destinations.deliver_test(digest.destination, body=body)
    _note_outcome(digest, failure)
    return failure


def due_destination_ids() -> list[int]:
    return list(_due().values_list("destination", flat=True).distinct())


def send_due(destination_id: int) -> None:
    """Send the digests that are due at one destination, except those with nothing to say.

    One that fails waits for its next turn, because the receiver may have got it all the same.
    """
    for digest_id in list(_due().filter(destination=destination_id).values_list("pk", flat=True)):
        still_due = _due().filter(pk=digest_id)
        digest = still_due.select_related("agent__owner", "destination").first()
        if digest is None:
            continue
        # Moving its time on claims it: of two servers that race, one changes nothing.
        unclaimed = Digest.objects.filter(pk=digest_id, due_at=digest.due_at)
        if not unclaimed.update(due_at=_next_time(digest.agent, digest.frequency)):
            continue
        if body := wording.body_of(digest.agent):
            title = wording.title_of(digest.agent)
            _note_outcome(digest, destinations.deliver(digest.destination, title=title, body=body))


def _due() -> QuerySet[Digest]:
    return Digest.objects.filter(
        due_at__lte=timezone.now(), agent__deleted_at=None, agent__owner__is_active=True
    )


def _note_outcome(digest: Digest, failure: str) -> None:
    Digest.objects.filter(pk=digest.pk).update(tried_at=timezone.now(), failure=failure)


def _next_time(agent: Agent, frequency: str) -> datetime:
    """Return the owner's next morning, or for a weekly digest their next Monday morning."""
    now = timezone.now().astimezone(time_zones.zone_named(agent.owner.time_zone))
    morning = now.replace(hour=limits.DIGEST_HOUR, minute=0, second=0, microsecond=0)
    if morning <= now:
        morning += timedelta(days=1)
    if frequency == Frequency.WEEKLY:
        morning += timedelta(days=-morning.weekday() % 7)
    return morning

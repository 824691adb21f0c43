"""Manage where digests may go. The server calls out to each, so only an administrator may."""

import logging

from django.db import IntegrityError, transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from onmyradar.accounts import users
from onmyradar.core import audit, limits, locks, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NameTaken, NotFound
from onmyradar.digests import courier
from onmyradar.digests.models import Destination

logger = logging.getLogger(__name__)


def managed_by(actor: Actor) -> QuerySet[Destination]:
    """Return the destinations, each annotated with its `digest_count`."""
    users.require_admin(actor)
    return Destination.objects.annotate(digest_count=Count("digests")).order_by("name")


def get(actor: Actor, destination_id: int) -> Destination:
    found = managed_by(actor).filter(pk=destination_id).first()
    if found is None:
        raise NotFound("That destination has been removed.")
    return found


def add(actor: Actor, *, name: str, address: str) -> Destination:
    users.require_admin(actor)
    destination = Destination(name=_clean_name(name), **_stored(address))
    try:
        with transaction.atomic():
            destination.save()
    except IntegrityError:
        raise NameTaken(f"There is a destination named {destination} already.") from None
    audit.record("destination.added", actor, name=destination, service=destination.service)
    return destination


def replace_address(actor: Actor, destination_id: int, *, address: str) -> Destination:
    destination = get(actor, destination_id)
    stored = _stored(address)
    Destination.objects.filter(pk=destination.pk).update(tried_at=None, failure="", **stored)
    audit.record("destination.changed", actor, name=destination, service=stored["service"])
    return destination


def remove(actor: Actor, destination_id: int) -> Destination:
    """Remove a destination, which ends the digests that go to it."""
    destination = get(actor, destination_id)
    destination.delete()
    audit.record("destination.removed", actor, name=destination)
    return destination


def send_test(actor: Actor, destination_id: int) -> str:
    """Send a test, and return why it failed, or "" if it did not."""
    return deliver_test(get(actor, destination_id), body="Digests can reach this destination.")


def deliver_test(destination: Destination, *, body: str) -> str:
    """Deliver a test, but only one at a time, since each holds a thread that serves pages."""
    with locks.held("digest-test", wait=False) as is_ours:
        if not is_ours:
            raise Invalid("Another test is being sent. Try again in a few seconds.")
        return deliver(destination, title="On My Radar: a test", body=body)


def deliver(destination: Destination, *, title: str, body: str) -> str:
    """Send a message and note how it went. Return why it failed, or "" if it did not."""
    failure = courier.send(destination.sealed_address, title=title, body=body)
    Destination.objects.filter(pk=destination.pk).update(tried_at=timezone.now(), failure=failure)
    if failure:
        logger.warning("A message to the destination %s failed. %s", destination, failure)
    return failure


def _clean_name(name: str) -> str:
    name = text.clean_line(name, "name", limits.NAME_CHARS)
    if "://" in name:
        raise Invalid("Every owner sees the name, so it cannot be an address.", field="name")
    return name


def _stored(address: str) -> dict[str, str]:
    """Check an address, and return the fields that stand for it."""
    address = text.clean_line(address, "address", limits.DESTINATION_ADDRESS_CHARS)
    return {"service": courier.service_of(address), "sealed_address": courier.seal(address)}

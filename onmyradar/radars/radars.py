"""Manage radars and their members. To anyone who is not a member, a radar does not exist."""

from django.db import transaction
from django.db.models import QuerySet

from onmyradar.accounts import membership
from onmyradar.accounts.models import User
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import NotFound
from onmyradar.radars.models import Radar


def joined(actor: Actor) -> QuerySet[Radar]:
    """Return the radars of which the actor is a member, ordered by name."""
    actor.require_person("use a radar")
    return Radar.objects.filter(members=actor.user_id).order_by("name", "pk")


def get(actor: Actor, radar_id: int) -> Radar:
    radar = joined(actor).filter(pk=radar_id).first()
    if radar is None:
        raise NotFound("There is no such radar, or you are not a member of it.")
    return radar


def lock(actor: Actor, radar_id: int) -> Radar:
    """Lock the radar's row and return it, if the actor is a member. Call it in a transaction."""
    Radar.objects.select_for_update(no_key=True).filter(pk=radar_id).first()
    return get(actor, radar_id)


@transaction.atomic
def create(actor: Actor, *, name: str) -> Radar:
    actor.require_person("create a radar")
    radar = Radar.objects.create(
        owner_id=actor.user_id, name=text.clean_line(name, "name", limits.NAME_CHARS)
    )
    radar.members.add(actor.user_id)
    return radar


@transaction.atomic
def rename(actor: Actor, radar_id: int, *, name: str) -> Radar:
    radar = lock(actor, radar_id)
    membership.require_owner(actor, radar)
    radar.name = text.clean_line(name, "name", limits.NAME_CHARS)
    radar.save(update_fields=["name"])
    return radar


@transaction.atomic
def add_member(actor: Actor, radar_id: int, *, username: str) -> User:
    return membership.add(actor, lock(actor, radar_id), username)


@transaction.atomic
def remove_member(actor: Actor, radar_id: int, *, username: str) -> None:
    """Remove a member from the radar. Their blips stay."""
    membership.remove(actor, lock(actor, radar_id), username)


@transaction.atomic
def delete(actor: Actor, radar_id: int) -> None:
    radar = lock(actor, radar_id)
    membership.require_owner(actor, radar)
    radar.delete()

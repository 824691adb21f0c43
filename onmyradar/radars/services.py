"""Radars and their members. A radar does not exist for anyone else."""

from django.db import transaction
from django.db.models import QuerySet

from onmyradar.accounts import users
from onmyradar.accounts.models import User
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid, NotFound
from onmyradar.radars.models import Radar


def joined(actor: Actor) -> QuerySet[Radar]:
    actor.require_person("use a radar")
    return Radar.objects.filter(members=actor.user_id).order_by("name", "pk")


def get(actor: Actor, radar_id: int) -> Radar:
    radar = joined(actor).filter(pk=radar_id).first()
    if radar is None:
        raise NotFound("There is no such radar, or you are not a member of it.")
    return radar


def lock(actor: Actor, radar_id: int) -> Radar:
    """`get` for a write, inside its transaction."""
    Radar.objects.select_for_update(no_key=True).filter(pk=radar_id).first()
    return get(actor, radar_id)


@transaction.atomic
def create(actor: Actor, *, name: str) -> Radar:
    actor.require_person("create a radar")
    radar = Radar.objects.create(owner_id=actor.user_id, name=text.clean_line(name, "name", limits.NAME_CHARS))
    radar.members.add(actor.user_id)
    return radar


@transaction.atomic
def add_member(actor: Actor, radar_id: int, *, username: str) -> User:
    radar = _owned(actor, radar_id)
    user = users.to_add(username)
    radar.members.add(user)
    return user


@transaction.atomic
def remove_member(actor: Actor, radar_id: int, *, username: str) -> None:
    """The owner removes anyone else; a member removes themselves. Their blips stay."""
    radar = lock(actor, radar_id)
    member = radar.members.filter(username=username).first()
    if member is None:
        raise NotFound(f"{username} is not a member of this radar.")
    if member.pk != actor.user_id:
        _owned(actor, radar_id)
    if member.pk == radar.owner_id:
        raise Invalid("You own this radar, so you cannot leave it. You can delete it.")
    radar.members.remove(member)


@transaction.atomic
def delete(actor: Actor, radar_id: int) -> None:
    _owned(actor, radar_id).delete()


def _owned(actor: Actor, radar_id: int) -> Radar:
    radar = lock(actor, radar_id)
    if radar.owner_id != actor.user_id:
        raise Forbidden(f"Only {radar.owner}, who owns this radar, can do that.")
    return radar

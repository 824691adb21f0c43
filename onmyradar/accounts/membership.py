"""These rules hold for radars and companies, which one person owns and others join.

The caller holds the group's lock.
"""

from typing import Any, Protocol

from onmyradar.accounts import users
from onmyradar.accounts.models import User
from onmyradar.core import audit
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid, NotFound


class Group(Protocol):
    owner_id: int
    owner: Any
    members: Any


def require_owner(actor: Actor, group: Group) -> None:
    actor.require_person(f"manage {group}")
    if group.owner_id != actor.user_id:
        raise Forbidden(f"Only {group.owner}, who owns {group}, can do that.")


def add(actor: Actor, group: Group, username: str) -> User:
    """Add the named person to the group and return them. Only its owner may do so."""
    require_owner(actor, group)
    user = users.to_add(username)
    if group.members.filter(pk=user.pk).exists():
        raise Invalid(f"{user} is a member of {group} already.", field="username")
    group.members.add(user)
    audit.record("member.added", actor, user=user, **_named(group))
    return user


def remove(actor: Actor, group: Group, username: str) -> User:
    """Remove a member and return them. The owner may remove others, and a member may leave."""
    member = group.members.filter(username=username).first()
    if member is None:
        raise NotFound(f"{username} is not a member of {group}.")
    if member.pk != actor.user_id:
        require_owner(actor, group)
    if member.pk == group.owner_id:
        raise Invalid(f"You own {group}, so you cannot leave it. You can transfer or delete it.")
    group.members.remove(member)
    audit.record("member.removed", actor, user=member, **_named(group))
    return member


def _named(group: Group) -> dict[str, str]:
    """Return the group as the audit log has it, such as {"company": "acme"}."""
    return {type(group).__name__.lower(): str(group)}

"""Issue and accept the links with which people create their accounts."""

import secrets
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from onmyradar.accounts import membership, users
from onmyradar.accounts.models import Invitation, User
from onmyradar.accounts.tokens import digest
from onmyradar.core import audit, limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound

_GONE = "This link has been used, withdrawn or has expired. Ask an administrator for a new one."


def issue_first_run() -> str | None:
    """Return the secret of a link that creates the first administrator, or None if one exists."""
    if users.admins().exists():
        return None
    return _issue(None, makes_admin=True)


def issue(
    actor: Actor, *, label: str = "", makes_admin: bool = False, uses: int = 1, company: Any = None
) -> str:
    """Create an invitation link and return its secret.

    Whoever uses it joins `company`. Only a company's owner adds members, so only they may name it.
    """
    users.require_admin(actor)
    label = text.clean_line(label, "label", limits.TOKEN_LABEL_CHARS, required=False)
    if not 1 <= uses <= limits.INVITATION_USES:
        raise Invalid(f"A link is for 1 to {limits.INVITATION_USES} people.", field="uses")
    if makes_admin and uses > 1:
        raise Invalid("A link that makes an administrator is for one person.", field="uses")
    if company:
        membership.require_owner(actor, company)
    return _issue(
        actor,
        label=label,
        makes_admin=makes_admin,
        issued_by_id=actor.user_id,
        uses_left=uses,
        company=company,
    )


def pending(actor: Actor) -> QuerySet[Invitation]:
    """Return the invitations that can still be used. Only an administrator may ask."""
    users.require_admin(actor)
    return _usable().select_related("company").order_by("-expires_at")


def withdraw(actor: Actor, *, invitation_id: int) -> None:
    deleted, _ = pending(actor).filter(pk=invitation_id).delete()
    if not deleted:
        raise NotFound("That invitation is no longer open.")
    audit.record("invitation.withdrawn", actor, invitation=invitation_id)


def get(secret: str) -> Invitation:
    invitation = _usable().filter(digest=digest(secret)).first()
    if invitation is None:
        raise NotFound(_GONE)
    return invitation


@transaction.atomic
def accept(secret: str, *, username: str, password: str | None) -> User:
    """Spend one use of the invitation, and create and return the account."""
    invitation = get(secret)
    # Counting down claims a use: of two people who race for the last, one changes nothing.
    # Each start of the server prints its own first-run link, and the first use spends them all.
    if invitation.issued_by_id:
        spent = Q(pk=invitation.pk)
    else:
        spent = Q(issued_by=None)
    if not Invitation.objects.filter(spent, uses_left__gt=0).update(uses_left=F("uses_left") - 1):
        raise NotFound(_GONE)
    Invitation.objects.filter(spent, uses_left=0).delete()
    user = users.create(
        username=username,
        password=password,
        is_admin=invitation.makes_admin,
        through=f"invitation {invitation.pk}",
    )
    if invitation.company:
        invitation.company.members.add(user)
        inviter = invitation.issued_by.actor if invitation.issued_by else None
        audit.record("member.added", inviter, user=user, company=invitation.company)
    return user


def purge() -> None:
    """Delete the invitations that can no longer be used."""
    Invitation.objects.exclude(pk__in=_usable()).delete()


def _usable() -> QuerySet[Invitation]:
    """Return the unexpired invitations.

    First-run links count only until there is an administrator.
    """
    unexpired = Invitation.objects.filter(expires_at__gt=timezone.now())
    if users.admins().exists():
        return unexpired.exclude(issued_by=None)
    return unexpired


def _issue(actor: Actor | None, **fields: object) -> str:
    """Store an invitation with these fields, and return its secret."""
    secret = secrets.token_urlsafe(24)
    expires_at = timezone.now() + timedelta(days=limits.INVITATION_DAYS)
    made = Invitation.objects.create(digest=digest(secret), expires_at=expires_at, **fields)
    audit.record(
        "invitation.issued",
        actor,
        invitation=made.pk,
        uses=made.uses_left,
        makes_admin=made.makes_admin,
        company=made.company,
    )
    return secret

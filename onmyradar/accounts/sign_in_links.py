"""Let the server's command line sign someone in, when no password or provider can."""

import secrets
from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone

from onmyradar.accounts import tokens
from onmyradar.accounts.models import User
from onmyradar.core import audit, limits
from onmyradar.core.refusals import NotFound

_GONE = (
    "This link has been used or has expired. "
    "To get another, run this on the server: onmyradar user sign-in-link NAME"
)


def issue(user: User) -> str:
    """Return the secret of a link that signs the user in once.

    It is stored in Django's session table, whose rows expire and stay out of backups.
    """
    secret = secrets.token_urlsafe(32)
    Session.objects.create(
        session_key=_key(secret),
        session_data=SessionStore().encode({"signs_in": user.pk}),
        expire_date=timezone.now() + timedelta(minutes=limits.SIGN_IN_LINK_MINUTES),
    )
    audit.record("sign_in_link.issued", None, user=user)
    return secret


def user_of(secret: str) -> User:
    user_id = SessionStore(_key(secret)).get("signs_in", 0)
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None:
        raise NotFound(_GONE)
    return user


@transaction.atomic
def redeem(secret: str) -> User:
    """Use up the link, and return whom it signs in."""
    user = user_of(secret)
    deleted, _ = Session.objects.filter(pk=_key(secret)).delete()
    if not deleted:
        raise NotFound(_GONE)
    return user


def _key(secret: str) -> str:
    """Return the link's key in the session table, cut to the width of that column."""
    return tokens.digest(f"sign-in:{secret}")[:40]

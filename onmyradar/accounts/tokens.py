"""Bearer tokens for agents. Only a digest is stored."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta

from django.db import OperationalError
from django.db.models import QuerySet
from django.utils import timezone

from onmyradar.accounts.models import Connection, Token
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import NotFound

_LAST_USE_PRECISION = timedelta(minutes=1)  # Spares a disk write on most calls.


def digest(secret: str) -> str:
    # The secrets are long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create(actor: Actor, *, label: str = "") -> str:
    """Returns the token, which cannot be read again."""
    actor.require_person("create a token")
    label = text.clean_line(label, "label", limits.TOKEN_LABEL_CHARS, required=False)
    secret = f"omr_{secrets.token_urlsafe(32)}"
    Token.objects.create(user_id=actor.user_id, digest=digest(secret), label=label)
    return secret


def owned_by(actor: Actor) -> QuerySet[Token]:
    return Token.objects.filter(user_id=actor.user_id).order_by("-created_at")


def revoke(actor: Actor, *, token_id: int) -> None:
    deleted, _ = owned_by(actor).filter(pk=token_id).delete()
    if not deleted:
        raise NotFound("There is no such token. It may have been revoked already.")


def give_up(secret: str) -> None:
    """Whoever holds a token may revoke it."""
    Token.objects.filter(digest=digest(secret)).delete()


def authenticate(secret: str) -> int | None:
    """The id of the active user whose token this is."""
    token = Token.objects.live(digest(secret))
    return note_use(token) if token else None


def note_use(credential: Token | Connection) -> int:
    """Returns the id of its user."""
    now = timezone.now()
    if credential.last_used_at is None or now - credential.last_used_at > _LAST_USE_PRECISION:
        with suppress(OperationalError):  # A full disk must not stop a call that only reads.
            type(credential).objects.filter(pk=credential.pk).update(last_used_at=now)
    return credential.user_id

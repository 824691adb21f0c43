"""Create and check the bearer tokens that agents use. Only a token's digest is stored."""

import hashlib
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import OperationalError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from onmyradar.accounts.models import Connection, Token
from onmyradar.core import audit, limits, text
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import Forbidden, Invalid, NotFound

_LAST_USE_PRECISION = timedelta(minutes=1)  # This spares most calls a write to the disk.


class Expired(Forbidden):
    pass


@dataclass(frozen=True)
class Reach:
    """These are the limits of a token or a connected app. They only narrow its user's rights."""

    agent_ids: frozenset[int] | None = None  # None means every agent, including later ones.
    is_read_only: bool = False

    @classmethod
    def from_credential(cls, credential: Token | Connection) -> "Reach":
        agent_ids = frozenset(agent.pk for agent in credential.agents.all())
        return cls(agent_ids if credential.is_for_some_agents else None, credential.is_read_only)

    @property
    def facts(self) -> dict[str, bool]:
        """Return these limits as the audit log has them."""
        return {"some_agents": self.agent_ids is not None, "read_only": self.is_read_only}

    def give_to(self, credential: Token | Connection) -> None:
        """Set these limits on the token or connection, and save it."""
        if self.agent_ids is not None and not self.agent_ids:
            raise Invalid("Choose at least one agent, or allow all of them.", field="agents")
        credential.is_for_some_agents = self.agent_ids is not None
        credential.is_read_only = self.is_read_only
        credential.save()
        credential.agents.set(self.agent_ids or ())


WHOLE = Reach()


def digest(secret: str) -> str:
    # The secrets are long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def create(actor: Actor, *, label: str = "", reach: Reach = WHOLE, days: int | None = None) -> str:
    """Create a token and return its secret, which cannot be read again."""
    actor.require_person("create a token")
    label = text.clean_line(label, "label", limits.TOKEN_LABEL_CHARS, required=False)
    if days is not None and not 1 <= days <= limits.TOKEN_DAYS:
        raise Invalid(
            f"A token expires after 1 to {limits.TOKEN_DAYS:,} days, or never.", field="days"
        )
    expires_at = timezone.now() + timedelta(days=days) if days else None
    secret = f"omr_{secrets.token_urlsafe(32)}"
    token = Token(user_id=actor.user_id, digest=digest(secret), label=label, expires_at=expires_at)
    reach.give_to(token)
    audit.record("token.created", actor, token=token.pk, label=label, days=days, **reach.facts)
    return secret


def owned_by(actor: Actor) -> QuerySet[Token]:
    return Token.objects.filter(user_id=actor.user_id).order_by("-created_at")


def revoke(actor: Actor, *, token_id: int) -> None:
    deleted, _ = owned_by(actor).filter(pk=token_id).delete()
    if not deleted:
        raise NotFound("There is no such token. It may have been revoked already.")
    audit.record("token.revoked", actor, token=token_id)


def give_up(secret: str) -> None:
    """Revoke the token with this secret. Whoever holds a token may do so."""
    if token := Token.objects.filter(digest=digest(secret)).first():
        Token.objects.filter(pk=token.pk).delete()
        audit.record("token.revoked", Actor(token.user_id, ActorKind.AGENT), token=token.pk)


def caller(secret: str) -> Actor | None:
    """Return the actor for a token, with its limits. Raise `Expired` if it has expired.

    Return None if the token is unknown or its user is deactivated.
    """
    rows = _of_active_user(digest(secret))
    if not rows:
        return None
    if rows[0].has_expired:
        when = f"{rows[0].expires_at:%Y-%m-%d at %H:%M} UTC"
        raise Expired(f"The token expired on {when}. Make a new one on the Connect page.")
    return caller_in(rows)


@compiled
def _of_active_user(token_digest: str) -> QuerySet[Token]:
    """Return the token once for each `agent_id` that it is limited to, or once if it has none."""
    found = Token.objects.filter(digest=token_digest, user__is_active=True)
    return found.annotate(agent_id=F("agents"))


def caller_in(rows: Sequence[Any]) -> Actor:
    """Build the actor for a token or a connection, and record that it was used.

    `rows` holds the same credential once for each `agent_id` that it is limited to.
    """
    credential = rows[0]
    agent_ids = frozenset(row.agent_id for row in rows if row.agent_id)
    return Actor(
        note_use(credential),
        ActorKind.AGENT,
        only_agent_ids=agent_ids if credential.is_for_some_agents else None,
        is_read_only=credential.is_read_only,
    )


def authenticate(secret: str) -> int | None:
    """Return the id of the token's user, or None if the token is invalid or limited."""
    with suppress(Expired):
        return whole_user(caller(secret))
    return None


def whole_user(actor: Actor | None) -> int | None:
    """Return the actor's user id, or None if the actor is read-only or limited to some agents.

    An id cannot carry limits, so it would give a limited caller too much.
    """
    if actor is None or actor.only_agent_ids is not None or actor.is_read_only:
        return None
    return actor.user_id


def note_use(credential: Token | Connection) -> int:
    """Record when the credential was last used, at most once a minute. Return its user's id."""
    now = timezone.now()
    if credential.last_used_at is None or now - credential.last_used_at > _LAST_USE_PRECISION:
        with suppress(OperationalError):  # A full disk must not stop a call that only reads.
            type(credential).objects.filter(pk=credential.pk).update(last_used_at=now)
    return credential.user_id

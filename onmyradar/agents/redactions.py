"""Remembers what was redacted from an agent or a company.

It is kept as digests, which every write is checked against.
"""

import secrets
from typing import Any

from django.db.models import Model, QuerySet

from onmyradar.agents.models import Agent, RedactedString
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.core.redacted import Digest, Redacted


def banned_in(holder: Model) -> Redacted:
    """Return the redacted strings that may not be written to an agent or a company.

    Read them once, and use them for many texts.
    """
    strings = []
    slugs = []
    for digest, slug_digest in _digests(isinstance(holder, Agent), holder.pk):
        strings.append(Digest(*digest))
        if slug_digest:
            slugs.append(Digest(*slug_digest))
    return Redacted(strings, slugs)


@compiled
def _digests(is_agent: bool, holder_id: int) -> QuerySet[RedactedString, tuple[Any, Any]]:
    place = "agent" if is_agent else "company"
    return RedactedString.objects.filter(**{place: holder_id}).values_list("digest", "slug_digest")


def stored(holder: Model) -> QuerySet[RedactedString]:
    """Return the rows that record what was redacted from an agent or a company."""
    return RedactedString.objects.filter(**_place(holder))


def record(actor: Actor, holder: Model, *, string: str, slug: str) -> None:
    """Ban a string from an agent or a company. Call it under the holder's lock.

    `slug` is the string as a name would spell it, or "". The key is kept with the digest, because a
    backup is restored without the server's own key.
    """
    for earlier in banned_in(holder).strings:
        if earlier == Digest.from_string(string, earlier.key):
            return
    key = secrets.token_hex(16)
    RedactedString.objects.create(
        **_place(holder),
        user_id=actor.user_id,
        digest=Digest.from_string(string, key),
        slug_digest=Digest.from_string(f"-{slug}-", key) if slug else (),
    )


def copy(agent: Agent, *, to: Agent) -> None:
    """Keep the redactions in force for documents that go to another agent."""
    for redacted in stored(agent):
        redacted.pk = None
        redacted.agent = to
        redacted.save()


def _place(holder: Model) -> dict[str, int]:
    """Return the field and id that tie a `RedactedString` to this agent or company."""
    if isinstance(holder, Agent):
        return {"agent_id": holder.pk}
    return {"company_id": holder.pk}

"""Makes sure that a write is stored once, though a client with no reply sends it again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from onmyradar.agents import access
from onmyradar.agents.models import VOUCHING, Agent, Proposal, SessionChange
from onmyradar.core import kinds, limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled

_DIGEST_CHARS = 24


class AlreadyDone(Exception):
    """The write repeats one that is stored. This is no refusal: its message is the reply."""


@contextmanager
def once(actor: Actor, agent: Agent, *, noun: str, name: str, arguments: object) -> Iterator[Actor]:
    """Yield the actor to write with, or raise `AlreadyDone` if this call is a retry.

    The block holds the agent's lock, so a retry that arrives during the first try waits for it.
    """
    name = text.one_line(name)
    document = _digest([noun, name])
    request = document + _digest(arguments)
    with access.holding_lock(actor, agent) as actor:
        since = timezone.now() - timedelta(minutes=limits.RETRY_MINUTES)
        latest = next(iter(_latest_change(actor.session_id, since, document)), None)
        if latest and latest.request == request and _still_stands(latest):
            if latest.subject == Proposal.noun:
                result = f"it is stored once, in your proposal for {name}"
            elif latest.action == "forget":
                result = f"{name} is forgotten"
            else:
                result = f"it is stored once, as {name} (r{latest.revision})"
            raise AlreadyDone(f"Done already: this repeats your last change, and {result}.")
        yield replace(actor, request=request)


@compiled
def _latest_change(session_id: str, since: datetime, document: str) -> QuerySet[SessionChange]:
    recent = SessionChange.objects.filter(session=session_id, at__gt=since)
    return recent.filter(request__startswith=document).order_by("-pk")[:1]


def _still_stands(change: SessionChange) -> bool:
    """Say whether the document is still as this change left it.

    If it is not, the same call is a new write and no retry.
    """
    if change.is_taken_back or change.action in VOUCHING:
        return False
    document = kinds.named(change.subject).live().filter(pk=change.subject_id).first()
    is_forgotten = document is None or (isinstance(document, Proposal) and document.forgets)
    if is_forgotten or change.action == "forget":
        return is_forgotten and change.action == "forget"
    assert document is not None
    after = document.at(change.revision)
    if change.action != "append":
        return document.content == after.content
    # Others may write around an appended paragraph. It stands for as long as it is there.
    before = ""
    if change.revision_before:
        before = document.at(change.revision_before).body
    paragraph = after.body.removeprefix(before.rstrip("\n")).strip("\n")
    return document.body.count(paragraph) >= after.body.count(paragraph)


def _digest(value: object) -> str:
    """Return a short digest of a JSON value, keyed with the server's secret.

    The key keeps anyone from checking a guess at a redacted text against a backup.
    """
    digest = salted_hmac("retry", json.dumps(value, sort_keys=True), algorithm="sha256")
    return digest.hexdigest()[:_DIGEST_CHARS]

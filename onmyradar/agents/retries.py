"""A client that gets no reply sends its write again. It is stored once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac

from onmyradar.agents import access
from onmyradar.agents.models import VOUCHING, Agent, SessionChange
from onmyradar.core import kinds, limits, text
from onmyradar.core.actors import Actor

_DIGEST_CHARS = 24


class AlreadyDone(Exception):
    """Not a refusal: its message is the reply."""


@contextmanager
def once(actor: Actor, agent: Agent, *, noun: str, name: str, arguments: object) -> Iterator[Actor]:
    """Write inside it, as the actor that it gives. A retry that overtakes its first try waits for the lock."""
    name = text.one_line(name)
    document = _digest([noun, name])
    request = document + _digest(arguments)
    with access.holding_lock(actor, agent) as actor:
        since = timezone.now() - timedelta(minutes=limits.RETRY_MINUTES)
        recent = SessionChange.objects.filter(session=actor.session_id, at__gt=since)
        latest = recent.filter(request__startswith=document).last()
        if latest and latest.request == request and _still_stands(latest):
            result = (
                f"{name} is forgotten"
                if latest.action == "forget"
                else f"it is stored once, as {name} (r{latest.revision})"
            )
            raise AlreadyDone(f"Done already: this repeats your last change, and {result}.")
        yield replace(actor, request=request)


def _still_stands(change: SessionChange) -> bool:
    """Say whether the document is as that call left it. Otherwise the same call is meant anew."""
    if change.is_taken_back or change.action in VOUCHING:
        return False
    document = kinds.named(change.subject).live().filter(pk=change.subject_id).first()
    if document is None or change.action == "forget":
        return document is None and change.action == "forget"
    after = document.at(change.revision)
    if change.action != "append":
        return document.content == after.content
    # Others may write around an appended paragraph. It stands for as long as it is there.
    before = document.at(change.revision_before).body if change.revision_before else ""
    paragraph = after.body.removeprefix(before.rstrip("\n")).strip("\n")
    return document.body.count(paragraph) >= after.body.count(paragraph)


def _digest(value: object) -> str:
    """With the server's key, so that a guess at a redacted text cannot be checked against a backup."""
    return salted_hmac("retry", json.dumps(value, sort_keys=True), algorithm="sha256").hexdigest()[
        :_DIGEST_CHARS
    ]

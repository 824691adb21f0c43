"""Writes the audit log, which has one line of JSON for each deed that a company must trace."""

import json
import logging
from functools import partial

from django.contrib.auth import get_user_model
from django.db import transaction
from django.utils import timezone

from onmyradar.core import credentials
from onmyradar.core.actors import Actor

logger = logging.getLogger("onmyradar.audit")


def record(event: str, actor: Actor | None, **facts: object) -> None:
    """Log an event once the present transaction commits, so that a refused deed leaves no line.

    `actor` is None for the server's command line, and for someone who is not signed in. Name a
    document in `facts` by its id, since Redact cannot erase its name from a log.
    """
    if not logger.isEnabledFor(logging.INFO):
        return
    entry = {"time": timezone.now().isoformat(timespec="milliseconds"), "event": event, "by": None}
    if actor:
        entry["by"] = get_user_model().objects.get(pk=actor.user_id).get_username()
        entry["as"] = actor.kind
    # Everything outside ASCII is escaped, so no text can start a line or drive a terminal.
    line = json.dumps(entry | {name: _plain(fact) for name, fact in facts.items()})
    transaction.on_commit(partial(logger.info, line))


def _plain(fact: object) -> object:
    if fact is None or isinstance(fact, int | list):
        return fact
    return credentials.masked(str(fact))

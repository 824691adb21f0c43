"""Let a person approve `onmyradar login` in the browser.

Approving gives a one-time code, which only the command that asked can turn into a token. The
command keeps a random verifier, and shows the browser only its digest, called the challenge.
"""

import secrets
from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone

from onmyradar.accounts import tokens
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import NotFound


def approve(actor: Actor, *, challenge: str, label: str) -> str:
    """Record the approval and return its one-time code.

    It is stored in Django's session table, whose rows expire and are purged.
    """
    actor.require_person("approve a sign-in")
    code = secrets.token_urlsafe(32)
    Session.objects.create(
        session_key=_key(code, challenge),
        session_data=SessionStore().encode({"approved_by": actor.user_id, "label": label}),
        expire_date=timezone.now() + timedelta(minutes=limits.LOGIN_CODE_MINUTES),
    )
    return code


@transaction.atomic
def redeem(*, code: str, verifier: str) -> str:
    """Use up the code, and return a new token for the person who approved."""
    waiting = Session.objects.filter(
        pk=_key(code, tokens.digest(verifier)), expire_date__gt=timezone.now()
    )
    approval = waiting.select_for_update().first()
    if approval is None:
        raise NotFound("That approval has been used or has expired. Run: onmyradar login")
    approved = approval.get_decoded()
    approval.delete()
    return tokens.create(Actor(approved["approved_by"]), label=approved["label"])


def _key(code: str, challenge: str) -> str:
    """Return the approval's key in the session table, cut to the width of that column."""
    return tokens.digest(f"{code} {challenge}")[:40]

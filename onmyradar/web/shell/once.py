"""A form that is sent twice acts once, and gets the same reply both times.

`{% form_token %}` gives each rendered form a random value. The first request that brings it, with
given contents, is answered by its view. Any other waits for that reply, in whichever worker it
runs, and gets a copy.

A reply may hold a token or a session cookie. It is stored encrypted with a key made from the form,
which is not stored.
"""

import base64
import hashlib
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import datetime, timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from onmyradar.core import limits, locks
from onmyradar.web.models import Submission
from onmyradar.web.shell.middleware import declared_size

logger = logging.getLogger(__name__)

FIELD = "once"


class OnceMiddleware:
    """Answers a repeated form with a copy of the first reply.

    It wraps the session and CSRF middleware: signing in changes both cookies, and the copy must set
    them too.
    """

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> Any:
        # A larger body is not read before its sender is known. It is an upload, and only
        # replaces the last one.
        if (
            request.method != "POST"
            or declared_size(request) > limits.REQUEST_BYTES
            or not request.POST.get(FIELD)
        ):
            return self.get_response(request)
        form = _SentForm(request)
        with ExitStack() as lock:
            lock.enter_context(locks.held(f"forms/{form.digest[:2]}"))
            if earlier := form.earlier_reply():
                return earlier
            response = self.get_response(request)
            if response.status_code >= 400:  # Nothing was changed, so it may be tried again.
                return response
            if response.streaming:
                chunks = response.streaming_content
                response.streaming_content = _keeping(chunks, form, response, lock.pop_all())
            else:
                form.keep(response, response.content)
            return response


class _SentForm:
    def __init__(self, request: HttpRequest) -> None:
        key = salted_hmac("form", _contents(request), algorithm="sha256").digest()
        self.digest = hashlib.sha256(key).hexdigest()
        self._cipher = Fernet(base64.urlsafe_b64encode(key))
        self._session = request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")

    def earlier_reply(self) -> HttpResponse | None:
        submission = Submission.objects.filter(digest=self.digest, sent_at__gt=_cutoff()).first()
        if submission is None:
            return None
        reply = json.loads(self._cipher.decrypt(bytes(submission.sealed_reply)))
        if self._session not in reply["sessions"]:
            return None
        response = HttpResponse(reply["content"], status=reply["status"], headers=reply["headers"])
        for cookie in reply["cookies"]:
            response.cookies.load(cookie)
        return response

    def keep(self, response: HttpResponse, content: bytes) -> None:
        new_session = response.cookies.get(settings.SESSION_COOKIE_NAME)
        reply = {
            # The browser may send the form again with or without the reply's cookies.
            "sessions": [self._session, new_session.value if new_session else self._session],
            "status": response.status_code,
            "headers": dict(response.headers),
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "content": content.decode(),
        }
        sealed = self._cipher.encrypt(json.dumps(reply).encode())
        try:
            Submission.objects.filter(sent_at__lte=_cutoff()).delete()
            Submission.objects.update_or_create(
                digest=self.digest, defaults={"sealed_reply": sealed}
            )
        except DatabaseError as error:  # The action has happened, and its reply must still say so.
            logger.error("A form's reply could not be kept: %s", error)


def _contents(request: HttpRequest) -> str:
    """Return what identifies a posted form's contents.

    That includes the origin, so that another site cannot have a browser collect the reply to
    someone else's sign-in.
    """
    fields = [
        (name, values) for name, values in request.POST.lists() if name != "csrfmiddlewaretoken"
    ]
    files = [
        (file.name, file.size) for name in request.FILES for file in request.FILES.getlist(name)
    ]
    return json.dumps([request.headers.get("Origin"), request.path, fields, files])


def _keeping(
    chunks: Iterator[bytes], form: _SentForm, response: HttpResponse, lock: ExitStack
) -> Iterator[bytes]:
    """Pass on a streamed page, and hold the lock until its end, since it works as it is sent."""
    with lock:
        sent = []
        for chunk in chunks:
            sent.append(chunk)
            yield chunk
        form.keep(response, b"".join(sent))


def _cutoff() -> datetime:
    return timezone.now() - timedelta(minutes=limits.FORM_REPLY_MINUTES)

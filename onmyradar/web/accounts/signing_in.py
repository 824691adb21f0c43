"""Start a browser's session, or note that it was refused, whichever way the person came."""

from django.contrib import auth
from django.http import HttpRequest

from onmyradar.accounts.models import User
from onmyradar.core import audit


def sign_in(request: HttpRequest, user: User, *, method: str) -> None:
    auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    audit.record("sign_in", user.actor, method=method, ip=request.META.get("REMOTE_ADDR"))


def note_failure(request: HttpRequest, *, method: str, cause: object, **facts: object) -> None:
    ip = request.META.get("REMOTE_ADDR")
    audit.record("sign_in.failed", None, method=method, ip=ip, cause=cause, **facts)

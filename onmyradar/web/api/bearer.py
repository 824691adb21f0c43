"""Decorates the JSON views that the command calls. A token acts as an agent, never a person."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from onmyradar.accounts import tokens
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, NotFound, Refusal

View = Callable[[HttpRequest, Actor], dict[str, Any] | HttpResponse]


def secret_of(request: HttpRequest) -> str:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return ""
    return secret.strip()


def bearer_view(view: View) -> Callable[[HttpRequest], HttpResponse]:
    """Make a `json_view` that needs a token, and is given the token's actor."""

    @wraps(view)
    def answer(request: HttpRequest) -> dict[str, Any] | HttpResponse:
        try:
            caller = tokens.caller(secret_of(request))
        except tokens.Expired as expired:
            return JsonResponse({"error": str(expired), "has_expired": True}, status=401)
        if caller is None:
            return _error(401, "The token was refused. Run: onmyradar login")
        return view(request, replace(caller, tool="command line"))

    return json_view(answer)


def json_view(
    view: Callable[[HttpRequest], dict[str, Any] | HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Make a view that takes a POST and returns JSON. Every failure is `{"error": "…"}`."""

    @wraps(view)
    def answer(request: HttpRequest) -> HttpResponse:
        try:
            reply = view(request)
        except RequestDataTooBig:
            return _error(413, "The request is too large. Send less.")
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            return _error(400, ": ".join(map(str, [*first["loc"], first["msg"]])))
        except NotFound as refusal:
            return _error(404, str(refusal))
        except Forbidden as refusal:
            return _error(403, str(refusal))
        except Refusal as refusal:
            return _error(422, str(refusal))
        if isinstance(reply, HttpResponse):
            return reply
        return JsonResponse(reply)

    return login_not_required(csrf_exempt(require_POST(answer)))


def _error(status: int, message: str) -> HttpResponse:
    return JsonResponse({"error": message}, status=status)

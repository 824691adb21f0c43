"""Show error pages, which hand back what was typed. Under HTMX the page stays, with a message."""

import sys
from contextlib import suppress

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.template.loader import render_to_string

from onmyradar.core import disk, limits
from onmyradar.core.refusals import Forbidden, NotFound, Refusal

_TYPED_FIELDS = ("name", "description", "body", "note")


def refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if isinstance(refusal, NotFound):
        return _error(request, 404, "Not found", str(refusal))
    if isinstance(refusal, Forbidden):
        return _error(request, 403, "Not allowed", str(refusal))
    return _error(request, 400, "Nothing was changed", str(refusal))


def signed_out(request: HttpRequest, *, echo: bool = True) -> HttpResponse:
    return _error(
        request,
        401,
        "Sign in again",
        "Your sign-in has expired. Sign in again, then retry.",
        echo=echo,
    )


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if not request.user.is_authenticated and "HX-Request" in request.headers:
        return signed_out(request)
    advice = (
        "Copy your text, reload the page and retry. If it keeps happening, check ONMYRADAR_URL."
    )
    return _error(
        request, 403, "This form has expired", f"The form could not be verified. {advice}"
    )


def upload_too_large(request: HttpRequest) -> HttpResponse:
    megabytes = limits.IMPORT_BYTES // 2**20
    limit = f"An upload may hold {limits.IMPORT_FILES:,} files and {megabytes} MB. Send less."
    return _error(request, 413, "Too large", limit, echo=False)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if disk.is_full(exception):  # Django reports a session that it could not save as a bad request.
        return _disk_full(request)
    if isinstance(exception, TooManyFilesSent):
        return upload_too_large(request)
    if isinstance(exception, RequestDataTooBig):
        return _error(
            request,
            413,
            "Too large",
            f"A request may hold {limits.REQUEST_BYTES // 2**20} MB. Send less.",
        )
    advice = "If this address is new to the server, set ONMYRADAR_URL to it and restart."
    return _error(request, 400, "Bad request", f"The request could not be read. {advice}")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 404, "Not found", "There is no such page.")


def server_error(request: HttpRequest) -> HttpResponse:
    if disk.is_full(sys.exception()):
        return _disk_full(request)
    if isinstance(sys.exception(), OperationalError | InterfaceError):
        return _error(
            request, 503, "Try again shortly", "The database is not answering. Try again shortly."
        )
    return _error(
        request, 500, "Something went wrong", "The server failed; its log says why. Try again."
    )


def _disk_full(request: HttpRequest) -> HttpResponse:
    message = (
        "The server’s disk is full, so nothing more can be saved. "
        "Free some space there, then try again."
    )
    return _error(request, 507, "The disk is full", message)


def _error(
    request: HttpRequest, status: int, title: str, message: str, *, echo: bool = True
) -> HttpResponse:
    """Answer with an error page that hands back what was typed, or with plain text for HTMX."""
    if "HX-Request" in request.headers:
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    typed = {}
    with suppress(SuspiciousOperation, MultiPartParserError):
        if echo and (request.POST.get("body") or request.POST.get("description")):
            typed = {name: request.POST[name] for name in _TYPED_FIELDS if request.POST.get(name)}
    # Rendered without the request, so that it needs no database.
    context = {"title": title, "message": message, "status": status, "typed": typed}
    return HttpResponse(render_to_string("error.html", context), status=status)

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from onmyradar.accounts import time_zones
from onmyradar.core import limits
from onmyradar.core.markdown import render
from onmyradar.core.refusals import Refusal
from onmyradar.web.shell import errors


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(
        self, request: HttpRequest, view_func: Callable[..., Any]
    ) -> HttpResponseRedirect:
        # A redirect to the sign-in page would drop whatever was typed.
        if request.method == "POST" or "HX-Request" in request.headers:
            return errors.signed_out(request)  # type: ignore[return-value]
        return super().handle_no_permission(request, view_func)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # One address serves both a page and its pane, and neither should outlive a sign-out.
        add_never_cache_headers(response)
        return response


class TimeZoneMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with timezone.override(time_zones.zone_named(getattr(request.user, "time_zone", ""))):
            return self.get_response(request)


class RefusalMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, Refusal):
            return errors.refused(request, exception)
        return None


class RequestSizeMiddleware(MiddlewareMixin):
    """Refuses a large request by its declared length. Only someone signed in may upload."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        size = declared_size(request)
        if size <= limits.REQUEST_BYTES:
            return None
        if request.path.startswith("/api/") and request.content_type == "application/json":
            return None  # Those views check the token first, and then the size.
        if not request.user.is_authenticated:
            return errors.signed_out(request, echo=False)
        if size > limits.UPLOAD_BYTES:
            return errors.upload_too_large(request)
        return None


def markdown_deadline(
    respond: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    return render.one_page()(respond)


def declared_size(request: HttpRequest) -> int:
    declared = request.headers.get("Content-Length", "")
    return int(declared) if declared.isdecimal() else 0

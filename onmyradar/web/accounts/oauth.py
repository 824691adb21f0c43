"""Serve OAuth 2.1 for /mcp with django-oauth-toolkit, our consent page and registration rules."""

import json
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from io import BytesIO
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from csp.decorators import csp_replace
from django.core.handlers.wsgi import WSGIRequest
from django.db import DataError, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils import timezone
from oauth2_provider import views
from oauth2_provider.models import Application
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauth2_provider.settings import oauth2_settings
from oauthlib.oauth2 import InvalidGrantError  # type: ignore[import-untyped]

from onmyradar.accounts import connections
from onmyradar.agents import access
from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.web.accounts.forms import ReachForm
from onmyradar.web.shell.pages import absolute


class Validator(OAuth2Validator):
    def validate_scopes(
        self, client_id: str, scopes: list[str], client: Any, request: Any, *_: Any, **__: Any
    ) -> bool:
        # There is one level of access, and clients ask for it by names of their own.
        request.scopes = [connections.SCOPE, *{"offline_access"}.intersection(scopes)]
        return True

    def validate_refresh_token(
        self, refresh_token: str, client: Any, request: Any, *_: Any, **__: Any
    ) -> bool:
        # The toolkit has no grace period for hashed tokens, and answers a reuse by signing every
        # window out.
        presented = connections.refresh_token(refresh_token, client)
        if presented is None:
            return False
        request.user = presented.user
        request.refresh_token_instance = presented
        return True

    def _save_bearer_token(self, token: dict[str, Any], request: Any, *_: Any, **__: Any) -> None:
        """Store a new pair of tokens for each exchange. The toolkit calls this in a transaction."""
        self._check_and_set_request_resource(request)
        if request.grant_type == "refresh_token":
            presented = request.refresh_token_instance
        else:
            presented = None
        if not connections.allow_exchange(request.user.pk, request.client, presented):
            raise InvalidGrantError(
                "The account is deactivated, or the app was disconnected.", request=request
            )
        expires = timezone.now() + timedelta(seconds=token["expires_in"])
        access_token = self._create_access_token(expires, request, token)
        self._create_refresh_token(request, token["refresh_token"], access_token, presented)

    def revoke_token(
        self, token: str, token_type_hint: str, request: Any, *_: Any, **__: Any
    ) -> None:
        connections.sign_out(token, request.client)


class Consent(views.AuthorizationView):
    template_name = "accounts/consent.html"

    def get(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        # Any program can claim a public client's id, so none may ask to skip the question.
        request.GET = request.GET.copy()
        request.GET.pop("approval_prompt", None)
        return super().get(request, *args, **kwargs)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        back = urlsplit(context.get("redirect_uri", ""))
        actor = self.request.user.actor
        readable = access.agents_for(actor)
        earlier = connections.owned_by(actor).filter(application=context["application"]).first()
        context.setdefault("reach_form", ReachForm.starting_from(earlier, readable))
        return super().get_context_data(
            **context,
            returns_to=f"{back.scheme}://{back.hostname}",
            addresses=list(map(str, readable)),
            is_approved=earlier is not None,
        )

    def redirect(self, redirect_to: str, application: Application | None) -> HttpResponse:
        # The toolkit names the issuer only beside a code, and clients check it on an error too.
        if "iss" not in parse_qs(urlsplit(redirect_to).query):
            issuer = oauth2_settings.oauth2_authorization_server_issuer(self.request)
            redirect_to += "&" + urlencode({"iss": issuer})
        return super().redirect(redirect_to, application)

    def form_valid(self, form: Any) -> HttpResponse:
        application = Application.objects.filter(client_id=form.cleaned_data["client_id"]).first()
        if application is None:
            raise NotFound("That app is no longer registered. Start again from the app.")
        if not form.cleaned_data["allow"]:
            return super().form_valid(form)
        actor = self.request.user.actor
        reach_form = ReachForm.from_request(self.request)
        with reach_form.catching(), transaction.atomic():
            # First, as it may end the app's earlier codes.
            connections.approve(
                actor, client_id=application.client_id, reach=reach_form.chosen(actor)
            )
            response = super().form_valid(form)
            # The toolkit sets this address only when it has issued a code.
            transaction.set_rollback(not getattr(self, "success_url", None))
            return response
        asked = {"application": application, "redirect_uri": form.cleaned_data["redirect_uri"]}
        return self.render_to_response(
            self.get_context_data(form=form, reach_form=reach_form, **asked), status=422
        )

    def form_invalid(self, form: Any) -> HttpResponse:
        raise Invalid("The approval could not be read. Start again from the app.")


class Exchange(views.TokenView):
    def post(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().post(request, *args, **kwargs)
        response["Content-Type"] = (
            "application/json"  # The toolkit labels a refusal made while saving as HTML.
        )
        return response


class Registration(views.DynamicClientRegistrationView):
    def post(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            text.require_at_most(len(request.body), limits.APP_METADATA_BYTES, "request", "bytes")
            metadata = json.loads(request.body)
            if not isinstance(metadata, dict):
                raise Invalid("Send a JSON object.")
            body = json.dumps(connections.admit(metadata)).encode()
        except (Invalid, ValueError, RecursionError) as error:
            return _refused("invalid_client_metadata", str(error))
        # The toolkit has no hook for changing the metadata, so it gets a request that asks for
        # what we admit.
        admitted = WSGIRequest(
            request.META | {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        )
        admitted.user = request.user
        return super().post(admitted, *args, **kwargs)


class Resource(views.OAuthProtectedResourceMetadataView):
    def get_resource(self, request: HttpRequest) -> str:
        return absolute(request, "/mcp")

    def get_scopes_supported(self) -> list[str]:
        return [connections.SCOPE]


def _refused(error: str, description: str) -> HttpResponse:
    return JsonResponse({"error": error, "error_description": description}, status=400)


def _refusing_odd_input(view: Callable[..., Any]) -> Callable[..., HttpResponse]:
    """Refuse a broken address, a NUL or an overlong value, which the toolkit would pass on."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            return view(request, **arguments)
        except (ValueError, DataError):
            return _refused("invalid_request", "A parameter is malformed.")

    return guarded


# A browser applies form-action to the redirect after a form too, and that leads to the app.
_consent = csp_replace({"form-action": None})(Consent.as_view())
# Without PUT, which would get around the rules for registering.
_registered = views.DynamicClientRegistrationManagementView.as_view(
    http_method_names=["get", "delete"]
)

app_name = "oauth2_provider"
urlpatterns = [
    path(
        ".well-known/oauth-authorization-server",
        views.OAuthServerMetadataView.as_view(),
        name="oauth-server-metadata",
    ),
    path(
        ".well-known/oauth-protected-resource", Resource.as_view(), name="oauth-resource-metadata"
    ),
    path(".well-known/oauth-protected-resource/mcp", Resource.as_view(), name="mcp-metadata"),
    path("oauth/authorize/", _refusing_odd_input(_consent), name="authorize"),
    path("oauth/token/", _refusing_odd_input(Exchange.as_view()), name="token"),
    path(
        "oauth/revoke/", _refusing_odd_input(views.RevokeTokenView.as_view()), name="revoke-token"
    ),
    path("oauth/register/", Registration.as_view(), name="dcr-register"),
    path("oauth/register/<slug:client_id>/", _registered, name="dcr-register-management"),
]

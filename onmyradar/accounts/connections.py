"""Apps that people have connected with OAuth. django-oauth-toolkit speaks the protocol; these are our rules."""

from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken, clear_expired

from onmyradar.accounts import tokens
from onmyradar.accounts.models import Connection
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound

SCOPE = "mcp"
_OWN_MACHINE = ("127.0.0.1", "::1", "localhost")


def admit(metadata: dict[str, Any]) -> dict[str, Any]:
    """What to register for a client's request. Anyone may ask, so the oldest that no one approved make room."""
    addresses = metadata.get("redirect_uris")
    if not (isinstance(addresses, list) and addresses and all(map(_is_safe_redirect, addresses))):
        raise Invalid("Give redirect_uris. Plain http is allowed only for the client's own machine.")
    grants = metadata.get("grant_types") or ["authorization_code"]
    if not isinstance(grants, list) or "authorization_code" not in grants:
        raise Invalid("The only grant type is authorization_code, with refresh_token.")
    unapproved = Application.objects.filter(user=None).order_by("-pk").values_list("pk", flat=True)
    Application.objects.filter(pk__in=list(unapproved[limits.UNAPPROVED_APPS - 1 :])).delete()
    name = text.shorten(text.one_line(str(metadata.get("client_name") or "")), limits.TOOL_NAME_CHARS)
    return metadata | {"grant_types": ["authorization_code"], "client_name": name or "Unnamed app"}


@transaction.atomic
def approve(actor: Actor, *, client_id: str) -> None:
    actor.require_person("connect an app")
    application = Application.objects.get(client_id=client_id)
    Application.objects.filter(pk=application.pk, user=None).update(user=actor.user_id)
    Connection.objects.get_or_create(user_id=actor.user_id, application=application)


def owned_by(actor: Actor) -> QuerySet[Connection]:
    return Connection.objects.filter(user_id=actor.user_id).select_related("application").order_by("-created_at")


@transaction.atomic
def revoke(actor: Actor, *, connection_id: int) -> str:
    """Returns the app's name."""
    connection = owned_by(actor).filter(pk=connection_id).first()
    if connection is None:
        raise NotFound("There is no such app. It may have been revoked already.")
    for model in (RefreshToken, AccessToken, Grant):
        model.objects.filter(user=actor.user_id, application=connection.application).delete()
    connection.delete()
    return str(connection)


def authenticate(secret: str, *, audiences: Collection[str]) -> int | None:
    """The id of the active user for whom this access token acts here."""
    live = AccessToken.objects.filter(expires__gt=timezone.now(), user__is_active=True)
    token = live.filter(token_checksum=tokens.digest(secret)).first()
    if token is None or SCOPE not in token.scope.split():
        return None
    # A client that names no resource can only mean this one: the server issues tokens for no other.
    if token.resource and not any(resource.rstrip("/").lower() in audiences for resource in token.resource):
        return None
    connection = Connection.objects.filter(user=token.user_id, application=token.application_id).first()
    return tokens.note_use(connection) if connection else None


def purge() -> None:
    clear_expired()


def _is_safe_redirect(address: object) -> bool:
    if not isinstance(address, str) or not address.isprintable() or " " in address:
        return False
    try:
        url = urlsplit(address)
    except ValueError:
        return False
    return url.scheme != "http" or url.hostname in _OWN_MACHINE

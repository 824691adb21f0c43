"""Manage the apps that people have connected with OAuth.

django-oauth-toolkit speaks the protocol, and this module adds our own rules.
"""

from collections.abc import Collection
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken, clear_expired

from onmyradar.accounts import tokens
from onmyradar.accounts.models import Connection
from onmyradar.accounts.tokens import WHOLE, Reach
from onmyradar.core import audit, limits, text
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import Invalid, NotFound

SCOPE = "mcp"
_OWN_MACHINE = ("127.0.0.1", "::1", "localhost")


def admit(metadata: dict[str, Any]) -> dict[str, Any]:
    """Check an OAuth client's request to register, and return the metadata to store.

    Anyone may register, so the oldest apps that nobody approved are deleted to make room.
    """
    addresses = metadata.get("redirect_uris")
    if not (isinstance(addresses, list) and addresses and all(map(_is_safe_redirect, addresses))):
        raise Invalid(
            "Give redirect_uris. Plain http is allowed only for the client's own machine."
        )
    grants = metadata.get("grant_types") or ["authorization_code"]
    if not isinstance(grants, list) or "authorization_code" not in grants:
        raise Invalid("The only grant type is authorization_code, with refresh_token.")
    unapproved = Application.objects.filter(user=None).order_by("-pk").values_list("pk", flat=True)
    Application.objects.filter(pk__in=list(unapproved[limits.UNAPPROVED_APPS - 1 :])).delete()
    name = text.shorten(
        text.one_line(str(metadata.get("client_name") or "")), limits.TOOL_NAME_CHARS
    )
    return metadata | {"grant_types": ["authorization_code"], "client_name": name or "Unnamed app"}


@transaction.atomic
def approve(actor: Actor, *, client_id: str, reach: Reach = WHOLE) -> None:
    """Record that the person lets this app act for them, within `reach`.

    A person has one approval for each app. Approving it with other limits ends its earlier
    sign-ins, so that no token gains what it was denied.
    """
    actor.require_person("connect an app")
    application = Application.objects.get(client_id=client_id)
    Application.objects.filter(pk=application.pk, user=None).update(user=actor.user_id)
    connection, _ = _locked().get_or_create(user_id=actor.user_id, application=application)
    if reach != Reach.from_credential(connection):
        _end_sign_ins(connection)
    connection.created_at = timezone.now()
    reach.give_to(connection)
    audit.record("app.approved", actor, app=application.pk, name=application.name, **reach.facts)


def owned_by(actor: Actor) -> QuerySet[Connection]:
    """Return the actor's connected apps, newest first, each annotated with `is_signed_out`.

    An app is signed out when it has nothing left with which to get a token.
    """
    its_own = Q(user=OuterRef("user"), application=OuterRef("application"))
    has_token = Exists(_usable_refresh_tokens().filter(its_own))
    has_code = Exists(Grant.objects.filter(its_own, expires__gt=timezone.now()))
    approved = Connection.objects.filter(user_id=actor.user_id).select_related("application")
    return approved.annotate(is_signed_out=~has_token & ~has_code).order_by("-created_at")


@transaction.atomic
def revoke(actor: Actor, *, connection_id: int) -> str:
    """End the person's approval of an app and all its tokens, and return the app's name."""
    connection = _locked().filter(user_id=actor.user_id, pk=connection_id).first()
    if connection is None:
        raise NotFound("There is no such app. It may have been revoked already.")
    _end_sign_ins(connection)
    connection.delete()
    audit.record("app.revoked", actor, app=connection.application_id, name=connection)
    return str(connection)


def refresh_token(secret: str, application: Application) -> RefreshToken | None:
    """Return the app's refresh token with this secret if it can still be used, or None."""
    usable = _usable_refresh_tokens().filter(
        application=application, token_checksum=tokens.digest(secret)
    )
    return usable.select_related("user", "access_token").first()


def allow_exchange(user_id: int, application: Application, presented: RefreshToken | None) -> bool:
    """Say whether a code, or the `presented` refresh token, may be exchanged for new tokens.

    This marks `presented` as used. Save the new tokens in the same transaction. The access token
    that came with `presented` is left to expire, since another window may be using it.
    """
    if not _locked().filter(user_id=user_id, user__is_active=True, application=application).first():
        return False
    if presented is None:
        return True
    still_usable = _usable_refresh_tokens().filter(pk=presented.pk)
    still_usable.filter(revoked=None).update(revoked=timezone.now())
    return still_usable.exists()


@transaction.atomic
def sign_out(secret: str, application: Application) -> None:
    """Revoke a token that an app gives up. If it is current, end all tokens of that sign-in."""
    list(_locked().filter(application=application))
    checksum = tokens.digest(secret)
    named = Q(token_checksum=checksum) | Q(access_token__token_checksum=checksum)
    if current := _usable_refresh_tokens().filter(named, application=application).first():
        RefreshToken.revoke_family(current.token_family)
        audit.record("token.revoked", Actor(current.user_id, ActorKind.AGENT), app=application.pk)
    AccessToken.objects.filter(token_checksum=checksum, application=application).delete()


def caller(secret: str, *, audiences: Collection[str]) -> Actor | None:
    """Return the actor for an OAuth access token, with its approval's limits, or None.

    `audiences` are the addresses of this server for which the token may have been issued.
    """
    approved = Connection.objects.filter(
        user__is_active=True,
        application__accesstoken__user=F("user"),
        application__accesstoken__token_checksum=tokens.digest(secret),
        application__accesstoken__expires__gt=timezone.now(),
    )
    of_token = {name: F(f"application__accesstoken__{name}") for name in ("scope", "resource")}
    rows: list[Any] = list(approved.annotate(agent_id=F("agents"), **of_token))
    if not rows or SCOPE not in rows[0].scope.split():
        return None
    # A client that names no resource must mean this server, which issues tokens for no other.
    if rows[0].resource and not any(
        resource.rstrip("/").lower() in audiences for resource in rows[0].resource
    ):
        return None
    return tokens.caller_in(rows)


def authenticate(secret: str, *, audiences: Collection[str]) -> int | None:
    """Return the id of the access token's user, or None if the token is invalid or limited."""
    return tokens.whole_user(caller(secret, audiences=audiences))


def purge() -> None:
    """Delete the OAuth codes and tokens that have expired."""
    clear_expired()


def _end_sign_ins(connection: Connection) -> None:
    """Delete every code and token that the app holds for this person."""
    for model in (RefreshToken, AccessToken, Grant):
        model.objects.filter(
            user=connection.user_id, application=connection.application_id
        ).delete()


def _locked() -> QuerySet[Connection]:
    """Return the connections as a queryset that locks the rows that it reads.

    Both issuing and ending tokens take this lock, so that a refresh cannot outlive a revocation.
    """
    return Connection.objects.select_for_update(of=["self"]).order_by("pk")


def _usable_refresh_tokens() -> QuerySet[RefreshToken]:
    """Return the refresh tokens that may still be exchanged.

    A client's windows share one token and refresh at once, so a used token works for a little
    longer. `revoked` holds the time of its first use. A token that was given up has no access
    token.
    """
    now = timezone.now()
    grace_start = now - timedelta(minutes=limits.APP_REFRESH_GRACE_MINUTES)
    is_current = Q(revoked=None) | Q(revoked__gt=grace_start)
    return RefreshToken.objects.filter(
        is_current, access_token__expires__gt=now - timedelta(days=limits.APP_IDLE_DAYS)
    )


def _is_safe_redirect(address: object) -> bool:
    """Say whether the address is well formed, and uses plain http only on the client's machine."""
    if not isinstance(address, str) or not address.isprintable() or " " in address:
        return False
    try:
        url = urlsplit(address)
    except ValueError:
        return False
    return url.scheme != "http" or url.hostname in _OWN_MACHINE

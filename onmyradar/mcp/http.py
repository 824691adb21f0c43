"""Serve MCP over streamable HTTP to callers who have a valid bearer token."""

import logging
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http.request import split_domain_port
from mcp import types
from mcp.server.context import CallNext, HandlerResult
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from onmyradar.accounts import connections, tokens
from onmyradar.core import disk, limits
from onmyradar.core.actors import Actor
from onmyradar.mcp import clients, database, server
from onmyradar.mcp.server import Context

logger = logging.getLogger(__name__)

PATH = "/mcp"
_SESSION_HEADER = "mcp-session-id"
_CALL = "onmyradar.call"  # The ASGI scope holds the caller and the client's name under this key.


class Endpoint:
    """This ASGI application checks the bearer token, and then passes the request to the SDK."""

    def __init__(self) -> None:
        mcp_server = server.build(_identify)
        # This also drops the SDK's OpenTelemetry middleware, since nothing exports its spans.
        mcp_server.middleware = [_note_client_name]
        self._app = mcp_server.streamable_http_app(
            streamable_http_path=PATH,
            stateless_http=True,
            json_response=True,
            max_request_body_size=limits.REQUEST_BYTES,
            transport_security=_transport_security(),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        origin = settings.PUBLIC_URL or _loopback_origin(scope["scheme"], headers.get("host", ""))
        caller = None
        try:
            if scheme.lower() == "bearer":
                caller = await database.run(lambda: _authenticate(secret.strip(), origin))
        except tokens.Expired as expired:
            return await _expired(origin, expired)(scope, receive, send)
        except (DatabaseError, InterfaceError) as error:
            logger.error("A token could not be checked: %s", error)
            return await _unavailable(error)(scope, receive, send)
        if caller is None:
            return await _unauthorised(origin)(scope, receive, send)
        call: dict[str, Any] = {"caller": caller}

        async def send_with_client_name(message: Message) -> None:
            if message["type"] == "http.response.start" and "client" in call:
                MutableHeaders(scope=message)[_SESSION_HEADER] = clients.to_session_header(
                    call["client"]
                )
            await send(message)

        return await self._app({**scope, "path": PATH, _CALL: call}, receive, send_with_client_name)


def _authenticate(secret: str, origin: str) -> Actor | None:
    """Return the actor for one of our own tokens or an OAuth access token, or None."""
    return tokens.caller(secret) or connections.caller(secret, audiences=(origin, origin + PATH))


def _loopback_origin(scheme: str, host: str) -> str:
    """Return the origin of a server that has no PUBLIC_URL. An unknown host becomes localhost."""
    is_ours = split_domain_port(host)[0] in settings.ALLOWED_HOSTS
    return f"{scheme}://{host.lower() if is_ours else 'localhost'}"


async def _note_client_name(ctx: Context, call_next: CallNext) -> HandlerResult:
    """Keep the name that a client gives in `initialize`, for the reply's session header."""
    if ctx.method == "initialize" and ctx.request and ctx.params:
        ctx.request.scope[_CALL]["client"] = clients.display_name(ctx.params.get("clientInfo"))
    return await call_next(ctx)


def _identify(context: Context) -> Actor:
    """Return the request's authenticated caller, with the name of the client that it uses."""
    assert context.request is not None
    if info := server.client_info(context):
        tool = clients.display_name(info)
    else:
        tool = clients.from_session_header(context.request.headers.get(_SESSION_HEADER, ""))
    return replace(context.request.scope[_CALL]["caller"], tool=tool)


def _transport_security() -> TransportSecuritySettings:
    """Give the SDK the allowed hosts and origins, since it does not read ALLOWED_HOSTS."""
    hosts = [pattern for host in settings.ALLOWED_HOSTS for pattern in (host, f"{host}:*")]
    origins = [f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)


def _unauthorised(origin: str) -> JSONResponse:
    """Return the 401 response for a missing or unknown token."""
    advice = (
        "Sign in with OAuth, or send `Authorization: "
        "Bearer <token>` with a live token from the Connect page."
    )
    return JSONResponse(
        {"error": "invalid_token", "error_description": advice}, 401, _challenge(origin)
    )


def _expired(origin: str, refusal: tokens.Expired) -> JSONResponse:
    """Return the 401 response for an expired token.

    Its body is a JSON-RPC error, the only kind whose message the SDK's client passes on.
    """
    error = {"code": types.INVALID_REQUEST, "message": str(refusal)}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 401, _challenge(origin))


def _challenge(origin: str) -> dict[str, str]:
    """Return the header that tells a client where to learn how to sign in with OAuth."""
    metadata = f"{origin}/.well-known/oauth-protected-resource{PATH}"
    return {
        "WWW-Authenticate": f'Bearer resource_metadata="{metadata}", scope="{connections.SCOPE}"'
    }


def _unavailable(error: Exception) -> JSONResponse:
    """Return the 503 response for when the database could not check the token."""
    if disk.is_full(error):
        cause = "The server's disk is full"
    else:
        cause = "The database is not answering"
    advice = f"{cause}. Nothing was changed; try again shortly."
    return JSONResponse(
        {"error": "unavailable", "error_description": advice}, 503, {"Retry-After": "5"}
    )

"""Work out the name of the program that is calling, and carry it between requests."""

from collections.abc import Mapping

from django.core import signing

from onmyradar import clients
from onmyradar.core import limits, text

_KNOWN = {client.mcp_name: client.title for client in clients.BY_NAME.values()}
_SALT = "mcp-client"


def display_name(client_info: object) -> str:
    """Return the name to show people for the `clientInfo` that an MCP client sent, or ""."""
    if not isinstance(client_info, Mapping):
        return ""
    name = str(client_info.get("name") or "")
    shown = _KNOWN.get(name) or str(client_info.get("title") or name)
    return text.shorten(text.one_line(shown), limits.TOOL_NAME_CHARS)


def to_session_header(name: str) -> str:
    """Sign the client's name, to be sent as the value of the Mcp-Session-Id header.

    Before protocol 2026-07-28 a client says its name only once, in `initialize`. It does echo this
    header, so the name travels there and the server stays stateless.
    """
    return signing.Signer(salt=_SALT).sign_object(name)


def from_session_header(header: str) -> str:
    """Return the client's name from a Mcp-Session-Id header, or "" if its signature is wrong."""
    try:
        return signing.Signer(salt=_SALT).unsign_object(header)
    except signing.BadSignature:
        return ""

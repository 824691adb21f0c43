"""Calls the `/api/` routes of the server that one is signed in to."""

import json
import socket
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError

from onmyradar import outgoing
from onmyradar.cli.credential import Credential
from onmyradar.core.refusals import Invalid, Refusal

_SECONDS = 75  # Longer than the server lets a write queue.
_GREETING_SECONDS = 10


class TokenRefused(Refusal):
    """The server does not know the token, or its user is deactivated."""


class TokenExpired(TokenRefused):
    pass


def call(credential: Credential, route: str, payload: dict[str, Any], *, seconds: float = _SECONDS) -> dict[str, Any]:
    """Posts to `/api/ROUTE/`."""
    require_address(credential)
    if not (credential.token.isascii() and credential.token.isprintable()):
        raise Invalid("The token holds characters that no token has. Copy it again.")
    try:
        body = json.dumps(payload).encode()
        with outgoing.post(f"{credential.url}/api/{route}/", credential.token, body, {}, seconds=seconds) as response:
            return dict(json.load(response))
    except HTTPError as error:
        raise _refusal(credential.url, error) from error
    except URLError as error:
        raise Refusal(f"The server at {credential.url} cannot be reached ({error.reason}). Is it running?") from error
    except (OSError, HTTPException) as error:
        advice = "If you were saving something, check whether it arrived before you retry."
        raise Refusal(f"The server at {credential.url} stopped answering. {advice}") from error
    except (ValueError, TypeError) as error:
        raise Refusal(f"{credential.url} did not answer as On My Radar does. Check the address.") from error


def require_address(credential: Credential) -> None:
    if not credential.url:
        raise Invalid("ONMYRADAR_TOKEN is set, but ONMYRADAR_URL is not. Set it to the server's address.")


def whoami(credential: Credential) -> dict[str, Any]:
    """Has `username`, and the server's `version`."""
    return call(credential, "whoami", {}, seconds=_GREETING_SECONDS)


def revoke(credential: Credential) -> None:
    with suppress(TokenRefused):
        call(credential, "logout", {}, seconds=_GREETING_SECONDS)


def agent_addresses(credential: Credential) -> tuple[list[str], list[str]]:
    """Those that lists show, and the others that work. An older server names no others."""
    reply = call(credential, "agent/list", {})
    return [agent["address"] for agent in reply["agents"]], reply.get("unlisted", [])


def create_agent(credential: Credential, name: str) -> str:
    """Returns the address of the new, empty agent."""
    return call(credential, "agent/create", {"name": name})["address"]


def upload_import(credential: Credential, paths: list[Path], *, agent: str, **choices: Any) -> str:
    """Returns the link at which the person confirms the import. `choices` are other fields of `SentImport`."""
    # Imported here because these need Django to be set up, and the other calls do not.
    from onmyradar.operations.sent_import import SentImport, SentSource
    from onmyradar.transfer.importer import from_disk

    found = from_disk.find(paths, as_one=bool(agent))
    if not any(source.files for source in found):
        raise Invalid(from_disk.looked_for(paths))
    sent = SentImport(sources=list(map(SentSource.of, found)), machine=socket.gethostname(), agent=agent, **choices)
    sent.require_within_limits()
    whoami(credential)  # A server that refuses a large request breaks the connection, and its reason is lost.
    return credential.url + call(credential, "import", sent.model_dump(mode="json"))["preview"]


def _refusal(url: str, error: HTTPError) -> Refusal:
    with error, suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
        reply = json.load(error)
        kind = TokenExpired if "has_expired" in reply else TokenRefused if error.code == 401 else Refusal
        return kind(reply["error"])
    why = {
        404: "is not On My Radar, or is too old for this command",
        413: "refused the request as too large",
        500: "failed. Its log says why",
        502: "cannot be reached behind its proxy",
        503: "is not able to answer just now",
    }.get(error.code, "did not answer as On My Radar does. Check the address")
    return Refusal(f"The server at {url} {why} (HTTP {error.code}).")

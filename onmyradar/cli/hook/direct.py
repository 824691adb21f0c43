"""Asks a server on this machine over a bare socket.

Importing urllib takes longer than the server's answer does, and a hook runs for every command.
Only the events that stay silent on a failure come this way, so no error has to be explained.
"""

import json
import socket
from typing import Any
from urllib.parse import urlsplit

from onmyradar.cli.credential import Credential
from onmyradar.cli.deadlines import seconds_to_wait, within
from onmyradar.core.addresses import THIS_MACHINE


def reaches(signed_in: Credential) -> bool:
    """Say whether the server needs neither TLS nor a proxy, and the token fits in a header."""
    url = urlsplit(signed_in.url)
    return url.scheme == "http" and url.hostname in THIS_MACHINE and signed_in.token.isprintable()


def answer_hook(signed_in: Credential, event: dict[str, Any]) -> list[str]:
    seconds = seconds_to_wait()
    body = json.dumps(event | {"seconds": seconds})
    reply = within(seconds, lambda: _post(signed_in, body))
    return [reply["text"], *reply["further_parts"]]


def _post(signed_in: Credential, body: str) -> Any:
    url = urlsplit(signed_in.url)
    # In HTTP/1.0 the reply is never chunked, and ends when the server closes the connection.
    request = (
        "POST /api/hook/ HTTP/1.0\r\n"
        f"Host: {url.netloc}\r\n"
        f"Authorization: Bearer {signed_in.token}\r\n"
        "User-Agent: onmyradar\r\n"
        "Content-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}"
    )
    with socket.create_connection((url.hostname, url.port or 80)) as connection:
        connection.sendall(request.encode("ascii"))
        with connection.makefile("rb") as reply:
            return json.loads(reply.read().partition(b"\r\n\r\n")[2])

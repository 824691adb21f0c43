"""Sends files to the server that one is signed in to, where the person confirms their import."""

import socket
from pathlib import Path
from typing import Any

from onmyradar.cli import server
from onmyradar.cli.credential import Credential
from onmyradar.core.refusals import Invalid
from onmyradar.operations.sent_import import SentImport
from onmyradar.transfer.finding import from_disk


def upload(credential: Credential, paths: list[Path], *, agent: str, **choices: Any) -> str:
    """Return the link at which the person confirms the import.

    `choices` are other fields of `SentImport`.
    """
    found = from_disk.find(paths)
    if not any(source.files for source in found):
        raise Invalid("\n".join([from_disk.looked_for(paths), *from_disk.left_out(found)]))
    sent = SentImport(sources=found, machine=socket.gethostname(), agent=agent, **choices)
    sent.require_within_limits()
    # Check the token first: a server that refuses a large request hangs up without a reason.
    server.whoami(credential)
    reply = server.call(credential, "import", sent.model_dump(mode="json"))
    return credential.url + reply["preview"]

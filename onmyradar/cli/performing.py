"""Runs an operation where the person's data is. On a server, that needs no Django here."""

from typing import Any

from onmyradar.cli import credential, server
from onmyradar.cli.start import set_up_django


def perform(route: str, username: str | None, **arguments: Any) -> dict[str, Any]:
    """Run it on the server that one is signed in to, or else on this machine's data, as a person."""
    if signed_in := credential.current(username):
        return server.call(signed_in, route, arguments)
    set_up_django()
    from onmyradar.cli import in_process

    return in_process.perform(username, route, arguments)

"""Decides where a command runs: on the server that one is signed in to, or on this machine's data.

A hook imports this module, so it must stay quick to import.
"""

from typing import Any, Protocol

from onmyradar.cli import bridge, credential, server
from onmyradar.cli.credential import Credential
from onmyradar.cli.deadlines import seconds_for_a_load, seconds_to_wait, within
from onmyradar.clients import COMMAND_LINE
from onmyradar.core.refusals import Refusal


class Backend(Protocol):
    def perform(self, route: str, **arguments: Any) -> dict[str, Any]:
        """Run one of the functions in `operations.registry`, and return its result."""

    def call_tool(self, name: str, arguments: dict[str, Any]) -> str:
        """Call an MCP tool, and return its reply."""

    def answer_hook(self, event: dict[str, Any]) -> list[str]:
        """Return the parts of the text that a hook should give its model."""

    def serve_tools(self) -> None:
        """Serve the MCP tools over standard input and output, until the input ends."""


def backend_for(username: str | None) -> Backend:
    """Return the backend for a command's `--user`. Only the local one sets up Django."""
    if signed_in := credential.current(username):
        return ServerBackend(signed_in)
    from onmyradar.cli.startup import set_up_django

    set_up_django()
    from onmyradar.cli.local_backend import LocalBackend

    return LocalBackend(username)


class ServerBackend:
    def __init__(self, signed_in: Credential) -> None:
        self.credential = signed_in

    def perform(self, route: str, **arguments: Any) -> dict[str, Any]:
        return server.call(self.credential, route, arguments)

    def call_tool(self, name: str, arguments: dict[str, Any]) -> str:
        return server.call_tool(self.credential, COMMAND_LINE, name, arguments)

    def answer_hook(self, event: dict[str, Any]) -> list[str]:
        if event["kind"] in ("start", "resume", "subagent"):
            seconds = seconds_for_a_load()
        else:
            seconds = seconds_to_wait()
        try:
            reply = within(seconds, lambda: self.perform("hook", **event, seconds=seconds))
        except TimeoutError:
            raise Refusal(
                f"The server at {self.credential.url} cannot be reached "
                f"(no answer in {seconds} seconds)."
            ) from None
        return [reply["text"], *reply["further_parts"]]

    def serve_tools(self) -> None:
        server.require_usable(self.credential)
        bridge.Bridge(self.credential).run()

"""Runs the operations, the tools and the hook's answers on this machine's database."""

from dataclasses import replace
from typing import Any

from django.db import connection

from onmyradar.accounts import users
from onmyradar.accounts.models import User
from onmyradar.cli.database import local_actor
from onmyradar.clients import COMMAND_LINE
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.hooks import answers
from onmyradar.hooks.events import Event
from onmyradar.mcp import clients, registry
from onmyradar.operations.registry import OPERATIONS


class LocalBackend:
    def __init__(self, username: str | None) -> None:
        self._person = local_actor(username)

    def perform(self, route: str, **arguments: Any) -> dict[str, Any]:
        return OPERATIONS[route](replace(self._person, tool=COMMAND_LINE), **arguments)

    def call_tool(self, name: str, arguments: dict[str, Any]) -> str:
        return registry.call(self._as_agent(COMMAND_LINE), name, arguments)

    def answer_hook(self, event: dict[str, Any]) -> list[str]:
        return answers.text_for(self._as_agent(event["client"]), Event(**event))

    def serve_tools(self) -> None:
        # The SDK is slow to import, and the other commands do not need it.
        from onmyradar import jobs
        from onmyradar.mcp import server, stdio

        username = User.objects.get(pk=self._person.user_id).username
        connection.close()
        jobs.start(in_worker=False)  # There may be no other server to do them.

        def identify(context: server.Context) -> Actor:
            tool_name = clients.display_name(server.client_info(context))
            return Actor(users.get_active(username).pk, ActorKind.AGENT, tool_name)

        stdio.serve(server.build(identify))

    def _as_agent(self, tool_name: str) -> Actor:
        return Actor(self._person.user_id, ActorKind.AGENT, tool_name)

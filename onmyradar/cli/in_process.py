"""The operations, the tools and the hook's answers, straight on this machine's database."""

from dataclasses import replace
from typing import Any

from django.db import connection

from onmyradar.accounts import users
from onmyradar.accounts.models import User
from onmyradar.cli.base import local_actor
from onmyradar.cli.start import TOOL_NAME
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.hooks import answers
from onmyradar.hooks.events import Event
from onmyradar.mcp import clients, registry
from onmyradar.operations.registry import OPERATIONS


def perform(username: str | None, route: str, arguments: dict[str, Any]) -> dict[str, Any]:
    return OPERATIONS[route](replace(local_actor(username), tool=TOOL_NAME), **arguments)


def call_tool(username: str | None, name: str, arguments: dict[str, Any]) -> str:
    return registry.call(_caller(username, TOOL_NAME), name, arguments)


def answer(username: str | None, event: dict[str, Any]) -> list[str]:
    return answers.to(_caller(username, event["client"]), Event(**event))


def serve_tools(username: str | None) -> None:
    # Imported here because the SDK is slow to import, and the other commands do not need it.
    from onmyradar import jobs
    from onmyradar.mcp import server, stdio

    user_id = local_actor(username).user_id
    name = User.objects.get(pk=user_id).username
    connection.close()
    jobs.start(in_worker=False)  # There may be no other server to do them.

    def identify(context: server.Context) -> Actor:
        return Actor(
            users.get_active(name).pk,
            ActorKind.AGENT,
            clients.display_name(server.client_info(context)),
        )

    stdio.serve(server.build(identify))


def _caller(username: str | None, tool_name: str) -> Actor:
    return Actor(local_actor(username).user_id, ActorKind.AGENT, tool_name)

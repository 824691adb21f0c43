"""The tools, straight on this machine's database, for the agent-side commands."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import connection

from onmyradar.accounts import users
from onmyradar.cli.base import acting_user, prepare_database
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.mcp import clients, registry


def tools(username: str | None, tool_name: str) -> Callable[[str, dict[str, Any]], str]:
    prepare_database()
    return partial(registry.call, Actor(acting_user(username).pk, ActorKind.AGENT, tool_name))


def server(username: str | None) -> Any:
    # Imported here because the SDK is slow to import, and `load` and `hook` do not need it.
    from onmyradar.cli import housekeeping
    from onmyradar.mcp import local
    from onmyradar.mcp.server import Context, client_info

    prepare_database()
    name = acting_user(username).username
    connection.close()
    housekeeping.start()  # There may be no other server to do it.

    def identify(context: Context) -> Actor:
        return Actor(users.get_active(name).pk, ActorKind.AGENT, clients.display_name(client_info(context)))

    return local.build(identify)

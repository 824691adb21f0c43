"""The tools, straight on this machine's database, for the agent-side commands."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.db import connection

from onmyradar.accounts import users
from onmyradar.accounts.models import User
from onmyradar.cli.base import acting_user, prepare_database
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import Invalid
from onmyradar.hooks import answers
from onmyradar.hooks.events import Event
from onmyradar.mcp import clients, registry


def tools(username: str | None, tool_name: str) -> Callable[[str, dict[str, Any]], str]:
    return partial(registry.call, Actor(_user(username).pk, ActorKind.AGENT, tool_name))


def answer(username: str | None, event: dict[str, Any]) -> str:
    return answers.to(Actor(_user(username).pk, ActorKind.AGENT, event["client"]), Event(**event))


def server(username: str | None) -> Any:
    # Imported here because the SDK is slow to import, and `load` and `hook` do not need it.
    from onmyradar import jobs
    from onmyradar.mcp import local
    from onmyradar.mcp.server import Context, client_info

    name = _user(username).username
    connection.close()
    jobs.start(in_worker=False)  # There may be no other server to do them.

    def identify(context: Context) -> Actor:
        return Actor(users.get_active(name).pk, ActorKind.AGENT, clients.display_name(client_info(context)))

    return local.build(identify)


def _user(username: str | None) -> User:
    prepare_database()
    if settings.PUBLIC_URL and not User.objects.exists():
        raise Invalid("ONMYRADAR_URL is set, but ONMYRADAR_TOKEN is not. Make a token on that server's Connect page.")
    return acting_user(username)

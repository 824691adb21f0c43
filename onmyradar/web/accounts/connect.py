"""Show the Connect page: how to set a client up, and the person's tokens and connected apps."""

import json
import shlex
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar import clients
from onmyradar.accounts import connections, tokens
from onmyradar.accounts.models import Connection, Token
from onmyradar.agents import access
from onmyradar.core.actors import Actor
from onmyradar.web.accounts.forms import TokenForm
from onmyradar.web.shell.forms import number
from onmyradar.web.shell.pages import Context, Request, absolute, done, show


class Setup(NamedTuple):
    client: str
    where: str
    snippet: str


def connect(request: Request) -> HttpResponse:
    actor = request.user.actor
    form = TokenForm.from_request(request)
    secret = ""
    if form.is_bound:
        with form.catching():
            if form.values["days"].strip():
                days = number(request.POST, "days")
            else:
                days = None
            secret = tokens.create(
                actor, label=form.values["label"], reach=form.chosen(actor), days=days
            )
    addresses = [str(agent) for agent in access.agents_for(actor)]
    wanted = request.GET.get("agent")
    if secret and form.is_for_some_agents and wanted not in form.values["agents"]:
        # The snippets must name an agent that the token can load.
        wanted = form.values["agents"][0]
    if wanted in addresses:
        address = wanted
    else:
        address = next(iter(addresses), f"{request.user}/your-agent")
    url = absolute(request, "/").rstrip("/")
    context = {
        "init": shlex.join(["onmyradar", "init", url]),
        "login": shlex.join(["onmyradar", "login", url]),
        "clients": [client.title for client in clients.BY_NAME.values()],
        "secret": secret,
        "setups": _setups(absolute(request, "/mcp"), secret),
        "hook": _hook(url, secret or "YOUR_TOKEN"),
        "workspace": f'agent = "{address}"',
        **_status(actor),
        "addresses": addresses,
        "address": address,
        "instructions": _instructions(
            address, writes=not (secret and form.chosen(actor).is_read_only)
        ),
    }
    return show(request, "accounts/connect.html", context, form=form)


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    tokens.revoke(request.user.actor, token_id=token_id)
    return done(
        request, reverse("connect"), "Token revoked. Clients that use it are refused from now on."
    )


@require_POST
def revoke_app(request: Request, connection_id: int) -> HttpResponse:
    name = connections.revoke(request.user.actor, connection_id=connection_id)
    return done(request, reverse("connect"), f"{name} is disconnected.")


def status(request: Request) -> HttpResponse:
    context = _status(request.user.actor)
    if request.GET.get("shown") == context["fingerprint"]:
        return HttpResponse(status=204, headers={"HX-Reswap": "none"})
    return render(request, "accounts/connect.html#update", context)


def _status(actor: Actor) -> Context:
    """Read the connection notice and the lists in one go, so that they agree."""
    # Only agents that the person still has, since another's present name is not theirs to see.
    reached = Prefetch("agents", access.agents_for(actor), to_attr="reached")
    apps = list(connections.owned_by(actor).prefetch_related(reached))
    own_tokens = list(tokens.owned_by(actor).prefetch_related(reached))
    held: list[Connection | Token] = [*apps, *own_tokens]
    states = [
        (each.created_at, bool(each.last_used_at), getattr(each, "is_signed_out", False))
        for each in held
    ]
    expired = [token.pk for token in own_tokens if token.has_expired]
    return {
        "apps": apps,
        "tokens": own_tokens,
        # The newest is the one that is being set up.
        "newest": max(held, key=attrgetter("created_at"), default=None),
        "fingerprint": tokens.digest(repr([states, expired])),
    }


def _setups(url: str, token: str) -> list[Setup]:
    """Return each client's set-up by hand. Without a token, it signs in through the browser."""
    setups = []
    for client in clients.BY_NAME.values():
        if token:
            where = client.place_by_hand
        else:
            where = f"{client.place_by_hand}, then {client.how_to_sign_in}"
        setups.append(Setup(client.title, where, client.text_by_hand(url, token)))
    with_token = ", and the token as a bearer token" if token else ""
    return [*setups, Setup("Any other", f"Give it this address{with_token}", url)]


def _hook(url: str, token: str) -> str:
    # Shells differ in how they set a variable, so the settings file sets them.
    settings = {
        "env": {"ONMYRADAR_URL": url, "ONMYRADAR_TOKEN": token},
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "onmyradar hook"}]}]},
    }
    return json.dumps(settings, indent=2)


def _instructions(address: str, *, writes: bool) -> str:
    if writes:
        saving = " Save what you learn with `agent_remember`, not in local files."
    else:
        saving = ""
    return (
        "## Memory\n\n"
        "Before anything else in a conversation, call the `load_agent` tool of the\n"
        f"`onmyradar` MCP server with agent `{address}`, and follow the prompt and\n"
        f"rules that it returns.{saving}"
    )

"""The Connect page: tokens, connected apps, and set-up to paste into each client."""

import json
import shlex
from operator import attrgetter
from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.accounts import connections, tokens
from onmyradar.agents import access
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.web.pages import Context, Request, absolute, done, posted, show


class Setup(NamedTuple):
    client: str
    where: str
    snippet: str


def connect(request: Request) -> HttpResponse:
    actor, secret, refusal = request.user.actor, "", None
    if request.method == "POST":
        try:
            secret = tokens.create(actor, **posted(request, "label"))
        except Invalid as invalid:
            refusal = invalid
    addresses = [str(agent) for agent in access.agents_for(actor)]
    wanted = request.GET.get("agent")
    address = wanted if wanted in addresses else next(iter(addresses), f"{request.user}/your-agent")
    context = {
        "secret": secret,
        "setups": _setups(absolute(request, "/mcp"), secret),
        "hook": _hook(absolute(request, "/").rstrip("/"), secret or "YOUR_TOKEN"),
        "workspace": f'agent = "{address}"',
        "apps": connections.owned_by(actor),
        **_status(actor),
        "addresses": addresses,
        "address": address,
        "instructions": _instructions(address),
        "tokens": tokens.owned_by(actor),
    }
    return show(request, "accounts/connect.html", context, refusal=refusal)


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    tokens.revoke(request.user.actor, token_id=token_id)
    return done(request, reverse("connect"), "Token revoked. Clients that use it are refused from now on.")


@require_POST
def revoke_app(request: Request, connection_id: int) -> HttpResponse:
    name = connections.revoke(request.user.actor, connection_id=connection_id)
    return done(request, reverse("connect"), f"{name} is disconnected.")


def status(request: Request) -> HttpResponse:
    return render(request, "accounts/connect.html#status", _status(request.user.actor))


def _status(actor: Actor) -> Context:
    """The newest token or app is the one that is being set up."""
    held = [tokens.owned_by(actor).first(), connections.owned_by(actor).first()]
    return {"newest": max(filter(None, held), key=attrgetter("created_at"), default=None)}


def _setups(url: str, token: str) -> list[Setup]:
    """Without a token, the client signs in through the browser."""
    bearer = f"Bearer {token}"
    claude = ["claude", "mcp", "add", "--transport", "http", "--scope", "user", "onmyradar", url]
    codex, cursor = f'[mcp_servers.onmyradar]\nurl = "{url}"', dict[str, object](url=url)
    then = [
        ", then /mcp in Claude Code to sign in",
        ", then run codex mcp login onmyradar",
        ", then connect it in Cursor",
    ]
    if token:
        claude += ["--header", f"Authorization: {bearer}"]
        codex += f'\nhttp_headers = {{ Authorization = "{bearer}" }}'
        cursor["headers"], then = {"Authorization": bearer}, [""] * 3
    return [
        Setup("Claude Code", f"Run in a terminal{then[0]}", shlex.join(claude)),
        Setup("Codex", f"Add to ~/.codex/config.toml{then[1]}", codex),
        Setup(
            "Cursor", f"Add to ~/.cursor/mcp.json{then[2]}", json.dumps({"mcpServers": {"onmyradar": cursor}}, indent=2)
        ),
        Setup("Other", "Give it this address" + ", and the token as a bearer token" * bool(token), url),
    ]


def _hook(url: str, token: str) -> str:
    command = f"ONMYRADAR_URL={shlex.quote(url)} ONMYRADAR_TOKEN={token} onmyradar hook"
    return json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}, indent=2)


def _instructions(address: str) -> str:
    return (
        "## Memory\n\n"
        "Before anything else in a conversation, call the `load_agent` tool of the\n"
        f"`onmyradar` MCP server with agent `{address}`, and follow the prompt and\n"
        "rules that it returns. Save what you learn with `agent_remember`, not in local files."
    )

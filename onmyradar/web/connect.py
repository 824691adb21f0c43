"""The Connect page: tokens, and set-up to paste into each client."""

import json
import shlex
from typing import NamedTuple

from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.accounts import tokens
from onmyradar.agents import access
from onmyradar.core.refusals import Invalid
from onmyradar.web.pages import Request, absolute, done, posted, show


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
        "setups": _setups(absolute(request, "/mcp"), secret or "YOUR_TOKEN"),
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


def _setups(url: str, token: str) -> list[Setup]:
    bearer = f"Bearer {token}"
    claude = ["claude", "mcp", "add", "--transport", "http", "--scope", "user", "onmyradar", url]
    codex = f'[mcp_servers.onmyradar]\nurl = "{url}"\nhttp_headers = {{ Authorization = "{bearer}" }}'
    cursor = {"mcpServers": {"onmyradar": {"url": url, "headers": {"Authorization": bearer}}}}
    return [
        Setup("Claude Code", "Run in a terminal", shlex.join([*claude, "--header", f"Authorization: {bearer}"])),
        Setup("Codex", "Add to ~/.codex/config.toml", codex),
        Setup("Cursor", "Add to ~/.cursor/mcp.json", json.dumps(cursor, indent=2)),
    ]


def _instructions(address: str) -> str:
    return (
        "## Memory\n\n"
        "Before anything else in a conversation, call the `load_agent` tool of the\n"
        f"`onmyradar` MCP server with agent `{address}`, and follow the prompt and\n"
        "rules that it returns. Save what you learn with `agent_remember`, not in local files."
    )

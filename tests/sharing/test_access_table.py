"""Every route, tool and command against every kind of person. A new one without a row fails."""

import re
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import click
import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from onmyradar.cli.commands import onmyradar
from onmyradar.core.refusals import Refusal
from onmyradar.mcp import registry
from onmyradar.transfer.local import claude_folders
from tests.sharing.scene import (
    ADMIN,
    COMPANY,
    EDITS_MEMORY,
    EDITS_PROMPT,
    EVERYONE,
    MEMBERS,
    OWNER,
    READS_MEMORY,
    READS_PROMPT,
    RUNS_LATEST,
    SECRETS,
    SHARED,
    SIGNED_IN,
    build_scene,
)
from tests.support import build

FILE = str(Path(__file__).parents[1] / "transfer/forms/memory/wide.md")
TEXT = {"description": "d", "body": "b", "type": "user", "base": 2}
LAYERS, LAYER_FORM = ("company-layer", "squad-layer"), {"body": "b", "base": 1, "revision": 1}
LEVELS = {"prompt_access": "view", "memory_access": "view"}


@dataclass
class Row:
    how: str  # GET, POST, TOOL or COMMAND.
    name: str
    allowed: set[str]
    data: dict | list = field(default_factory=dict)
    shows: str = ""  # Proves that the row reaches what it guards: the owner must see this.
    also_to: dict = field(default_factory=dict)  # Secrets that this row may show to more people.

    def __str__(self):
        return f"{self.how} {self.name} {self.data or ''}".strip()


TABLE = [
    Row("GET", "healthz", EVERYONE),
    Row("GET", "login", EVERYONE),
    Row("GET", "join", EVERYONE),
    Row("POST", "logout", SIGNED_IN),
    *(Row("GET", name, SIGNED_IN) for name in ("home", "account", "connect", "inbox", "radars", "agent-new")),
    *(
        Row("POST", name, SIGNED_IN, {"name": "new"})
        for name in ("connect", "inbox", "radars", "agent-new", "plain-preview")
    ),
    Row("GET", "agents", SIGNED_IN, shows="2 memories"),
    Row("GET", "search", SIGNED_IN, {"q": "findable"}, shows="xmemoryx"),
    *(Row("POST", name, OWNER) for name in ("token-revoke", "app-revoke")),
    Row("GET", "connect-status", SIGNED_IN),
    # Files
    Row("GET", "import", SIGNED_IN),
    Row("GET", "import-upload", OWNER, shows="Would import"),
    Row("POST", "import-upload", OWNER, shows="Imported into"),
    Row("GET", "export", READS_PROMPT),
    Row("GET", "export", READS_PROMPT, {"download": 1}, shows="xmemoryx"),
    *(Row("GET", name, ADMIN) for name in ("folders", "folder", "folder-rows", "folder-new", "folder-file")),
    *(Row("POST", f"folder-{verb}", ADMIN, {"name": "new"}) for verb in ("new", "reveal", "import", "delete")),
    # Administration
    *(Row("GET", name, ADMIN) for name in ("people", "repositories", "repository")),
    *(Row("POST", name, ADMIN) for name in ("people", "person-active", "invitation-withdraw")),
    *(
        Row("POST", name, ADMIN, {"location": "/srv/other", "branch": "main"})
        for name in ("repositories", "repository")
    ),
    *(
        Row("POST", f"repository-{verb}", ADMIN, {"brief": "{brief_id}"})
        for verb in ("bind", "unbind", "check", "remove")
    ),
    # The agent and its prompt
    Row("GET", "agent", READS_PROMPT),
    Row("GET", "agent-settings", OWNER),
    *(
        Row("POST", name, OWNER, {"name": "new"})
        for name in ("agent-settings", "agent-delete", "agent-restore", "prompt-lock")
    ),
    Row("GET", "prompt", READS_PROMPT, shows="xlaterx"),
    Row("GET", "prompt-edit", EDITS_PROMPT, shows="xlaterx"),
    Row("POST", "prompt-edit", EDITS_PROMPT, TEXT),
    Row("GET", "prompt-history", READS_PROMPT, shows="xlaterx"),
    Row("GET", "prompt-history", RUNS_LATEST, {"from": 2, "to": 1}, shows="xlaterx"),
    Row("POST", "prompt-history", EDITS_PROMPT, {"revision": 1, "base": 2}),
    Row("POST", "preview", READS_PROMPT, {"body": "[[note]]"}, shows='class="chip'),
    # Memory
    Row("GET", "memories", READS_PROMPT, shows="xmemoryx"),
    *(
        Row("GET", name, READS_MEMORY, shows="xmemoryx")
        for name in ("memory", "memory-deleted", "memory-restore", "memory-copy")
    ),
    Row("GET", "memory-rows", READS_MEMORY, {"q": "findable"}, shows="2 memories"),
    Row("GET", "memory-rows", READS_MEMORY, {"offset": 1}, shows="xmemoryx"),
    Row("GET", "memory-completions", READS_MEMORY, {"q": "x"}, shows="xmemoryx"),
    Row("GET", "memory-history", READS_MEMORY, {"from": 1, "to": 2}, shows="xmemoryx"),
    *(Row("GET", name, EDITS_MEMORY) for name in ("memory-new", "memory-edit")),
    *(
        Row("POST", name, EDITS_MEMORY, TEXT | {"name": "new"})
        for name in ("memory-new", "memory-edit", "memory-restore")
    ),
    Row("POST", "memory-history", EDITS_MEMORY, {"revision": 1, "base": 2}),
    Row("POST", "memory-undo", EDITS_MEMORY, {"ids": "{memory_id}"}),
    *(
        Row(
            "POST",
            "memory-act",
            EDITS_MEMORY,
            {"action": action, "names": "note", "type": "user", "to": "owner/backend"},
        )
        for action in ("delete", "pin", "unpin", "retype", "copy")
    ),
    Row("POST", "memory-copy", READS_MEMORY, {"body": "b", "name": "New radar"}),
    # Briefs
    *(Row("GET", name, READS_PROMPT, shows="xlaterx") for name in ("briefs", "brief-rows", "brief", "brief-history")),
    Row("GET", "brief-history", RUNS_LATEST, {"from": 1, "to": 2}, shows="xlaterx"),
    Row("GET", "brief-freshness", READS_PROMPT),
    *(Row("GET", f"brief-{verb}", EDITS_PROMPT) for verb in ("new", "edit", "rename")),
    *(
        Row("POST", f"brief-{verb}", EDITS_PROMPT, TEXT | {"name": "new", "revision": 1})
        for verb in ("new", "edit", "rename", "history", "freshness")
    ),
    Row("GET", "brief-delete", OWNER),
    Row("POST", "brief-delete", OWNER, {"typed_name": "deploy"}),
    # Review
    *(Row("GET", "review", READS_PROMPT, shows=secret) for secret in ("xmemoryx", "xlaterx", "xlayerx")),
    Row("GET", "review", READS_PROMPT, {"all": 1}, shows="3 changes"),
    Row("GET", "review-session", RUNS_LATEST, shows="xmemoryx"),
    *(Row(how, "review-undo", EDITS_MEMORY | EDITS_PROMPT, shows="xmemoryx") for how in ("GET", "POST")),
    Row("POST", "review-keep", READS_PROMPT, {"up_to": "{memory_change}"}),
    Row("POST", "review-revert", EDITS_MEMORY, {"changes": "{memory_change}"}),
    Row("POST", "review-revert", EDITS_PROMPT, {"changes": "{brief_change}"}),
    Row("POST", "review-revert", COMPANY & READS_PROMPT, {"changes": "{layer_change}"}),
    Row("GET", "review-health", READS_PROMPT, shows="xmemoryx"),
    *(
        Row("POST", "review-dismiss", allowed, {"kind": kind, "findings": "1@1"})
        for kind, allowed in {"duplicate": EDITS_MEMORY, "stale-brief": EDITS_PROMPT, "suspect": OWNER}.items()
    ),
    Row("POST", "review-dismiss", EDITS_MEMORY, {"undo": 1}),
    Row("GET", "review-merge", EDITS_MEMORY),
    Row("POST", "review-merge", EDITS_MEMORY, TEXT | {"winner": "note", "base-note": 2, "base-xmemoryx": 2}),
    Row("POST", "memory-clear", OWNER, {"revision": 2}),
    *(Row("GET", name, OWNER) for name in ("review-redact", "company-redact")),
    Row("POST", "review-redact", OWNER, {"string": "findable"}, shows="xmemoryx"),
    Row("POST", "company-redact", OWNER, {"string": "findable"}, shows="xsquadx"),
    # Sharing
    Row("GET", "sharing", READS_PROMPT),
    *(
        Row("POST", f"share-{verb}", OWNER, LEVELS | {"username": "stranger"})
        for verb in ("invite", "change", "revoke")
    ),
    *(Row("POST", f"share-{verb}", SHARED) for verb in ("follow", "leave", "updates")),
    Row("GET", "share-updates", READS_PROMPT, also_to={"xlaterx": {"frozen"}}),
    Row("GET", "invitation", {"pending"}),
    Row("POST", "invitation", {"pending"}),
    Row("POST", "invitation", {"pending"}, {"decline": 1}),
    # Radars
    *(Row("GET", name, MEMBERS, shows="xblipx") for name in ("radar", "blip")),
    Row("POST", "radar", MEMBERS, TEXT),
    Row("GET", "radar-members", MEMBERS),
    Row("POST", "radar-members", OWNER, {"username": "stranger"}),
    Row("POST", "radar-rename", OWNER, {"name": "New"}),
    Row("POST", "radar-member-remove", MEMBERS),
    Row("GET", "blip-edit", OWNER),
    *(Row("POST", name, OWNER, TEXT) for name in ("blip-edit", "blip-delete", "radar-delete")),
    # Squads
    Row("GET", "squads", SIGNED_IN, shows="xsquadx"),
    Row("POST", "squads", SIGNED_IN, {"name": "new"}),
    *(Row("GET", name, COMPANY, shows="xsquadx") for name in ("company", "squad")),
    Row("GET", "squad", COMPANY, {"agent": "owner/sibling"}),
    Row("GET", "company-export", COMPANY, shows="xsiblingx"),
    Row("GET", "company-export-preview", COMPANY, shows="Download zip"),
    Row("POST", "company", COMPANY, {"name": "new"}),
    Row("POST", "company-members", OWNER, {"username": "admin"}),
    Row("POST", "company-member-remove", {"owner", "view-none"}),
    Row("POST", "company-delete", OWNER, {"typed_name": "acme"}),
    Row("POST", "squad-delete", OWNER, {"typed_name": "xsquadx"}),
    *(Row("POST", "squad", OWNER, {"agent": "owner/backend"} | more) for more in ({"role": "worker"}, {"remove": 1})),
    *(Row("GET", name + page, COMPANY, shows="xlayerx") for name in LAYERS for page in ("", "-edit", "-history")),
    *(Row("POST", name + page, COMPANY, LAYER_FORM) for name in LAYERS for page in ("-edit", "-history")),
    *(Row("GET", name, READS_MEMORY, shows="xstatex") for name in ("state", "state-history")),
    Row("GET", "state-edit", EDITS_MEMORY),
    *(Row("POST", name, EDITS_MEMORY, LAYER_FORM) for name in ("state-edit", "state-history")),
    # Tools. Nobody anonymous gets past the bearer check, which tests/mcp covers.
    Row("TOOL", "list_agents", SIGNED_IN, shows="2 memories"),
    Row("TOOL", "load_agent", READS_PROMPT, {"agent": "owner/backend", "briefs": ["deploy"]}, shows="xmemoryx"),
    *(
        Row("TOOL", "agent_recall", READS_MEMORY, given, shows="xmemoryx")
        for given in ({}, {"name": "note"}, {"query": "findable"})
    ),
    Row("TOOL", "agent_recall", set(), {"name": "xmemory"}),
    Row(
        "TOOL",
        "agent_remember",
        EDITS_MEMORY,
        {"action": "create", "name": "new", "type": "user", "description": "d", "body": "b"},
    ),
    Row("TOOL", "agent_remember", EDITS_MEMORY, {"action": "update", "name": "note", "revision": 2, "body": "b"}),
    Row(
        "TOOL",
        "agent_remember",
        set(),
        {"action": "update", "name": "note", "revision": 1, "body": "b"},
        shows="xmemoryx",
    ),
    Row("TOOL", "agent_remember", EDITS_MEMORY, {"action": "append", "name": "note", "body": "b"}),
    Row("TOOL", "agent_forget", EDITS_MEMORY, {"name": "note", "reason": "r"}),
    Row("TOOL", "get_agent_brief", READS_PROMPT, {"name": "deploy"}, shows="xlaterx"),
    Row("TOOL", "save_agent_brief", EDITS_PROMPT, {"name": "deploy", "revision": 2, "body": "b"}),
    Row("TOOL", "save_agent_brief", EDITS_PROMPT, {"name": "new", "description": "d", "body": "b"}),
    Row("TOOL", "squad_read", COMPANY & READS_PROMPT, {"layer": "goals"}, shows="xlayerx"),
    Row("TOOL", "squad_read", READS_MEMORY, {"layer": "state"}, shows="xstatex"),
    Row("TOOL", "squad_read", COMPANY & READS_PROMPT | READS_MEMORY, {"query": "findable"}, shows="xlayerx"),
    Row("TOOL", "squad_write", COMPANY & READS_PROMPT, {"layer": "goals", "action": "append", "body": "b"}),
    Row(
        "TOOL",
        "squad_write",
        set(),
        {"layer": "goals", "action": "update", "revision": 9, "body": "b"},
        shows="xlayerx",
    ),
    Row("TOOL", "squad_write", EDITS_MEMORY, {"layer": "state", "action": "append", "body": "b"}),
    # Commands that act as a user. The others are for whoever runs the server.
    Row("COMMAND", "import", EDITS_MEMORY, [FILE, "--agent", "owner/backend"]),
    Row("COMMAND", "export", READS_PROMPT, ["{folder}", "--agent", "owner/backend"], shows="xmemoryx"),
    Row("COMMAND", "export", COMPANY, ["{folder}", "--company", "acme"], shows="xsiblingx"),
    Row("COMMAND", "load", READS_PROMPT, ["owner/backend"], shows="xlayerx"),
    Row("COMMAND", "hook", SIGNED_IN, ["owner/backend"], shows="xlayerx"),
    Row("COMMAND", "memory list", SIGNED_IN, [], shows="xmemoryx"),
    Row("COMMAND", "memory query", SIGNED_IN, ["findable"], shows="xsiblingx"),
    Row("COMMAND", "memory read", READS_MEMORY, ["owner/backend"], shows="xstatex"),
    Row("COMMAND", "memory write", EDITS_MEMORY, ["owner/backend", "Text"]),
    Row("COMMAND", "memory read", COMPANY, ["xsquadx"], shows="xsiblingx", also_to={"xsquadx": SIGNED_IN}),
    Row("COMMAND", "memory write", COMPANY, ["xsquadx", "Text"], also_to={"xsquadx": SIGNED_IN}),
    Row("COMMAND", "agent create", SIGNED_IN, ["new"]),
    Row("COMMAND", "token create", SIGNED_IN, []),
]


def routes(resolver=None, inherited=()):
    """Each route's name, with the arguments that it takes."""
    found = {}
    for entry in (resolver or get_resolver()).url_patterns:
        if getattr(entry, "namespace", None) == "oauth2_provider":  # For clients, not people: see test_oauth.py.
            continue
        names = (*inherited, *entry.pattern.converters)
        found |= routes(entry, names) if hasattr(entry, "url_patterns") else {entry.name: names}
    return found


def user_commands(group=onmyradar, prefix=""):
    found = {}
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            found |= user_commands(command, f"{prefix}{name} ")
        elif any("--user" in parameter.opts for parameter in command.params):
            found[prefix + name] = command
    return found


def test_every_route_tool_and_command_has_a_row():
    def named(*hows):
        return {row.name for row in TABLE if row.how in hows}

    assert named("GET", "POST") == set(routes())
    assert named("TOOL") == set(registry.TOOLS)
    assert named("COMMAND") == set(user_commands()) - {"mcp"}  # It serves the tools, which have their own rows.


def text_of(response):
    if response.get("Content-Type") == "application/zip":
        with ZipFile(BytesIO(response.content)) as archive:
            return "".join(f"{name} {archive.read(name).decode()}" for name in archive.namelist())
    return response.getvalue().decode()


def request(scene, row, who):
    """As a whole page and, for a GET that succeeds, as an HTMX pane too."""
    client = Client()
    if who != "anonymous":
        build.sign_in(client, scene.people[who])
    known = scene.arguments | {"name": {"brief": "deploy", "folder": "file.md"}.get(row.name.partition("-")[0], "note")}
    known["kind"] = "strategy" if row.name.startswith("company") else "goals"
    known["key"] = next((folder.key for folder in claude_folders.discover()), None)
    address = reverse(row.name, kwargs={name: known[name] for name in routes()[row.name]})
    data = {key: str(value).format(**known) for key, value in row.data.items()}
    send = client.get if row.how == "GET" else client.post
    response = send(address, data)
    text = text_of(response)
    frame = re.search(r'"X-Frame": "(.*?)"', text)
    if row.how == "GET":
        pane = send(address, data, headers={"HX-Request": "true", "X-Frame": frame[1] if frame else ""})
        assert (pane.status_code < 400) == (response.status_code < 400) or who == "anonymous"
        text += text_of(pane)
    if response.status_code == 302 and response.url.startswith("/login/?next="):
        return False, text
    assert response.status_code in (200, 302, 400, 401, 403, 404)
    if response.status_code >= 400 and who not in READS_PROMPT | COMPANY:
        assert response.status_code == (401 if who == "anonymous" else 404)
    return response.status_code < 400, text


def call_tool(scene, row, who):
    takes_session = "session" in registry.TOOLS[row.name].schema["properties"]
    session = {"session": scene.sessions.get(who, scene.sessions["owner"])} if takes_session else {}
    try:
        return True, registry.call(build.caller(scene.people[who]), row.name, session | row.data)
    except Refusal as refusal:
        return False, str(refusal)


def run_command(scene, row, who, capsys, folder):
    command = user_commands()[row.name]
    arguments = [argument.format(folder=folder / who) for argument in row.data]
    try:
        command.main([*arguments, "--user", who], standalone_mode=False)
    except Refusal as refusal:
        return False, str(refusal)
    written = "".join(f"{path.name} {path.read_text()}" for path in (folder / who).rglob("*") if path.is_file())
    return True, capsys.readouterr().out + written


@pytest.fixture(scope="module")
def scene(django_db_setup, django_db_blocker):
    """Built once, inside a transaction that the module's end rolls back."""
    with django_db_blocker.unblock():
        block = transaction.atomic()
        block.__enter__()
        built = build_scene()
    yield built
    with django_db_blocker.unblock():
        transaction.set_rollback(True)
        block.__exit__(None, None, None)


@pytest.mark.parametrize("row", TABLE, ids=str)
def test_access(scene, db, claude_folder, file_manager, row, capsys, tmp_path):
    (claude_folder / "file.md").write_text("xfilex")
    untouched = build.every_row()
    attempts = {"TOOL": call_tool, "COMMAND": lambda *given: run_command(*given, capsys, tmp_path)}
    allowed = set()
    for who in sorted(SIGNED_IN if row.how in attempts else EVERYONE):
        with transaction.atomic():
            succeeded, text = attempts.get(row.how, request)(scene, row, who)
            if succeeded:
                allowed.add(who)
            elif row.how != "GET":
                assert without_sign_ins(build.every_row()) == without_sign_ins(untouched), who
            transaction.set_rollback(True)
        audiences = SECRETS | {'class="chip" href="/agents/': READS_MEMORY}
        leaked = [secret for secret, audience in audiences.items() if secret in text and who not in audience]
        assert [secret for secret in leaked if who not in row.also_to.get(secret, ())] == [], who
        assert who != "owner" or row.shows in text
    assert allowed == row.allowed


def without_sign_ins(rows):
    return rows | {"accounts.User": [user | {"last_login": None} for user in rows["accounts.User"]]}


def test_view_access_offers_nothing_that_changes_memory(scene, db):
    offers = re.compile(r"memory/_(new|act|undo)/|note/edit/|Restore( as r\d+)?</button>")
    for name in ("memories", "memory", "memory-history", "memory-deleted", "memory-restore"):
        row = Row("GET", name, READS_MEMORY)
        assert offers.search(request(scene, row, "view-edit")[1])
        assert not offers.search(request(scene, row, "edit-view")[1]), name
    assert "No memory shared with you" in request(scene, Row("GET", "memories", READS_PROMPT), "edit-none")[1]

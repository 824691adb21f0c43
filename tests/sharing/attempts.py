"""One person tries one row: as a request, a tool call or a command."""

import html
import re
from functools import cache
from io import BytesIO
from typing import NamedTuple
from zipfile import ZipFile

import click
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import get_resolver, reverse

from onmyradar.accounts import tokens
from onmyradar.cli.commands import onmyradar
from onmyradar.core.refusals import Refusal
from onmyradar.mcp import registry
from tests.sharing.scene import COMPANY, READS_PROMPT
from tests.sharing.table.effects import filled
from tests.support import build


class Outcome(NamedTuple):
    is_allowed: bool
    replies: list[str]  # For a GET, the whole page and then its pane.


@cache
def routes(resolver=None, inherited=()):
    """Each route's name, with the arguments that it takes."""
    found = {}
    for entry in (resolver or get_resolver()).url_patterns:
        # For clients, not people: see test_oauth.py.
        if getattr(entry, "namespace", None) == "oauth2_provider":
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


def request(client, row, facts):
    who = facts["who"]
    client.cookies.clear()
    if who != "anonymous":
        client.cookies[settings.SESSION_COOKIE_NAME] = facts["sign_in"]
    address = address_of(
        row.name, facts | {part: filled(value, facts) for part, value in row.at.items()}
    )
    data = {key: _field(value, facts) for key, value in row.data.items()}
    send = client.get if row.how == "GET" else client.post
    response = send(address, data)
    status = response.status_code
    replies = [_text_of(response)]
    if row.how == "GET" and facts.get("gets_pane", True):
        frame = re.search(r'"X-Frame": "(.*?)"', replies[0])
        pane = send(
            address, data, headers={"HX-Request": "true", "X-Frame": frame[1] if frame else ""}
        )
        assert (pane.status_code < 400) == (status < 400) or who == "anonymous", (
            f"The pane differs for {who}."
        )
        replies.append(_text_of(pane))
    if status == 302 and response.url.startswith("/login/?next="):
        return Outcome(False, replies)
    assert status in (200, 302, 400, 401, 403, 404), f"{who} got {status}."
    if status >= 400 and who not in READS_PROMPT | COMPANY:
        assert status == (401 if who == "anonymous" else 404), (
            f"{status} tells {who} that it exists."
        )
    return Outcome(status < 400, replies)


def call_api(client, row, facts):
    """Posts the row's data as JSON, with the person's token."""
    client.cookies.clear()
    who = facts["who"]
    headers = {} if who == "anonymous" else {"Authorization": f"Bearer {facts['token']}"}
    body = {key: filled(value, facts) for key, value in row.data.items()}
    response = client.post(address_of(row.name, facts), body, "application/json", headers=headers)
    status = response.status_code
    is_unknown = who == "anonymous" or facts.get("has_expired")
    assert status in ((401,) if is_unknown else (200, 403, 404)), (
        f"{who} got {status}: {response.text}"
    )
    return Outcome(status < 400, [response.text])


def call_tool(row, facts):
    takes_session = "session" in registry.TOOLS[row.name].schema["properties"]
    session = {"session": facts["own_session"]} if takes_session else {}
    try:
        caller = (
            tokens.caller(facts["token"])
            if facts.get("is_narrow")
            else build.caller(facts["person"])
        )
        reply = registry.call(caller, row.name, session | row.data)
    except Refusal as refusal:
        return Outcome(False, [str(refusal)])
    return Outcome(True, [reply])


def run_command(capsys, row, facts):
    arguments = [filled(argument, facts) for argument in row.data]
    try:
        user_commands()[row.name].main([*arguments, "--user", facts["who"]], standalone_mode=False)
    except Refusal as refusal:
        return Outcome(False, [capsys.readouterr().out + str(refusal)])
    written = [
        f"{path.name} {path.read_text()}"
        for path in facts["export_to"].rglob("*")
        if path.is_file()
    ]
    return Outcome(True, [capsys.readouterr().out + "".join(written)])


def is_shown(subject, reply):
    """In the reply as it was sent, or in its text as a person reads it."""
    if subject in reply:
        return True
    without_tags = html.unescape(re.sub(r"<[^>]*>", " ", reply))
    return subject in " ".join(without_tags.split())


def address_of(route, facts):
    area = route.partition("-")[0]
    name = {"brief": "deploy", "folder": "file.md"}.get(
        area, "xmemoryx" if route == "memory-adopt" else "note"
    )
    kind = "strategy" if area == "company" else "goals"
    known = facts | {"name": name, "kind": kind}
    return reverse(route, kwargs={argument: known[argument] for argument in routes()[route]})


def _field(value, facts):
    return SimpleUploadedFile("a.md", value) if isinstance(value, bytes) else filled(value, facts)


def _text_of(response):
    if response.status_code == 302:
        target = response.url.partition("?next=")[0]  # The rest only repeats what was asked for.
        return f"Redirects to {target}."
    if response.get("Content-Type") == "application/zip":
        with ZipFile(BytesIO(response.content)) as archive:
            return "".join(f"{name} {archive.read(name).decode()}" for name in archive.namelist())
    return response.getvalue().decode()

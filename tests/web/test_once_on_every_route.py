"""Every form, sent twice.

Apart from the other tests of that, since the scene lasts for a whole module.
"""

from copy import deepcopy

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from onmyradar.transfer.local import claude_folders
from tests.sharing.attempts import address_of
from tests.sharing.test_access_table import TABLE, routes, scene  # noqa: F401
from tests.support import build
from tests.support.forms import form_on

NEW_ACCOUNT = {"username": "newcomer", "password": build.PASSWORD}
POSTS = [
    (row.name, min(row.allowed), row.data) for row in TABLE if row.how == "POST" and not row.at
]
POSTS += [
    ("join", "anonymous", NEW_ACCOUNT),
    ("login", "anonymous", {"username": "owner", "password": build.PASSWORD}),
    ("account", "owner", {"current": build.PASSWORD, "password": "another-password"}),
    ("import", "owner", {"files": b"Text"}),
    ("folder-file", "admin", {"body": "b", "base": ""}),
]


def reply_of(response):
    cookies = {name: cookie.value for name, cookie in response.cookies.items()}
    return response.status_code, response.get("Location"), response.getvalue(), cookies


@pytest.mark.parametrize(("route", "who", "data"), POSTS, ids=lambda value: str(value)[:40])
@pytest.mark.slow
def test_every_post_route(scene, db, claude_folder, file_manager, route, who, data):  # noqa: F811
    (claude_folder / "file.md").write_text("Text")
    known = scene.arguments | {"key": claude_folders.discover()[0].key}
    address = address_of(route, known)
    client = Client()
    if who != "anonymous":
        build.sign_in(client, scene.people[who])
    if route == "folder-file":
        data = data | {"base": form_on(client.get(address), address)["base"][0]}

    def send():
        form = {key: str(value).format(**known) for key, value in data.items()}
        files = {"files": SimpleUploadedFile("a.md", data["files"])} if "files" in data else {}
        return reply_of(client.post(address, form | files | {"once": "a-random-value"}))

    before = deepcopy(client.cookies)
    first, rows = send(), build.every_row()
    assert first[0] < 400
    assert send() == first
    client.cookies = before  # As when the browser drops the first request.
    assert send() == first
    assert build.every_row() == rows

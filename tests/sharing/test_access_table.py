"""Every route, tool and command against every kind of person.

A new one without a row in table/ fails.
"""

import random
import re
from contextlib import contextmanager
from functools import partial
from typing import get_args

import pytest
from django.apps import apps
from django.db import connection, transaction

from onmyradar.hooks.events import Event
from onmyradar.mcp import registry
from onmyradar.transfer.local import claude_folders, local_folders
from tests.sharing.attempts import (
    call_api,
    call_tool,
    is_shown,
    request,
    routes,
    run_command,
    user_commands,
)
from tests.sharing.scene import (
    ADMIN,
    EVERYONE,
    OWNER,
    READS_MEMORY,
    SECRETS,
    SIGNED_IN,
    build_scene,
)
from tests.sharing.table import TABLE
from tests.sharing.table.effects import filled, memory
from tests.sharing.table.narrow_tokens import NARROW_TOKENS
from tests.sharing.table.row import Row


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


@pytest.fixture
def local_facts(scene, db, claude_folder, file_manager):
    """What rows need to know of the local folder, which lasts for one test only."""
    (claude_folder / "file.md").write_text("xfilex")
    [folder] = claude_folders.discover()
    version = local_folders.read(local_folders.file_named(folder, "file.md")).version
    return {
        "claude_folder": claude_folder,
        "key": folder.key,
        "file_version": version,
        "opened": file_manager,
    }


@pytest.mark.parametrize("row", TABLE, ids=str)
def test_access(scene, local_facts, client, capsys, tmp_path, pytestconfig, row):
    attempts = {"TOOL": call_tool, "COMMAND": partial(run_command, capsys)}
    attempt = attempts.get(row.how, partial(call_api if row.how == "API" else request, client))
    people = SIGNED_IN if row.how in attempts else EVERYONE
    few = few_of(people, row)
    people = few if pytestconfig.getoption("few_people") else people
    untouched_tables, untouched_files = everything_stored(local_facts)
    # A rollback does not bring back a file, so whoever may change one goes last.
    for who in sorted(people, key=lambda who: (who in row.allowed, who)):
        facts = (
            scene.facts_for(who)
            | local_facts
            | {"export_to": tmp_path / who, "gets_pane": who in few}
        )
        has_effect = row.has_effect_for(who)
        with transaction.atomic():
            if has_effect:
                assert not row.effect(facts), (
                    f"The effect is there before {who} acts, so it proves nothing."
                )
            with possible_writes() as writes:
                outcome = attempt(row, facts)
            assert outcome.is_allowed == (who in row.allowed), who
            if has_effect:
                assert row.effect(facts), f"It had no effect for {who}."
            else:
                assert not writes or every_table() == untouched_tables, who
                assert local_files(local_facts) == untouched_files, who
            transaction.set_rollback(True)
        assert missing_subjects(row, facts, outcome) == [], who
        assert leaked_secrets(row, who, outcome) == [], who


@pytest.mark.parametrize("row", [row for row in TABLE if row.how in ("API", "TOOL")], ids=str)
def test_access_with_a_narrow_token(scene, local_facts, client, row):
    """Each token's holder may do all that the row asks, so only its limits can refuse."""
    who = "admin" if row.allowed == ADMIN else "owner"
    attempt = call_tool if row.how == "TOOL" else partial(call_api, client)
    for kind, narrow in NARROW_TOKENS.items():
        facts = scene.facts_for(who) | {"is_narrow": True, "has_expired": narrow.has_expired}
        is_allowed = who in row.allowed and narrow.allows(row)
        with transaction.atomic():
            narrow.put_on(who)
            untouched = everything_stored(local_facts)
            outcome = attempt(row, facts)
            assert outcome.is_allowed == is_allowed, kind
            if is_allowed and row.has_effect_for(who) and not narrow.finds_nothing(row, who):
                assert row.effect(facts), kind
            else:
                assert everything_stored(local_facts) == untouched, kind
            transaction.set_rollback(True)
        [reply] = outcome.replies
        hidden = narrow.hides(row)
        assert [text for text in hidden if text in reply] == [], kind
        assert ("The token expired" in reply) == narrow.has_expired, kind
        if is_allowed:
            missing = missing_subjects(row, facts, outcome)
            assert [
                subject for subject in missing if not any(text in subject for text in hidden)
            ] == [], kind


def few_of(people, row):
    """Two who may and one who may not. They differ from row to row, but not from run to run."""
    shuffled = random.Random(str(row)).sample(sorted(people), len(people))
    allowed = [who for who in shuffled if who in row.allowed]
    refused = [who for who in shuffled if who not in row.allowed]
    return {*allowed[:2], *refused[:1]}


@contextmanager
def possible_writes():
    """Collects every statement that is not plainly a read.

    Most attempts have none, so no table can have changed.
    """
    statements = []

    def note(execute, sql, *rest):
        if not sql.startswith(
            ("SELECT ", "SAVEPOINT ", "RELEASE SAVEPOINT ", "ROLLBACK TO SAVEPOINT ")
        ):
            statements.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        yield statements


def everything_stored(local_facts):
    return every_table(), local_files(local_facts)


def local_files(local_facts):
    stored = {path.name: path.read_bytes() for path in local_facts["claude_folder"].iterdir()}
    return stored | {"is the file manager open": local_facts["opened"].exists()}


def every_table():
    """With memberships and sign-ins."""
    stored = {}
    with connection.cursor() as cursor:
        for model in apps.get_models(include_auto_created=True):
            cursor.execute(
                f'SELECT * FROM "{model._meta.db_table}" ORDER BY "{model._meta.pk.column}"'
            )
            stored[model._meta.label] = cursor.fetchall()
    return stored


def missing_subjects(row, facts, outcome):
    subjects = [filled(subject, facts) for subject in row.subjects_for(facts["who"])]
    return [
        subject
        for subject in subjects
        if not all(is_shown(subject, reply) for reply in outcome.replies)
    ]


def leaked_secrets(row, who, outcome):
    text = "".join(outcome.replies)
    hidden = [
        secret
        for secret, audience in SECRETS.items()
        if who not in audience | row.also_to.get(secret, set())
    ]
    return [secret for secret in hidden if secret in text]


def test_every_route_tool_and_command_has_a_row():
    def named(*hows):
        return {row.name for row in TABLE if row.how in hows}

    # It takes a code: see cli/test_signing_in.py.
    assert named("GET", "POST", "API") == set(routes()) - {"api-login"}
    events = {row.data["kind"] for row in TABLE if row.name == "api-hook"}
    assert events == set(get_args(Event.model_fields["kind"].annotation))
    assert named("TOOL") == set(registry.TOOLS)
    # One serves the tools, and the other calls api-agent-citations. Those have their own rows.
    assert named("COMMAND") == set(user_commands()) - {"mcp", "check"}


@pytest.mark.parametrize(
    ("how", "allowed", "proof"),
    [
        pytest.param("GET", OWNER, {}, id="a page without a subject"),
        pytest.param("GET", OWNER, {"shows": " "}, id="a blank subject"),
        pytest.param("GET", OWNER, {"effect": memory("new")}, id="a page with only an effect"),
        pytest.param(
            "GET", READS_MEMORY, {"shows": {"xmemoryx": OWNER}}, id="a subject for only some"
        ),
        pytest.param("POST", OWNER, {}, id="a form without an effect"),
        pytest.param(
            "POST",
            OWNER,
            {"effect": memory("new"), "no_effect_for": OWNER},
            id="an effect for nobody",
        ),
        pytest.param("TOOL", set(), {}, id="a refusal without a subject"),
    ],
)
def test_a_row_that_proves_too_little_cannot_be_made(how, allowed, proof):
    with pytest.raises(ValueError, match=r"subject|effect"):
        Row(how, "memory", allowed, **proof)


@pytest.mark.parametrize(
    "name", ["memories", "memory", "memory-history", "memory-deleted", "memory-restore"]
)
def test_view_access_offers_nothing_that_changes_memory(scene, db, client, name):
    offers = re.compile(r"memory/_(new|act|undo)/|note/edit/|Restore( as r\d+)?</button>")
    row = next(row for row in TABLE if (row.how, row.name) == ("GET", name))
    for_an_editor = request(client, row, scene.facts_for("view-edit"))
    for_a_reader = request(client, row, scene.facts_for("edit-view"))
    assert offers.search("".join(for_an_editor.replies))
    assert not offers.search("".join(for_a_reader.replies))


def test_an_upload_is_previewed_in_the_whole_page(scene, db, client):
    """The report is streamed, so the pane lacks it and it cannot be the row's subject."""
    row = next(row for row in TABLE if (row.how, row.name) == ("GET", "import-upload"))
    whole_page, _ = request(client, row, scene.facts_for("owner")).replies
    assert "Would import" in whole_page

from io import BytesIO
from zipfile import ZipFile

import pytest
from django.conf import settings
from django.core.cache import cache
from django.db import connection

from onmyradar.agents import prompts
from onmyradar.briefs import brief_writing
from onmyradar.core.markdown.render import render
from onmyradar.core.refusals import Invalid
from onmyradar.memories import reading, search, trash, writing
from onmyradar.radars import blips
from onmyradar.review import redaction
from onmyradar.review.models import Redaction
from onmyradar.squads import companies, layers
from onmyradar.transfer.file_set import File
from onmyradar.transfer.finding import from_upload
from onmyradar.transfer.importer import uploads
from tests.support import build
from tests.support.build import refused
from tests.support.importing import imported
from tests.support.server import bytes_of_open_database

SECRET = "Qzvkwx7731jjq"


def redact_everywhere(owner, holder):
    keys = [place.key for place in redaction.places(owner.actor, holder, string=SECRET)]
    return redaction.redact(owner.actor, holder, string=SECRET, keys=keys)


def every_table():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return str(
            [(cursor.execute(f"SELECT * FROM {table}"), cursor.fetchall())[1] for table in tables]
        ).lower()


def test_afterwards_it_is_in_no_table_index_cache_export_or_file(server, owner, agent, bot, web):
    actor, company = owner.actor, companies.create(owner.actor, name="acme")
    long_body = f"{'Filler. ' * 900}{SECRET} [[{SECRET}]] {'Filler. ' * 900}"
    build.memory(bot, agent, description=f"Password {SECRET}", body=long_body)
    writing.update(
        actor, agent, name="note", base=1, body=f"Still {SECRET}", note=f"Moved {SECRET}"
    )
    build.memory(bot, agent, f"key-{SECRET.lower()}", description="A key", body=SECRET)
    build.memory(bot, agent, "gone")
    trash.delete(bot, agent, names=["gone"], reason=f"It held {SECRET}")
    build.brief(bot, agent, body=SECRET)
    brief_writing.revise(actor, agent, name="deploy", base=1, body="Clean")
    prompts.save(actor, agent, body=SECRET, base=1)
    for holder, kind in ((agent, "state"), (company, "system")):
        layers.save(actor, holder, kind, body=SECRET, base=0)
    source = from_upload.find(
        [File("imported.md", f"---\nname: {SECRET}\nkey: {SECRET}\n---\nText".encode())]
    )
    uploads.keep(actor, source)
    imported(actor, source, "backend")
    blip = blips.copy_memory(
        actor, agent, name="note", body="A copy", radar_id=None, new_radar="Team"
    )
    assert SECRET in web.get("/agents/owner/backend/memory/note/").text
    assert SECRET.encode() in b"".join(cache._cache.values())

    result = redact_everywhere(owner, agent)
    assert (result.blips, result.is_wiped, len(result.places)) == ([blip], True, 7)
    redact_everywhere(owner, company)

    memory = reading.get(actor, agent, "note")
    assert [(old.revision, old.description) for old in memory.revisions] == [
        (n, "Password REDACTED") for n in (2, 1)
    ]
    assert search.find(actor, agent, query=SECRET) == []
    with ZipFile(
        BytesIO(web.get("/agents/owner/backend/export/", {"download": 1}).content)
    ) as export:
        held = [
            every_table().encode(),
            *cache._cache.values(),
            *map(export.read, export.namelist()),
        ]
    held += map(bytes_of_open_database, settings.DATA_FOLDER.glob("onmyradar.sqlite3*"))
    assert b"password redacted" in held[0]
    assert [n for n, data in enumerate(held) if SECRET.lower()[:6].encode() in data.lower()] == []
    assert {line.outcome for line in imported(actor, source, "backend").lines} == {"unchanged"}
    assert SECRET.lower() not in every_table()


def test_only_what_is_ticked_is_erased(owner, agent):
    first, _ = (build.memory(owner.actor, agent, name, body="The pin is 4711.") for name in "ab")
    redaction.redact(owner.actor, agent, string="4711", keys=[f"memory{first.pk}"])
    assert [memory.body for memory in reading.memories_in(agent).order_by("name")] == [
        "The pin is XXXX.",
        "The pin is 4711.",
    ]


@pytest.mark.parametrize("string", ["abc", "REDACTED", "nowhere", "a\x00bcd"])
def test_what_cannot_be_erased_is_refused(owner, agent, string):
    memory = build.memory(owner.actor, agent, body="abc REDACTED")
    with refused(Invalid):
        redaction.redact(owner.actor, agent, string=string, keys=[f"memory{memory.pk}"])


def test_another_worker_drops_its_cache(owner):
    redaction.drop_outdated_cache()
    render(SECRET)
    redaction.drop_outdated_cache()
    assert SECRET.encode() in b"".join(cache._cache.values())
    Redaction.objects.create(user=owner)
    redaction.drop_outdated_cache()
    assert SECRET.encode() not in b"".join(cache._cache.values())


def test_only_a_name_that_holds_it_is_changed_and_private_radars_stay_private(
    owner, teammate, agent
):
    def redact(string):
        keys = [place.key for place in redaction.places(owner.actor, agent, string=string)]
        return redaction.redact(owner.actor, agent, string=string, keys=keys)

    build.memory(owner.actor, agent, "production-db", body="Prod#$%!")
    build.memory(owner.actor, agent, "redacted-deal")
    imported(owner.actor, from_upload.find([File("acme_corp_deal.md", b"Clean")]), "backend")
    build.grant(agent, teammate, memory="view")
    blips.copy_memory(
        teammate.actor,
        agent,
        name="production-db",
        body="A copy",
        radar_id=None,
        new_radar="Private",
    )
    result = redact("Prod#$%!")
    assert (result.blips, result.unseen_blips) == ([], 1)
    redact("Acme Corp")
    assert sorted(map(str, reading.memories_in(agent))) == [
        "production-db",
        "redacted-deal",
        "redacted-deal-2",
    ]
    assert "acme" not in str(build.every_row()).replace("From acme_corp_deal.md", "")

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from onmyradar.core.refusals import Forbidden, Invalid, NotFound
from onmyradar.memories import reading, trash, writing
from onmyradar.radars import blips, radars
from onmyradar.radars.models import Mention, Tag
from tests.support import build
from tests.support.build import refused


@pytest.fixture
def radar(owner, teammate):
    radar = radars.create(owner.actor, name="Team")
    radars.add_member(owner.actor, radar.pk, username="teammate")
    return radar


def test_a_memory_write_notifies_nobody_and_a_blip_does(owner, teammate, agent, bot, radar):
    text = "@teammate look at #deploys"
    build.share(agent, teammate, memory="edit")
    build.memory(bot, agent, description=text, body=text)
    writing.append(owner.actor, agent, name="note", body=text)
    assert (Mention.objects.count(), Tag.objects.count()) == (0, 0)
    blip = blips.post(owner.actor, radar.pk, body=text)
    assert [mention.blip for mention in blips.mentions(teammate.actor)] == [blip]
    assert list(blips.feed(teammate.actor, radar.pk, query="#Deploys")) == [blip]


@pytest.mark.parametrize(
    ("body", "mentioned", "tags"),
    [
        ("Thanks, @Teammate. #CI (#ci) #部署", ["teammate"], ["ci", "部署"]),
        ("_@teammate_ on #v1.2.", ["teammate"], ["v1.2"]),
        ("@owner/@teammate", ["teammate"], []),
        ("https://example.com/@teammate", [], []),
        ("请@teammate看", ["teammate"], []),
        ("@owner @stranger @teammates x@teammate @teammate/pkg", [], []),
        ("`@teammate #a`\n\n```\n@teammate #b\n```", [], []),
        ("Fixes #42, https://example.com/a#part, [x](#anchor), &#x27;\n\n# Heading", [], []),
        (
            "Use #fff on #A1B2C3, #f00 or #ffcc0080. #feed #e2e #design",
            [],
            ["feed", "e2e", "design"],
        ),
        (
            "#feb #2FA #dec #b2b #facade, not #c33 #0af #333 #1a2b3c4",
            [],
            ["feb", "2fa", "dec", "b2b", "facade"],
        ),
        ("Run:\n\n    #include @teammate\n\n\t#define\n\n#c", [], ["c"]),
        ("# Title\n    #code\n\n>     #quoted", [], []),
        ("- a\n    - #nested\n\n      #more\n\n          #code", [], ["nested", "more"]),
        ("1. a\n\n    #item\n\nA long\n    #wrapped line\n\n    #code", [], ["item", "wrapped"]),
    ],
)
def test_what_counts_as_a_mention_or_a_tag(owner, stranger, radar, body, mentioned, tags):
    blip = blips.post(owner.actor, radar.pk, body=body)
    assert [mention.user.username for mention in blip.mentions.all()] == mentioned
    assert [tag.name for tag in blip.tags.order_by("pk")] == tags


def test_an_edit_does_not_notify_again_and_leaving_empties_the_inbox(owner, teammate, radar):
    blip = blips.post(owner.actor, radar.pk, body="@teammate #old")
    blips.mark_read(teammate.actor)
    blips.edit(owner.actor, radar.pk, blip.pk, body="@teammate #new")
    assert [mention.is_read for mention in blips.mentions(teammate.actor)] == [True]
    assert blips.common_tags(teammate.actor, radar.pk) == ["new"]
    radars.remove_member(teammate.actor, radar.pk, username="teammate")
    assert not blips.mentions(teammate.actor)
    with refused(NotFound):
        blips.feed(teammate.actor, radar.pk)


def test_only_its_author_changes_a_blip_and_the_owner_cannot_leave(owner, teammate, radar):
    blip = blips.post(teammate.actor, radar.pk, body="Mine")
    with refused(Forbidden):
        blips.delete(owner.actor, radar.pk, blip.pk)
    with refused(Invalid, "cannot leave"):
        radars.remove_member(owner.actor, radar.pk, username="owner")


def test_search_needs_every_word_and_tag(owner, radar):
    both = blips.post(owner.actor, radar.pk, body="Blue pool #deploy")
    blips.post(owner.actor, radar.pk, body="Blue sky #deployment")
    assert list(blips.feed(owner.actor, radar.pk, query="blue #deploy")) == [both]


def test_limits(owner, radar):
    blips.post(owner.actor, radar.pk, body="x" * 64_000)
    radars.create(owner.actor, name="n" * 64)
    for body in ("x" * 64_001, " "):
        with refused(Invalid):
            blips.post(owner.actor, radar.pk, body=body)
    with refused(Invalid):
        radars.create(owner.actor, name="n" * 65)


def test_a_copy_names_its_source_and_is_independent_of_it(owner, agent, bot):
    build.memory(owner.actor, agent)
    with refused(Invalid):
        blips.copy_memory(owner.actor, agent, name="note", body="", radar_id=None, new_radar="New")
    with refused(Forbidden):
        blips.copy_memory(bot, agent, name="note", body="Text", radar_id=None, new_radar="New")
    blip = blips.copy_memory(
        owner.actor, agent, name="note", body="My wording", radar_id=None, new_radar="New"
    )
    assert reading.get(owner.actor, agent, "note").revision == 1
    writing.append(owner.actor, agent, name="note", body="Later")
    trash.delete(owner.actor, agent, names=["note"])[0].delete()
    blip.refresh_from_db()
    assert (blip.body, blip.source) == ("My wording", "owner/backend · note (r1)")


def test_a_colour_is_searched_for_as_text(owner, radar):
    blip = blips.post(owner.actor, radar.pk, body="The page is #fff")
    assert list(blips.feed(owner.actor, radar.pk, query="#fff")) == [blip]


def test_a_copy_has_only_the_tags_that_the_person_adds(owner, agent, radar):
    text = "Use #fff for #sidebar, and ask in #design."
    build.memory(owner.actor, agent, body=text)
    blip = blips.copy_memory(
        owner.actor, agent, name="note", body=f"{text} #css #design", radar_id=radar.pk
    )
    assert blips.common_tags(owner.actor, radar.pk) == ["css", "design"]
    blips.edit(owner.actor, radar.pk, blip.pk, body=f"{blip.body} #new")
    assert blips.common_tags(owner.actor, radar.pk) == ["css", "design", "new"]


def test_the_poster_hears_of_a_mention_that_reached_nobody(web, owner, stranger, agent, radar):
    build.memory(owner.actor, agent)
    blip = blips.post(owner.actor, radar.pk, body="Text")
    form = {"body": "@owner @teammate @Stranger `@code`", "name": "New"}
    for address, missed in {
        f"/radars/{radar.pk}/": "@stranger",
        f"/radars/{radar.pk}/blips/{blip.pk}/edit/": "@stranger",
        "/agents/owner/backend/memory/note/copy/": "@stranger, @teammate",
    }.items():
        assert f"not on this radar: {missed}." in web.post(address, form, follow=True).text
    radars.add_member(owner.actor, radar.pk, username="stranger")
    assert (
        "Not notified"
        not in web.post(f"/radars/{radar.pk}/blips/{blip.pk}/edit/", form, follow=True).text
    )
    assert [mention.blip for mention in blips.mentions(stranger.actor)] == [blip]


def test_a_refused_name_stays_in_the_form(web, radar):
    response = web.post(f"/radars/{radar.pk}/rename/", {"name": "n" * 65})
    radar.refresh_from_db()
    assert (response.status_code, radar.name) == (422, "Team")
    assert f'value="{"n" * 65}"' in response.text


def test_script_stays_text(web, owner, teammate, agent):
    script = "</textarea><script>alert(1)</script>"
    radar = radars.create(teammate.actor, name=script)
    radars.add_member(teammate.actor, radar.pk, username="owner")
    blips.post(teammate.actor, radar.pk, body=f"@owner {script}")
    blip = blips.post(owner.actor, radar.pk, body=script)
    build.memory(owner.actor, agent, body=script)
    build.brief(owner.actor, agent, description=script, body=script, note=script)
    here, tab = f"/radars/{radar.pk}/", "/agents/owner/backend/"
    addresses = [
        "/radars/",
        "/inbox/",
        here,
        f"{here}members/",
        f"{here}blips/{blip.pk}/edit/",
        f"{tab}memory/note/copy/",
    ]
    for address in addresses + [
        f"{tab}briefs/{rest}" for rest in ("", "deploy/", "deploy/edit/", "deploy/history/")
    ]:
        page = web.get(address).text
        assert "alert(1)" in page
        assert "<script>alert" not in page


@pytest.mark.parametrize(
    "body", ["Ask the designers. #design", "Use #fff for #sidebar. #design", "#design"]
)
def test_a_typed_tag_is_filed_though_the_memory_held_that_word(owner, agent, radar, body):
    build.memory(owner.actor, agent, body="Use #fff for #sidebar, and ask in #design.")
    blip = blips.copy_memory(owner.actor, agent, name="note", body=body, radar_id=radar.pk)
    assert list(blips.feed(owner.actor, radar.pk, query="#design")) == [blip]
    assert blips.common_tags(owner.actor, radar.pk) == ["design"]


def test_adding_a_member_again_says_that_they_are_one(web, radar):
    response = web.post(f"/radars/{radar.pk}/members/", {"username": "teammate"}, follow=True)
    assert "teammate is a member of Team already." in response.text


def test_the_upgrade_files_the_tags_that_were_missed(owner, radar):
    blip = blips.post(owner.actor, radar.pk, body="#auth #2fa")
    Tag.objects.filter(name="2fa").delete()
    import_module("onmyradar.radars.migrations.0002_file_missed_tags").file_missed(
        apps, connection.schema_editor()
    )
    assert [tag.name for tag in blip.tags.order_by("pk")] == ["auth", "2fa"]

from datetime import timedelta

import pytest
from django.utils import timezone

from onmyradar.agents import agents
from onmyradar.agents.models import SessionChange
from onmyradar.core.refusals import Forbidden, Invalid, LimitReached, NameTaken, NotFound, Stale
from onmyradar.memories import copying, pinning, reading, trash, writing
from tests.support import build
from tests.support.build import refused

FULL = "Consolidate or forget some first."


def test_each_revision_records_who_wrote_it_and_how(owner, teammate, agent, bot):
    build.grant(agent, teammate, memory="edit")
    build.memory(bot, agent)
    writing.update(owner.actor, agent, name="note", base=1, body="Two", note="Why")
    memory = writing.append(
        build.session(teammate, agent, "Codex"), agent, name="note", body="Three"
    )
    assert list(
        memory.revisions.values_list("revision", "author_kind", "writer", "history_user", "tool")
    ) == [
        (3, "agent", "collaborator", teammate.pk, "Codex"),
        (2, "person", "owner", owner.pk, ""),
        (1, "agent", "agent", owner.pk, "Claude Code"),
    ]
    assert memory.at(1).session_id == bot.session_id
    assert memory.revisions.get(revision=2).history_change_reason == "Why"


def test_unchanged_saves_pins_deletes_and_restores_make_no_revision(owner, agent):
    memory = build.memory(owner.actor, agent, body="a\nb")
    writing.update(owner.actor, agent, name="note", base=1, body="a\r\nb")
    pinning.set_pinned(owner.actor, agent, names=["note"], pinned=True)
    trash.delete(owner.actor, agent, names=["note"])
    restored = trash.restore(owner.actor, agent, memory_id=memory.pk)
    assert (restored.revision, restored.history.count(), restored.pinned) == (1, 1, True)


def test_a_stale_update_is_refused_with_the_current_text(owner, agent, bot):
    build.memory(bot, agent)
    writing.update(owner.actor, agent, name="note", base=1, body="Newer")
    with refused(Stale) as caught:
        writing.update(bot, agent, name="note", base=1, body="Newer")
    assert (caught.value.current.revision, caught.value.current.body) == (2, "Newer")


def test_restoring_a_revision_copies_it_forward(owner, agent):
    first = build.memory(owner.actor, agent).content
    writing.update(
        owner.actor, agent, name="note", base=1, type="user", description="Other", body="Other"
    )
    memory = writing.restore_revision(owner.actor, agent, name="note", number=1, base=2)
    assert (memory.revision, memory.content) == (3, first)


def test_append_adds_a_dated_paragraph_and_never_creates(agent, bot):
    build.memory(bot, agent, body="First\n")
    today = f"{timezone.now():%Y-%m-%d}"
    writing.append(bot, agent, name="note", body="Second")
    memory = writing.append(bot, agent, name="note", body="- a list")
    assert memory.body == f"First\n\n**{today}:** Second\n\n**{today}:**\n- a list"
    with refused(NotFound, "Did you mean note"):
        writing.append(bot, agent, name="notes", body="x")
    with refused(Invalid, "nothing to append"):
        writing.append(bot, agent, name="note", body=" \n")


@pytest.mark.parametrize(
    ("field", "unit", "limit"),
    [
        ("name", "n", 64),
        ("description", "语", 200),
        ("body", "😀", 64_000),
        ("body", "\r\n", 64_000),
        ("note", "n", 500),
    ],
)
def test_fields_at_their_limit_and_one_past(owner, agent, field, unit, limit):
    with refused(Invalid, f"limit is {limit:,}"):
        build.memory(owner.actor, agent, **{field: unit * (limit + 1)})
    memory = build.memory(owner.actor, agent, **{field: unit * limit})
    if field != "name":
        with refused(Invalid, f"limit is {limit:,}"):
            writing.update(
                owner.actor, agent, name=memory.name, base=1, **{field: unit * (limit + 1)}
            )


def test_append_stops_at_the_body_limit(agent, bot):
    build.memory(bot, agent, body="x" * (64_000 - len("\n\n**2000-01-01:** y")))
    with refused(LimitReached, "64,001"):
        writing.append(bot, agent, name="note", body="yy")
    assert len(writing.append(bot, agent, name="note", body="y").body) == 64_000


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("name", "Small Commits", "such as small-commits"),
        ("name", "", "empty"),
        ("type", "fact", "not a type"),
        ("description", " ", "empty"),
        ("description", "two\nlines", "one line"),
        ("description", "two\u2028lines", "one line"),
        ("description", "a\x00b", "NUL"),
        ("body", "a\x00b", "NUL"),
        ("body", "a\ud800b", "surrogate"),
    ],
)
def test_bad_input_is_refused_with_its_cause(agent, bot, field, value, cause):
    with refused(Invalid, cause):
        build.memory(bot, agent, **{field: value})


def test_a_taken_name_is_refused(agent, bot):
    build.memory(bot, agent)
    with refused(NameTaken):
        build.memory(bot, agent)


def test_the_2000_limit_holds_for_create_restore_and_copy(owner, agent):
    deleted = build.memory(owner.actor, agent, "deleted")
    trash.delete(owner.actor, agent, names=["deleted"])
    other = agents.create(owner.actor, name="other")
    build.memory(owner.actor, other, "copied")
    build.fill(agent, 1_999)
    build.memory(owner.actor, agent, "last")
    with refused(LimitReached, FULL):
        build.memory(owner.actor, agent, "one-more")
    with refused(LimitReached, FULL):
        trash.restore(owner.actor, agent, memory_id=deleted.pk)
    with refused(LimitReached, FULL):
        copying.copy(owner.actor, other, names=["copied"], to=agent)


def test_a_session_makes_120_changes_in_a_rolling_hour(owner, agent, bot):
    build.memory(bot, agent, "spare")
    build.memory(bot, agent)
    writing.update(bot, agent, name="note", base=1, body="Changed")
    trash.delete(bot, agent, names=["spare"], reason="Done")
    for _ in range(116):
        writing.append(bot, agent, name="note", body="x")
    with refused(LimitReached, "check with the person"):
        writing.append(bot, agent, name="note", body="x")
    with refused(LimitReached):
        trash.delete(bot, agent, names=["note"], reason="Done")
    build.memory(owner.actor, agent, "by-a-person")
    build.memory(build.session(owner, agent), agent, "by-another-session")
    oldest = SessionChange.objects.earliest("pk")
    SessionChange.objects.filter(pk=oldest.pk).update(at=timezone.now() - timedelta(hours=1))
    build.memory(bot, agent, "room-for-one")
    with refused(LimitReached):
        build.memory(bot, agent, "not-for-two")


def test_an_agent_neither_pins_nor_forgets_what_is_pinned(owner, agent, bot):
    build.memory(bot, agent)
    with refused(Forbidden):
        pinning.set_pinned(bot, agent, names=["note"], pinned=True)
    pinning.set_pinned(owner.actor, agent, names=["note"], pinned=True)
    with refused(Forbidden, "pinned"):
        trash.delete(bot, agent, names=["note"], reason="Old")


def test_a_bulk_action_is_all_or_nothing(owner, agent):
    build.memory(owner.actor, agent)
    with refused(NotFound):
        writing.retype(owner.actor, agent, names=["note", "missing"], type="user")


def test_copying_leaves_a_namesake_alone(owner, agent):
    other = agents.create(owner.actor, name="other")
    build.memory(owner.actor, other, "a", body="Theirs")
    for name in "ab":
        build.memory(owner.actor, agent, name)
    assert copying.copy(owner.actor, agent, names=["a", "b"], to=other) == ["a"]
    assert dict(reading.live(owner.actor, other).values_list("name", "body")) == {
        "a": "Theirs",
        "b": "Body of b.",
    }


@pytest.mark.parametrize(
    ("grant", "reads", "refusal"),
    [
        (None, False, NotFound),
        ({"memory": "none"}, False, NotFound),
        ({"memory": "edit", "accepted_at": None}, False, NotFound),
        ({"memory": "view"}, True, Forbidden),
    ],
)
def test_services_check_the_grant(owner, admin, agent, grant, reads, refusal):
    build.memory(owner.actor, agent)
    if grant:
        build.grant(agent, admin, **grant)
    assert reading.everywhere(admin.actor).exists() == reads
    with refused(refusal):
        writing.update(admin.actor, agent, name="note", base=1, body="Theirs")

"""A new fact retires the old one: the closest memory, `replaces` and `until`."""

from datetime import date, timedelta

import pytest

from onmyradar.agents import proposals
from onmyradar.core.refusals import Forbidden, Invalid, Refusal
from onmyradar.memories import expiry, links, pinning, reading, stop_first, trash, writing
from onmyradar.review import approval, health, merging, queue, redaction, undo
from onmyradar.search import closest, embedding_model, index, meaning
from onmyradar.sharing import teams
from onmyradar.web.memories import rows
from tests.review.test_proposals import Model, approve, shown
from tests.support import build

MEMORY = "/agents/owner/backend/memory/"
YARN = {"description": "We use Yarn for packages", "body": "Run `yarn install` in `web/app.js`."}
PNPM = {"description": "We moved to pnpm for packages", "body": "Run `pnpm install`."}


def day(offset):
    return str(date.fromisoformat(expiry.today()) + timedelta(days=offset))


def live(agent):
    return set(reading.memories_in(agent).values_list("name", flat=True))


@pytest.fixture
def client_of_owner(owner, agent):
    build.memory(owner.actor, agent, "yarn", **YARN)
    build.memory(owner.actor, agent, "setup", description="First steps", body="See [[yarn]].")
    return Model(owner)


@pytest.fixture
def proposer(owner, teammate, agent, client_of_owner):
    teams.share(owner.actor, agent, audience="everyone", prompt_access="view", memory_access="edit")
    agent.refresh_from_db()
    return Model(teammate)


@pytest.fixture
def days_pass(monkeypatch):
    def move(count):
        later = day(count)
        monkeypatch.setattr(expiry, "today", lambda: later)

    return move


def test_a_create_names_the_closest_by_words(client_of_owner):
    reply = client_of_owner.create("pnpm", **PNPM)
    assert "closest memory is yarn: “We use Yarn for packages” If this one replaces it" in reply
    assert "closest" not in client_of_owner.create("lunch", "Noon.", description="Canteen hours")


@pytest.mark.parametrize("is_embedded", [True, False])
def test_by_meaning_it_needs_no_shared_word(owner, agent, client_of_owner, model, is_embedded):
    build.memory(owner.actor, agent, "db", description="Data lives in MySQL", body="")
    build.memory(owner.actor, agent, "lunch", description="The canteen opens at noon", body="")
    embedding_model.current()
    if is_embedded:
        meaning.embed_pending()
    reply = client_of_owner.create("pg", "Tables and rows.", description="Switched to PostgreSQL")
    assert "closest memory is db:" in reply
    assert "Nearly as close" not in reply


def test_a_near_tie_names_both(owner, agent, client_of_owner, model):
    for name in ("east", "west"):
        build.memory(owner.actor, agent, name, description=f"We deploy to the {name}", body="")
    embedding_model.current()
    reply = client_of_owner.create("region", "", description="We deploy to another region")
    assert "Nearly as close is" in reply
    assert 'with name "east"' in reply
    assert 'with name "west"' in reply


def test_redact_leaves_no_opening_or_row_in_the_worker(owner, agent, client_of_owner, model, web):
    embedding_model.current()
    client_of_owner.create("pnpm", "Ask xclientx.")
    web.get(MEMORY)
    caches = (closest._vector, rows._html_of)
    assert all(cache.cache_info().currsize for cache in caches)
    key = index.key_of(agent.memories.get(name="pnpm"))
    redaction.redact(owner.actor, agent, string="xclientx", keys=[key])
    assert not any(cache.cache_info().currsize for cache in caches)


def test_a_write_does_not_load_the_model(client_of_owner, model, monkeypatch):
    monkeypatch.setattr(embedding_model, "_loaded", {})
    assert "closest memory is yarn" in client_of_owner.create("pnpm", **PNPM)
    assert embedding_model.if_loaded() is None


def test_only_ones_own_proposal_is_named(proposer, client_of_owner):
    proposer.create("quokka", "Quokka ledgers.", description="Quokka ledgers close nightly")
    said = {"body": "Quokka ledgers.", "description": "Quokka ledgers close weekly"}
    assert "closest" not in client_of_owner.create("theirs", **said)
    assert "closest memory is quokka" in proposer.create("mine", **said)


@pytest.mark.parametrize(
    ("body", "is_told"),
    [
        ("This replaces [[yarn]].", True),
        ("**Supersedes:** the old note [[Yarn|that one]]", True),
        ("It never replaces [[yarn]].", False),
        ("Write `replaces [[yarn]]`.", False),
        ("This replaces [[nothing]].", False),
    ],
)
def test_a_body_that_only_says_so_is_told_to_forget(client_of_owner, body, is_told):
    assert ("replaces yarn, so forget it" in client_of_owner.create("pnpm", body)) == is_told


def test_a_replacement_is_one_card_and_one_undo(owner, agent, client_of_owner):
    assert "which replaces yarn" in client_of_owner.create("pnpm", replaces="yarn", **PNPM)
    assert trash.recently_deleted(owner.actor, agent).get().deleted_reason == "Replaced by pnpm"
    assert links.Resolver(owner.actor, agent).name_for("yarn") == "pnpm"
    assert "yarn was replaced by this memory" in client_of_owner.read("yarn")
    [card] = queue.ranked(owner.actor).edits
    _, result = undo.revert(owner.actor, agent, change_ids=card.ids)
    assert (live(agent), result) == ({"yarn", "setup"}, "To Recently deleted, and yarn comes back.")
    assert "replaced" not in client_of_owner.read("yarn")


def test_undoing_a_session_unwinds_a_chain_of_replacements(owner, agent, client_of_owner):
    client_of_owner.create("pnpm", replaces="yarn")
    client_of_owner.create("bun", replaces="pnpm")
    assert "- [project] bun" in client_of_owner.read("yarn")
    undo.undo_session(owner.actor, agent, session_id=client_of_owner.session)
    assert live(agent) == {"yarn", "setup"}


def test_a_refused_replacement_changes_nothing(owner, agent, client_of_owner):
    for name, replaces, why in (
        ("pnpm", "yran", "Did you mean yarn"),
        ("yarn", "yarn", "cannot replace itself"),
        ("setup", "yarn", "already exists"),
    ):
        with pytest.raises(Refusal, match=why):
            client_of_owner.create(name, replaces=replaces)
    pinning.set_pinned(owner.actor, agent, names=["yarn"], pinned=True)
    stop_first.set_commands(owner.actor, agent, name="setup", commands="make clean")
    for protected in ("yarn", "setup"):
        with pytest.raises(Forbidden, match="only a person"):
            client_of_owner.create("pnpm", replaces=protected)
    assert live(agent) == {"yarn", "setup"}


def sightings(model):
    return [
        model.load(),
        model("agent_recall"),
        model("agent_recall", query="yarn packages"),
        model("agent_recall", path="web/app.js"),
        model.read("yarn"),
    ]


def test_a_proposed_replacement_hides_the_old_from_its_proposer_alone(
    owner, agent, proposer, client_of_owner
):
    proposer.append("yarn", "It is slow.")
    proposer.create("npm", replaces="yarn")
    proposer.create("pnpm", replaces="npm", **PNPM)
    proposer.append("pnpm", "It is quick.")
    assert [(each.name, each.replaces) for each in proposals.waiting()] == [("pnpm", "yarn")]
    assert not any("We use Yarn" in seen for seen in sightings(proposer))
    assert all("We use Yarn" in seen and "pnpm" not in seen for seen in sightings(client_of_owner))
    approve(owner, agent, "pnpm")
    assert live(agent) == {"pnpm", "setup"}
    assert "yarn was replaced by this memory" in client_of_owner.read("yarn")
    undo.undo_session(owner.actor, agent, session_id=proposer.session)
    assert live(agent) == {"yarn", "setup"}


def test_approval_replaces_no_text_that_was_not_read(owner, agent, proposer):
    proposer.create("pnpm", replaces="yarn")
    read = shown(owner, "pnpm")
    writing.append(owner.actor, agent, name="yarn", body="Keep this.")
    with pytest.raises(approval.Changed, match="yarn has changed"):
        approval.approve(owner.actor, agent, read)
    approval.reject(owner.actor, agent, read)
    assert all("We use Yarn" in seen for seen in sightings(proposer))


def test_a_person_replaces_on_the_page_and_undoes_it(owner, agent, web, client_of_owner):
    pinning.set_pinned(owner.actor, agent, names=["yarn"], pinned=True)
    sent = {"name": "pnpm", "type": "project", "replaces": "yarn", "base": 1, **PNPM}
    writing.append(owner.actor, agent, name="yarn", body="Newer.")
    assert "r2 was saved meanwhile" in web.post(f"{MEMORY}_new/", sent).text
    page = web.post(f"{MEMORY}_new/", sent | {"base": 2}, follow=True).text
    assert live(agent) == {"pnpm", "setup"}
    assert reading.get(owner.actor, agent, "pnpm").pinned
    receipt = page.partition('name="receipt" value="')[2].partition('"')[0]
    for _ in range(2):
        web.post(f"{MEMORY}_undo/", {"receipt": receipt})
        assert live(agent) == {"yarn", "setup"}


def test_after_its_last_day_a_memory_comes_only_when_asked(
    owner, agent, client_of_owner, days_pass
):
    body = 'Never run `make ship-quokka` on `src/quokka.py`: "quokka release is frozen".'
    last = day(0)
    client_of_owner.create("freeze", body, description="Quokka freeze", until=last)
    stop_first.set_commands(owner.actor, agent, name="freeze", commands="make wipe")

    def unasked():
        return [
            client_of_owner.load(),
            client_of_owner.load(task="quokka freeze"),
            client_of_owner.hook("start"),
            client_of_owner.hook("file", paths=["/work/src/quokka.py"]),
            client_of_owner.hook("command", command="make ship-quokka"),
            client_of_owner.hook("command", command="make wipe", conversation=expiry.today()),
        ]

    assert all(f"until {last}" in given for given in unasked())
    days_pass(1)
    assert not any("Quokka freeze" in given for given in unasked())
    assert f"until {last} · expired" in client_of_owner.read("freeze")
    assert "· expired" in client_of_owner("agent_recall", query="quokka")


@pytest.mark.parametrize("until", ["2020-01-01", "2999-02-30", "29990101", "soon"])
def test_a_past_or_unreadable_day_is_refused(client_of_owner, until):
    with pytest.raises(Invalid, match="`until` must be"):
        client_of_owner.create("freeze", until=until)
    with pytest.raises(Invalid, match="`until` must be"):
        client_of_owner("agent_remember", action="edit", name="yarn", until=until)


def test_a_model_cannot_let_a_protected_memory_expire(owner, agent, client_of_owner, days_pass):
    pinning.set_pinned(owner.actor, agent, names=["yarn"], pinned=True)
    stop_first.set_commands(owner.actor, agent, name="setup", commands="make clean")
    with pytest.raises(Forbidden, match="Stop first"):
        client_of_owner("agent_remember", action="edit", name="setup", until=day(0))
    client_of_owner("agent_remember", action="edit", name="yarn", until=day(0))
    days_pass(1)
    assert "yarn install" in client_of_owner.load()


def test_expired_text_is_still_approved_edited_and_restored(owner, agent, proposer, days_pass):
    last = day(1)
    proposer.create("freeze", until=last)
    days_pass(2)
    assert "freeze" not in proposer.load()
    approve(owner, agent, "freeze")
    writing.update(owner.actor, agent, name="freeze", base=1, body="Over.", until=last)
    writing.update(owner.actor, agent, name="freeze", base=2, until="none")
    assert "freeze" in proposer.load()
    assert writing.restore_revision(owner.actor, agent, name="freeze", number=1, base=3).is_expired


def test_health_extends_an_expired_memory_and_keeps_its_writer(
    owner, agent, web, client_of_owner, days_pass
):
    client_of_owner.create("freeze", until=day(0))
    days_pass(1)
    [found] = health.findings(owner.actor, agent)[health.Kind.EXPIRED]
    url = "/agents/owner/backend/review/health/extend/"
    for until in (day(-1), day(7), day(9)):  # The first is past, and the last is from a stale page.
        web.post(url, {"token": found.token, "until": until})
    memory = reading.get(owner.actor, agent, "freeze")
    assert (memory.until, memory.writer, memory.from_owner) == (day(7), "agent", False)


def test_a_merge_lets_no_lasting_text_expire(owner, agent, client_of_owner):
    client_of_owner.create("freeze", until=day(0))
    bases = {"freeze": 1, "yarn": 1}
    merged = merging.merge(owner.actor, agent, bases=bases, winner="freeze", type="project", **YARN)
    assert merged.until == ""

"""What a worker keeps between calls is never out of date."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from onmyradar.accounts import tokens
from onmyradar.agents import agents
from onmyradar.context import index_lines, load, lookup
from onmyradar.core import limits
from onmyradar.memories import trash, writing
from onmyradar.memories.models import Memory
from onmyradar.review import redaction
from onmyradar.search import cache, index, scopes
from onmyradar.search.models import SavedSegment
from onmyradar.search.segments import Segment
from onmyradar.sharing import grants, ownership
from tests.support import build
from tests.support.mcp import connect
from tests.support.server import Server


def loaded(person, agent):
    return load.gather(person.actor, agent).within_budget


def queries_of(work):
    with CaptureQueriesContext(connection) as captured:
        work()
    return [query["sql"] for query in captured]


def test_a_load_reads_memories_again_only_after_a_change_by_any_way(owner, agent):
    memory = build.memory(owner.actor, agent, description="First")
    loaded(owner, agent)
    assert not any("memories_memory" in sql for sql in queries_of(lambda: loaded(owner, agent)))
    Memory.objects.filter(pk=memory.pk).update(missing_file=True)
    assert "missing file" in loaded(owner, agent)
    trash.delete(owner.actor, agent, names=["note"])
    assert "First" not in loaded(owner, agent)


def test_what_was_read_in_a_transaction_that_failed_is_not_used(owner, agent, find):
    build.memory(owner.actor, agent)
    with transaction.atomic():
        build.memory(owner.actor, agent, "undone", body="walrus")
        assert find("walrus") == ["undone"]
        assert "undone" in loaded(owner, agent)
        transaction.set_rollback(True)
    build.memory(owner.actor, agent, "other", body="penguin")
    assert (find("undone"), find("penguin")) == ([], ["other"])
    assert "undone" not in loaded(owner, agent)


def test_a_memory_is_found_again_when_its_deletion_is_rolled_back(owner, agent, find):
    build.memory(owner.actor, agent, "first", body="penguin")
    build.memory(owner.actor, agent, "last", body="walrus")
    assert find("walrus") == ["last"]
    with transaction.atomic():
        trash.delete(owner.actor, agent, names=["last"])
        assert find("walrus") == []
        transaction.set_rollback(True)
    assert find("walrus") == ["last"]


def test_a_new_owner_sees_whom_a_memory_is_about(owner, teammate, agent):
    build.memory(owner.actor, agent, type="user")
    build.share(agent, teammate, prompt="edit", memory="edit")
    assert "about owner" not in loaded(owner, agent)
    ownership.transfer_agent(owner.actor, agent, username=teammate.username)
    agent.refresh_from_db()
    assert "about owner" in loaded(teammate, agent)


def test_it_is_bounded_and_emptied_by_a_redaction(owner, agent, monkeypatch):
    cache.clear()  # Earlier tests have filled it past this limit.
    monkeypatch.setattr(limits, "CACHE_BYTES", 5_000)
    for number in range(6):
        other = agents.create(owner.actor, name=f"other-{number}")
        build.memory(owner.actor, other, description="The pin is 4711")
        loaded(owner, other)
    assert 0 < len(cache._store.items) < 6
    keys = [place.key for place in redaction.places(owner.actor, other, string="4711")]
    redaction.redact(owner.actor, other, string="4711", keys=keys)
    assert not cache._store.items


def test_words_that_none_holds_cost_the_same_queries_over_any_number_of_agents(owner, agent):
    def count():
        cache.clear()
        return len(
            queries_of(lambda: lookup.everywhere(owner.actor, "zorblat quixomy vlemtrap", limit=9))
        )

    counts = []
    for number in range(30):
        build.memory(owner.actor, agents.create(owner.actor, name=f"other-{number}"))
        counts += [count()] if number in (1, 29) else []
    assert counts[1] <= counts[0]


def test_a_term_that_is_gone_hides_no_correction(owner, agent, find):
    build.memory(owner.actor, agent, body="batch")
    writing.update(owner.actor, agent, name="note", base=1, body="latch")
    assert find("baatch") == []
    assert find("bathc") == []
    assert find("batch ") == ["note"]
    assert find("lathc") == ["note"]


def saved_terms():
    return " ".join(SavedSegment.objects.values_list("terms", flat=True)).split()


@pytest.fixture
def saved(owner, agent):
    """Give the agent enough memories for a saved segment. One of them holds `walrus`."""
    build.memory(owner.actor, agent, body="walrus")
    build.fill(agent, 30)
    index.catch_up()
    assert "walrus" in saved_terms()


def test_results_are_the_same_from_saved_added_and_new_segments(owner, agent, saved, find):
    queries = ["walrus", "filler penguin", "pengu", "pengiun", "note", "guin"]
    for number in range(scopes._MOST_SEGMENTS + 2):
        writing.update(
            owner.actor, agent, name="note", base=number + 1, body="penguin " * (number + 1)
        )
        assert (find("walrus"), find("penguin")) == ([], ["note"])
    from_added = list(map(find, queries))
    cache.clear()
    assert list(map(find, queries)) == from_added
    SavedSegment.objects.all().delete()
    cache.clear()
    assert list(map(find, queries)) == from_added


def test_a_search_after_a_write_reads_only_the_new_entry(owner, agent, saved, find, monkeypatch):
    inverted = []
    from_entries = Segment.from_entries
    monkeypatch.setattr(
        Segment, "from_entries", lambda entries: inverted.extend(entries) or from_entries(entries)
    )
    for name in ("first", "second"):
        build.memory(owner.actor, agent, name, body="penguin")
        assert name in find("penguin")
    assert [entry.name for entry in inverted] == ["first", "second"]


def test_a_redacted_or_erased_word_leaves_the_saved_segment(owner, agent, saved):
    other = build.memory(owner.actor, agent, "other", body="penguin")
    keys = [place.key for place in redaction.places(owner.actor, agent, string="walrus")]
    redaction.redact(owner.actor, agent, string="walrus", keys=keys)
    assert "walrus" not in saved_terms()
    scopes.save_changed_segments()
    assert "penguin" in saved_terms()
    trash.delete(owner.actor, agent, names=["other"])
    trash.erase_now(owner.actor, agent, memory_id=other.pk)
    assert "penguin" not in saved_terms()


def test_a_segment_is_not_saved_if_an_entry_went_while_it_was_made(
    owner, agent, saved, monkeypatch
):
    from_entries = Segment.from_entries

    def interrupted(entries):
        writing.update(owner.actor, agent, name="note", base=1, body="penguin")
        index.drop_removed_terms()
        return from_entries(entries)

    monkeypatch.setattr(Segment, "from_entries", interrupted)
    scopes.save_segment(index.memories_scope(agent.pk))
    assert not saved_terms()


def test_two_that_index_one_agent_do_not_wait_for_each_other(transactional_db, owner, agent, find):
    if connection.vendor == "sqlite":
        pytest.skip("SQLite has one writer at a time.")
    first, second = (build.memory(owner.actor, agent, name) for name in ("first", "second"))

    def reindex(memory, body):
        memory.body = body
        index.replace(memory)

    with ThreadPoolExecutor(1) as other, transaction.atomic():
        reindex(first, "walrus")
        other.submit(transaction.atomic(reindex), second, "wombat").result(20)
        assert other.submit(find, "wombta").result(20) == ["second"]
        other.submit(lambda: connection.close()).result()
    assert (find("walrsu"), find("wombta")) == (["first"], ["second"])


def test_a_write_or_a_revoke_on_one_server_shows_in_the_next_call_to_another(
    server, owner, teammate, agent, tmp_path
):
    build.memory(owner.actor, agent, "before", body="walrus")
    build.share(agent, teammate, memory="view")
    with (
        Server.on_test_database(tmp_path, workers=1) as second,
        connect(server, tokens.create(owner.actor)) as writer,
        connect(second, tokens.create(teammate.actor)) as reader,
    ):
        assert "before" in reader.load(agent)
        assert "before" in reader.call("agent_recall", query="walrus")
        writer.load(agent)
        writer.call(
            "agent_remember",
            action="create",
            name="after",
            type="project",
            description="New",
            body="walrus",
        )
        assert "] after" in reader.call("agent_recall", query="walrus")
        assert "] after" in reader.load(agent)
        grants.revoke(owner.actor, agent, username=teammate.username)
        assert reader.attempt("agent_recall", query="walrus").is_error
        assert reader.attempt("load_agent", agent=str(agent)).is_error


@pytest.mark.parametrize(
    "change",
    [
        {"name": "renamed"},
        {"description": "Redacted by another worker"},
        {"type": "reference"},
        {"writer": "agent"},
        {"revision": 7},
        {"pinned": True},
        {"from_owner": False},
        {"suspect": "Reads like an order"},
        {"missing_file": True},
        {"changed_at": datetime(2020, 1, 1, tzinfo=UTC)},
        {"deleted_at": datetime(2020, 1, 1, tzinfo=UTC)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_lines_brought_up_to_date_equal_lines_read_anew(owner, agent, change):
    for name in ("first", "second", "third"):
        build.memory(owner.actor, agent, name)
    before = index_lines.in_load_order(agent)
    agent.memories.filter(name="second").update(**change)
    updated = index_lines.in_load_order(agent)
    cache.clear()
    assert before != updated == index_lines.in_load_order(agent)

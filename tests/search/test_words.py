import math

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from onmyradar.agents import agents
from onmyradar.briefs import brief_reading, brief_writing
from onmyradar.context import lookup
from onmyradar.memories import trash, writing
from onmyradar.memories.models import Memory
from onmyradar.search import index, words
from onmyradar.search.corpus import Corpus
from onmyradar.search.language import terms
from onmyradar.search.language.excerpts import Excerpts
from onmyradar.search.models import Entry
from onmyradar.search.segments import Segment
from tests.support import build


def test_the_right_memory_comes_first(notes, find):
    expected = {
        "job-locking": [
            "pg_advisory_xact_lock",
            "advisory_xact",
            "xact",
            "How do we number an invoice?",
            "advi",
        ],
        "tenants": [
            "TenantManager.for_org",
            "tenantmanager",
            "for_org",
            "src/main.py",
            "main.py",
            "defualt",
        ],
        "rerun": ["身份", "report", "gen-report", "用户身份", "验"],
        "tokyo": ["デプロイ", "金曜日", "ﾃﾞﾌﾟﾛｲ", "금요일"],
        "cafe": ["CAFÉ", "cafe\u0301", "sao paulo", "strasse", "проверка"],
        "releases": [
            "retry",
            "don't",
            "don’t",
            "configurat",
            "configuraton",
            "confgiuraton",
            "c++",
            "choose",
        ],
        "deploy": ["deploy", "Deploy "],
        "deploy-deploy-notes": ["NOT", "a-b", "100%", "9f3a2c", "deploy deploy notes"],
    }
    wanted = {query: [name] for name, queries in expected.items() for query in queries}
    assert {query: find(query)[:1] for query in wanted} == wanted


def test_nonsense_finds_nothing(notes, find, agent):
    queries = [
        '"',
        "%",
        "*",
        "'",
        "\\",
        "()",
        "zzqx flurble",
        "x" * 500,
        "猫犬",
        index.memories_scope(agent.pk),
    ]
    assert {query: found for query in queries if (found := find(query))} == {}


def test_no_query_is_a_syntax_error(notes, find):
    operators = st.sampled_from(
        ['"', "'", "\\", "*", ":*", "&", "|", "!", "(", "^", " NEAR ", " OR ", "\x00", "身"]
    )

    @given(st.lists(operators | st.text(max_size=5), max_size=8).map("".join))
    def check(noise):
        assert "terse" in find(f"maintainer {noise}")

    check()


@given(st.text())
def test_terms_hold_nothing_that_separates_them_in_an_entry(text):
    for term in [*terms.counted(text), *(word.term for word in terms.words_of(text))]:
        assert term
        assert all(character.isalnum() or not character.isascii() for character in term)


@given(st.lists(st.lists(st.text("ab1身", min_size=1, max_size=3), unique=True), max_size=4))
def test_a_segment_answers_as_a_scan_of_its_entries_would(texts):
    entries = [
        Entry(pk=pk, length=1, terms="".join(f" {term}_{pk}" for term in held))
        for pk, held in enumerate(texts, 1)
    ]
    segment = Segment.from_columns(Segment.from_entries(entries).columns())
    every_term = sorted(set().union(*texts))
    for sought in ["a", "ab", "b1", "身", "z", *every_term]:
        holders = [(pk, pk) for pk, held in enumerate(texts, 1) if sought in held]
        assert list(segment.holders(sought)) == holders
        assert segment.terms_starting(sought) == [t for t in every_term if t.startswith(sought)]
        assert list(segment.terms_containing(sought)) == [t for t in every_term if sought in t]


def test_scores_are_bm25_on_either_database(owner, agent):
    for name, body in {"x": "apple", "y": "pear", "z": "pear pear"}.items():
        build.memory(owner.actor, agent, name, description="fruit", body=body)
    [score] = words.match("apple ", Corpus(memories_of=[agent.pk])).values()
    assert score == pytest.approx(math.log(1 + 2.5 / 1.5) / (1 + 1.2 * (0.5 + 0.5 * 6 / (19 / 3))))


def test_the_index_follows_every_change_and_its_transaction(owner, agent, find):
    memory = build.memory(owner.actor, agent, body="walrus")
    writing.update(owner.actor, agent, name="note", base=1, body="penguin")
    writing.append(owner.actor, agent, name="note", body="albatross")
    with transaction.atomic():
        writing.append(owner.actor, agent, name="note", body="narwhal")
        transaction.set_rollback(True)
    assert [find(word) for word in ("walrus", "penguin", "albatross", "narwhal")] == [
        [],
        ["note"],
        ["note"],
        [],
    ]
    trash.delete(owner.actor, agent, names=["note"])
    assert not Entry.objects.exists()
    trash.restore(owner.actor, agent, memory_id=memory.pk, name="seabirds")
    assert find("penguin") == find("seabird") == ["seabirds"]


def test_the_longest_bodies_are_indexed_to_their_end(owner, agent, find):
    han = "".join(chr(0x4E00 + (n * n + n // 7) % 20_000) for n in range(63_000))
    build.memory(owner.actor, agent, "han", body=han)
    build.memory(owner.actor, agent, "run", body="a" * 63_000 + " walrus")
    assert (find(han[-4:]), find("walrus")) == (["han"], ["run"])


def test_catching_up_indexes_what_is_missing_and_live(owner, agent, find):
    build.memory(owner.actor, agent, "gone")
    trash.delete(owner.actor, agent, names=["gone"])
    build.fill(agent, 250)
    index.catch_up()
    assert (len(find("filler")), Entry.objects.count()) == (250, 250)


def test_a_frozen_share_finds_only_the_briefs_that_it_runs(owner, teammate, agent):
    build.brief(owner.actor, agent, "old", body="walrus")
    build.brief(owner.actor, agent, "same", body="walrus")
    build.memory(owner.actor, agent, body="walrus penguin")
    build.share(agent, teammate)
    brief_writing.revise(owner.actor, agent, name="old", base=1, body="penguin")
    build.brief(owner.actor, agent, "new", body="penguin")
    brief_writing.rename(owner.actor, agent, name="same", new_name="albatross")

    def found(person, query):
        in_tab = brief_reading.find(brief_reading.visible(person.actor, agent), query=query)
        anywhere = lookup.everywhere(person.actor, query, limit=9)
        return sorted(seen.brief.name for seen in in_tab), sorted(map(str, anywhere))

    assert found(teammate, "walruses") == (["albatross", "old"],) * 2
    assert found(teammate, "penguin") == ([], [])
    assert found(teammate, "albatross") == (["albatross"],) * 2
    assert found(owner, "penguin") == (["new", "old"], ["new", "note", "old"])


def test_other_agents_change_neither_results_nor_scores(owner, stranger, agent, notes):
    before = words.match("deploy check", Corpus(memories_of=[agent.pk]))
    build.memory(stranger.actor, agents.create(stranger.actor, name="other"), body="deploy deploy")
    assert words.match("deploy check", Corpus(memories_of=[agent.pk])) == before


@pytest.mark.parametrize("path", ["/agents/owner/backend/memory/", "/search/"])
def test_queries_do_not_grow_with_the_rows(web, owner, agent, path):
    def queries():
        index.catch_up()
        with CaptureQueriesContext(connection) as captured:
            assert "words only" in web.get(path, {"q": "filler"}).text
        return len(captured)

    build.memory(owner.actor, agent, "filler")
    with_one = queries()
    build.fill(agent, 120)
    assert queries() <= with_one


def test_the_excerpt_shows_the_match():
    body = "Opening. " + "filler " * 60 + "Uploads retry twice."
    assert Excerpts("which are retried?").cut_from(body).endswith("Uploads retry twice.")
    assert Excerpts("walrus").cut_from(body).startswith("Opening.")


def test_a_migrate_brings_back_triggers_that_a_rebuilt_table_lost(
    transactional_db, owner, agent, find
):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite rebuilds tables.")
    build.memory(owner.actor, agent, "before", body="elk")
    assert find("elk") == ["before"]
    with connection.schema_editor() as editor:
        editor._remake_table(Entry)
        editor._remake_table(Memory)
    build.memory(owner.actor, agent, "between", body="elk")
    assert find("elk") == ["before"]
    call_command("migrate", verbosity=0)
    assert sorted(find("elk")) == ["before", "between"]
    build.memory(owner.actor, agent, "after", body="elk")
    assert sorted(find("elk")) == ["after", "before", "between"]

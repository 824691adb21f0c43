"""Which memories come for a command, an error, a pasted log, another language and a file."""

import pytest

from onmyradar.agents import access
from onmyradar.context import by_path
from onmyradar.core import long_texts
from onmyradar.hooks import notes
from onmyradar.memories import search, writing
from onmyradar.search import meaning
from tests.support import build

LESSONS = {
    "volume": "Never run `docker compose down -v` here: it wipes the seeded volume.",
    "reseed": "Start `scripts/db/reseed-tenants.sh` only after the workers have drained.",
    "signing": 'In a fresh shell a commit ends in "gpg: signing failed: Timeout". Export GPG_TTY.',
    "props": "The image build gives MSB4019 unless the analyzers are copied first.",
    "layout": "The ledger is in `src/billing/ledger_entries.py`. See `docker logs shop-web-1`.",
    "credit": "Never end a commit with a `Co-Authored-By: Assistant` trailer.",
    "module": "The packs `require example.com/acme/shop-core` at a tag.",
    "payouts": "Quarterly payouts are rounded down, because the clearing bank rejects fractions.",
}
LOG = "".join(
    f"12:00:{n:02} INFO worker-{n} GET /items/{n * 7919} 200 took={n}ms\n" for n in range(60)
)


@pytest.fixture(params=["words", "model"])
def rights(request, owner, agent):
    if request.param == "model":
        request.getfixturevalue("model")
    for name, body in LESSONS.items():
        build.memory(owner.actor, agent, name, body=body)
    meaning.embed_pending()
    return access.require(owner.actor, agent)


def names(found):
    return [note.memory.name for note in found.memories]


def test_a_command_brings_the_memory_that_quotes_it(rights):
    expected = {
        "cd app && sudo docker compose down -v 2>&1 | tail": ["volume"],
        "docker exec shop-web-1 bash ./scripts/db/reseed-tenants.sh --all": ["reseed"],
        "./scripts/db/dump-schema.sh": [],
        "docker exec shop-web-1 php -m": [],
        'git commit -m "never run docker compose down -v, it wipes the seeded volume"': [],
        'git commit -m "Round down" -m "Co-Authored-By: Assistant <a@example.com>"': ["credit"],
        "grep -r 'docker compose down -v' .": [],
        "npm install": [],
        "": [],
    }
    assert {line: names(notes.for_command(rights, line)) for line in expected} == expected


def test_a_failure_brings_the_memory_that_quotes_its_error(rights):
    expected = {
        "error: gpg failed to sign\ngpg: signing failed: Timeout\nfatal: no object": ["signing"],
        "Build.props(14,3): error MSB4019: the analyzers were not found in the image": ["props"],
        f"{LOG}gpg: signing failed: Timeout\n{LOG}": ["signing"],
        "src/billing/ledger_entries.py:3:8: F401 `os` imported but unused": [],
        "# example.com/acme/shop-core/pkg/cart\ncart.go:5:1: missing return": [],
        "bash: pyhton: command not found": [],
        "\0": [],
    }
    assert {error: names(notes.for_failure(rights, error)) for error in expected} == expected


@pytest.mark.parametrize(
    ("find", "lesson", "repeated", "another"),
    [
        (notes.for_command, "`make deploy` needs the VPN.", "make deploy ENV=eu", "make lint"),
        (notes.for_command, "`npm test` hangs without CI=1.", "npm test", "npm run build"),
        (
            notes.for_failure,
            "`EADDRINUSE` means that an old server still runs.",
            "Error: listen EADDRINUSE: address already in use :::3000",
            "Error: connect ECONNREFUSED 127.0.0.1:3000",
        ),
        (notes.for_failure, 'On "too many clients", wait.', "FATAL: too many clients", "too slow"),
        (
            notes.for_failure,
            "`database is locked` means that the watcher is on.",
            "sqlite3.OperationalError: database is locked",
            "sqlite3.OperationalError: unable to open database file",
        ),
    ],
)
def test_a_short_lesson_comes_for_what_it_quotes_however_common_the_words(
    rights, find, lesson, repeated, another
):
    build.memory(rights.actor, rights.agent, "lesson", body=lesson)
    meaning.embed_pending()
    assert names(find(rights, repeated)) == ["lesson"]
    assert names(find(rights, another)) == []


def test_a_question_or_an_error_is_found_beside_a_pasted_log(rights):
    question = "why are the quarterly payouts rounded down for the clearing bank?"
    for prompt in (f"{LOG}\n{question}", f"{question}\n{LOG}"):
        assert names(notes.for_prompt(rights, prompt)) == ["payouts"]
    with_error = f"{LOG}gpg: signing failed: Timeout\n{LOG.replace('INFO', 'WARN')}\nany idea?"
    assert names(notes.for_prompt(rights, with_error)) == ["signing"]
    assert names(notes.for_prompt(rights, f"{LOG}\nany idea?")) == []


def test_each_phrase_of_when_is_matched_and_searched(rights):
    asked = [
        (notes.for_prompt, "add a settlement export for the merchants"),
        (notes.for_command, "make settle-merchants DAY=1"),
    ]
    assert [names(find(rights, text)) for find, text in asked] == [[], []]
    when = "add a settlement export for merchants\nmake settle-merchants"
    memory = writing.update(rights.actor, rights.agent, name="payouts", base=None, when=when)
    meaning.embed_pending()
    assert [names(find(rights, text)) for find, text in asked] == [["payouts"], ["payouts"]]
    [note] = notes.for_command(rights, "make settle-merchants").memories
    assert "needed when “make settle-merchants”" in note.reason
    assert search.find(rights.actor, rights.agent, query="settlement")[0] == memory.pk


def test_a_phrase_in_other_words_is_found_by_meaning(model, owner, agent):
    build.memory(owner.actor, agent, "flat", body="The flat tables are rebuilt by hand.")
    prompt = "the basket still displays the old product picture"
    rights = access.require(owner.actor, agent)
    scores = []
    for when in ("", "upgrade the mailer\nthe cart shows an outdated thumbnail\nmake lint"):
        memory = writing.update(owner.actor, agent, name="flat", base=None, when=when)
        meaning.embed_pending()
        corpus = search.Corpus(memories_of=[rights.agent.pk])
        scores += meaning.aboutness(prompt, corpus, is_prose=True).values()
    assert len(memory.when_list) == 3
    assert scores[1] > scores[0] + 0.1


@pytest.mark.parametrize(
    ("description", "question", "ordinary"),
    [
        (
            "請求書の再発行は経理が承認する",
            "請求書を再発行するときの承認は誰ですか？",
            "はい、それでお願いします",
        ),
        ("夜间备份保留三十天", "夜间备份要保留多久？", "好的，就这么做"),
        ("Архивы журналов хранятся месяц", "Сколько мы храним архив журнала?", "Да, так и сделай"),
        (
            "Las facturas se firman en el servidor",
            "¿En qué servidor se firma la factura?",
            "Corrige las erratas del texto en la portada",
        ),
    ],
)
def test_a_question_in_another_language_finds_its_main_words(
    rights, description, question, ordinary
):
    build.memory(rights.actor, rights.agent, "other", description=description, body="")
    meaning.embed_pending()
    assert names(notes.for_prompt(rights, question)) == ["other"]
    assert names(notes.for_prompt(rights, ordinary)) == []


def test_a_file_brings_the_nearest_notes_and_no_general_one(owner, agent):
    for name, fields in {
        "itself": {"body": "See `src/billing/tax/rates.py`."},
        "folder": {"body": "Everything in `src/billing/tax/` is in cents."},
        "in-passing": {"body": "We once moved `src/billing/`."},
        "about": {"description": "Amounts in `src/billing/` are integers"},
        "top": {"description": "All of `src/` is typed"},
    }.items():
        build.memory(owner.actor, agent, name, **fields)
    rights = access.require(owner.actor, agent)

    def brought(file):
        return names(notes.for_files(rights, [f"/work/{file}"], "/work"))

    assert brought("src/billing/tax/rates.py") == ["itself", "folder"]
    assert brought("src/billing/refunds/undo.py") == ["about"]
    assert brought("src/billing/refunds/old/undo.py") == brought("src/main.py") == []


def test_a_path_that_starts_with_a_dot_is_the_one_at_the_top(owner, agent):
    build.memory(owner.actor, agent, "top", body="Keep `./README.md` short.")
    build.memory(owner.actor, agent, "package", body="`packages/ui/README.md` is generated.")
    rights = access.require(owner.actor, agent)
    for root in ("/work", "C:/work"):
        assert names(notes.for_files(rights, [f"{root}/README.md"], root)) == ["top"]
        inner = f"{root}/packages/ui/README.md"
        assert names(notes.for_files(rights, [inner], root)) == ["package"]
    for path, written in [("./README.md", "README.md"), ("packages/ui/README.md",) * 2]:
        places = by_path.memories_among([rights], path).values()
        assert [place.written for place in places] == [written]


def test_a_long_text_loses_its_repeats_before_its_middle():
    text = f"{LOG}the cause\n{LOG}the question"
    assert long_texts.condensed(text, 200).splitlines()[1:] == ["the cause", "the question"]
    assert long_texts.condensed(text, len(text)) == text
    assert long_texts.condensed("a" * 500 + "b" * 500, 11) == "aaaaa\nbbbbb"

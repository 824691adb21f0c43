"""What one file becomes, however it was written or saved."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from onmyradar.memories import links, reading
from onmyradar.transfer.exporter import exporting
from onmyradar.transfer.formats import decoding
from onmyradar.transfer.importer import contents
from tests.support.importing import imported, uploaded

FORMS = Path(__file__).parent / "forms"
EXPECTED = json.loads((FORMS / "expected.json").read_text())
CLEAN = (
    "---\nname: Café\ndescription: Déjà vu: it’s step #2\ntype: feedback\n---\n\n"
    "Première ligne.\n\n    code\n"
)


def read(content, path="note.md"):
    [found] = uploaded({path: content})
    read = contents.read(found, takes_rules=False, left_because="")
    return read.notes[0] if read.notes else read.lines[0]


@pytest.mark.parametrize("path", EXPECTED)
def test_the_sample_forms(owner, agent, run_import, path):
    expected = dict(EXPECTED[path])
    [name] = run_import(path=FORMS / "memory")[path].names
    memory = reading.get(owner.actor, agent, name)
    assert expected.pop("body_contains") in memory.body
    assert {field: getattr(memory, field) for field in expected} == expected


def test_the_sample_forms_keep_their_links_date_and_extra_keys(owner, agent, run_import):
    run_import(path=FORMS / "memory")
    resolver = links.Resolver(owner.actor, agent)
    targets = [
        "user_brand_colour",
        "release-train",
        "reference_board.md",
        "Brand colour",
        "回复语言",
        "gone",
    ]
    names = [
        "user-brand-colour",
        "project-releases",
        "reference-board",
        "user-brand-colour",
        "feedback-reply-language",
    ]
    assert list(map(resolver.name_for, targets)) == [*names, None]
    releases = reading.get(owner.actor, agent, "project-releases")
    assert releases.changed_at == datetime(2026, 3, 1, 9, tzinfo=UTC)
    assert yaml.safe_load(releases.origin.extra) == {"metadata": {"node_type": "memory"}}
    assert resolver.linking_to(releases) == ["feedback-small-commits"]


@pytest.mark.parametrize(
    "content",
    [
        *(
            CLEAN.encode(encoding)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        *(CLEAN.encode(encoding) for encoding in ("cp1252", "mac_roman")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"\n\n{CLEAN}\n\n",
        CLEAN.replace("---\n", "--- \n").replace("feedback", " Feedback\t"),
        CLEAN.replace("description:", "Description :").replace("type:", " TYPE:"),
        CLEAN.replace("type: feedback", "Metadata:\n\tType: 'feedback'"),
        CLEAN.replace("type: feedback", "metadata: {type: feedback}"),
        CLEAN.replace("Déjà vu: it’s step #2", '"Déjà vu: it’s step #2"'),
        CLEAN.replace("Déjà vu: it’s step #2", "|-\n  Déjà vu: it’s\n  step #2"),
        CLEAN.replace("name:", "$schema: x\n\n# A comment\nname:").replace(
            "type:", '"@id": y\ntags:\n\n- a\ntype:'
        ),
        CLEAN.replace("Déjà vu: it’s step #2", '"Déjà vu: it’s step #2" # A comment'),
        CLEAN.replace("feedback\n---\n", "feedback\n"),
        CLEAN.replace("it’s step", "it’s\n  step"),
    ],
)
def test_a_file_saved_another_way_reads_the_same(content):
    entry = read(content)
    assert (entry.title, entry.type, entry.description) == (
        "Café",
        "feedback",
        "Déjà vu: it’s step #2",
    )
    assert entry.body == "Première ligne.\n\n    code"


@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [
        ("gb18030", "所有问题和请求必须使用中文回答，包括问题解答、代码解释和进度报告。"),
        ("cp932", "テストはプッシュする前に必ず実行してください。理由は簡単です。"),
        ("cp949", "푸시하기 전에 항상 테스트를 실행하세요. 이유는 간단합니다."),
        ("cp1251", "Перед отправкой всегда запускайте тесты и проверяйте результат."),
        ("cp1252", "Use “quotes”—“like this”…"),
        ("cp1252", "«\xa0École fermée\xa0» et «\xa0État à jour\xa0»."),
        ("cp1252", "Größe zählt – für Übersetzungen „immer“."),
    ],
)
def test_legacy_encodings_are_guessed_and_reported(encoding, sentence):
    entry = read(f"---\ndescription: d\ntype: user\n---\n{sentence}".encode(encoding))
    assert entry.body == sentence
    assert "encoding guessed" in entry.adjustments[0]


@pytest.mark.parametrize(
    "sentence",
    [
        "Vérifiez la préproduction.",
        "Use the cache — it’s quick — first.",
        "Запускайте тесты.",
        "必须使用中文回答。",
    ],
)
def test_utf8_with_a_damaged_byte_is_skipped_with_the_place(sentence):
    good = f"{sentence}\n".encode() * 3
    line = read(good + b"A \x92 is here.\n" + good)
    assert line.outcome == "skipped"
    assert f"byte {len(good) + 3}, on line 4, is not valid utf-8" in line.details[0]


def test_a_title_above_the_frontmatter_stays_in_the_body():
    entry = read(f"# Title\n\n{CLEAN}")
    assert entry.type == "feedback"
    assert entry.body.split() == ["#", "Title", "Première", "ligne.", "code"]


@pytest.mark.parametrize(
    "content",
    [
        "Intro\n\n---\n\nNote: a rule\n\n---\n\nEnd",
        "---\nJust prose\n---\nEnd",
        "---\n\n# Rules\n\nRule: never force-push.\nAlways tag.\n\n---\n\nEnd",
        "# API\n\n---\n\nType: REST\n\n## Endpoints\n- GET /users\n\n---\n\nEnd",
        "# API\n\n---\nType: REST\n---\n\nEnd",
    ],
)
def test_rules_that_are_not_frontmatter_stay_in_the_body(content):
    assert read(content).body == content


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\x00\x00\x00\x00IHDR", "not a text file"),
        (b"\xff\xfea\x00b", "damaged"),
    ],
)
def test_an_unreadable_file_is_skipped_with_the_cause(content, cause):
    line = read(content)
    assert line.outcome == "skipped"
    assert cause in line.details[0]


def test_extra_keys_are_kept_whole_as_valid_yaml_and_never_expanded():
    laughs = "a0: &a0 [x, x]\n" + "".join(
        f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)
    )
    extra = yaml.safe_load(
        read(f"---\nname: n\ntags:\n- a\n- b\nwhy: see: #4\nn: 3\n{laughs}---\nBody").extra
    )
    assert (extra["tags"], extra["why"], extra["n"], extra["a59"]) == (
        ["a", "b"],
        "see: #4",
        3,
        "&a59 [*a58, *a58]",
    )


def test_unclosed_frontmatter_does_not_swallow_the_text_up_to_a_later_rule():
    entry = read(
        "---\ndescription: Both\n  type: required\ntype: user\n\n# Heading\n\nText\n\n---\n\nFooter"
    )
    assert (entry.type, entry.description) == ("user", "Both type: required")
    assert entry.body == "# Heading\n\nText\n\n---\n\nFooter"
    assert "no closing ---" in entry.adjustments[0]


@pytest.mark.parametrize("content", ["BM25 ranks “well”.", "ID3 tags", "\x1b[31mred\x1b[0m"])
def test_a_text_that_looks_binary_at_first_is_read(content):
    assert decoding.decode(content.encode()) == (content, "utf-8", False)


@pytest.mark.parametrize(
    ("body", "description"),
    [
        (
            "# Note\n\n## Purpose\n\nIt **caches** `pages`, e.g. the\n[home](a.md) page. And more.",
            "It caches pages, e.g. the home page.",
        ),
        (
            "Note\n====\n\n_Last updated: 2026-01-02_\n\n- **Stack**: Python 3.11\n- Other",
            "Stack: Python 3.11",
        ),
        (
            (
                "<!-- made by a tool -->\n![badge](x.svg)\n\nCommands:\n\n"
                "- Run `src/**/*.py` with my_tool"
            ),
            "Run src/**/*.py with my_tool",
        ),
        ("# Note\n\n## How to build\n\n```sh\nmake all now\n```\n\n| a b | c |", "How to build"),
        ("# 笔记\n\n发布前必须运行测试。然后打标签。", "发布前必须运行测试。"),
        ("# Note", "Note"),
        (
            "**Audit Date:** 3 May 2026, at noon\n**Priority:** High\n\nThe lock was never held.",
            "The lock was never held.",
        ),
        (
            "May 3, 2026\n\nProject: kiln. Purpose: to fire pots on time.",
            "Purpose: to fire pots on time.",
        ),
    ],
)
def test_a_description_is_the_first_sentence_that_says_something(body, description):
    assert read(body).description == description


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("systemPatterns.md", "system-patterns"),
        ("use_GitHub.md", "use-github"),
        ("iOS.md", "ios"),
        ("CPUCache.md", "cpu-cache"),
        ("SQLite.md", "sqlite"),
    ],
)
def test_camel_case_becomes_words(path, name):
    assert read("Text", path).name == name


def test_an_odd_header_costs_at_most_its_file():
    assert yaml.safe_load(read("---\nname: n\nreviewed: !!bool maybe\n---\nBody").extra) == {
        "reviewed": "!!bool maybe"
    }
    assert read("---\nname: n\n" + "a: b\n" * 6_000 + "---\nBody").extra == "a: b"
    assert (
        "over 500 keys"
        in read("---\n" + "".join(f"a: {n}\n" for n in range(3_000)) + "---\nBody").details[0]
    )


SYNTAX = [
    "---\n",
    "\n",
    "  ",
    "\t",
    ": ",
    "- ",
    "name",
    "type",
    "metadata",
    "title",
    "globs",
    "a",
    "[",
    "]",
    "(a.md)",
    "{",
    "}",
]
SYNTAX += [
    "!!bool ",
    "!!int ",
    "!!binary ",
    "!!timestamp ",
    "!!set ",
    "&x ",
    "*x",
    "<<",
    "? ",
    "|",
    ">",
    "'",
    '"',
    "#",
    "```",
]
SYNTAX += [
    "\\ud800",
    "\\0",
    "0x",
    "1e999",
    "2026-13-45",
    "modified: 0001-01-01T00:00+23:59\n",
    "\x85",
    "\u2028",
    "\x1b",
    "é",
]
jumbles = st.lists(
    st.sampled_from(SYNTAX) | st.text(st.characters(exclude_categories=["Cs"]), max_size=3),
    max_size=25,
).map("".join)
keyed_lines = st.lists(
    st.tuples(st.sampled_from(["name", "description", "title", "metadata", "a"]), jumbles),
    max_size=4,
)
headers = keyed_lines.map(
    lambda pairs: "---\n" + "".join(f"{key}: {value}\n" for key, value in pairs) + "---\n"
)
json_values = st.recursive(
    st.none() | st.integers() | jumbles, lambda inner: st.lists(inner, max_size=3), max_leaves=4
)
graph_keys = st.sampled_from(["name", "entityType", "observations", "from", "to", "relationType"])
graph_lines = st.builds(
    lambda type, name, more: json.dumps({"type": type, "name": name} | more),
    st.sampled_from(["entity", "relation"]),
    jumbles,
    st.dictionaries(graph_keys, json_values),
)


@settings(max_examples=150)
@given(headers | st.just(""), jumbles, st.lists(graph_lines | jumbles, max_size=4))
@pytest.mark.slow
def test_whatever_a_file_holds_it_is_stored_or_skipped_and_its_neighbour_arrives(
    owner, agent, header, body, lines
):
    files = dict.fromkeys(("odd.md", "MEMORY.md", "rule.mdc"), header + body)
    files |= {"memory.jsonl": "\n".join(lines), "good.md": "Good"}
    source = uploaded(files)
    with transaction.atomic():
        report = imported(owner.actor, source, "backend")
        assert {line.path.partition("/")[0] for line in report.lines} == set(files)
        assert reading.get(owner.actor, agent, "good").body == "Good"
        for memory in reading.memories_in(agent):
            assert isinstance(
                yaml.safe_load(exporting.memory_file(memory).split("\n---\n")[0]), dict
            )
        transaction.set_rollback(True)

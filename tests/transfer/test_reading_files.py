"""What one file becomes, however it was written or saved."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from onmyradar.memories import links, reading
from onmyradar.transfer.formats import decoding, memory_files
from onmyradar.transfer.report import Report
from onmyradar.transfer.source import SourceFile

FORMS = Path(__file__).parent / "forms"
EXPECTED = json.loads((FORMS / "expected.json").read_text())
CLEAN = "---\nname: Café\ndescription: Déjà vu: it’s step #2\ntype: feedback\n---\n\nPremière ligne.\n\n    code\n"


def read(content, path="note.md"):
    report = Report()
    found = memory_files.read_all(
        [SourceFile(path, content if isinstance(content, bytes) else content.encode())], report
    )
    return found[0] if found else report.lines[0]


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
    targets = ["user_brand_colour", "release-train", "reference_board.md", "Brand colour", "回复语言", "gone"]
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
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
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
        CLEAN.replace("name:", "$schema: x\n\n# A comment\nname:").replace("type:", '"@id": y\ntags:\n\n- a\ntype:'),
        CLEAN.replace("Déjà vu: it’s step #2", '"Déjà vu: it’s step #2" # A comment'),
        CLEAN.replace("feedback\n---\n", "feedback\n"),
        CLEAN.replace("it’s step", "it’s\n  step"),
    ],
)
def test_a_file_saved_another_way_reads_the_same(content):
    entry = read(content)
    assert (entry.title, entry.type, entry.description) == ("Café", "feedback", "Déjà vu: it’s step #2")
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
    [(b"", "empty"), (b"\x89PNG\x00\x00\x00\x00IHDR", "not a text file"), (b"\xff\xfea\x00b", "damaged")],
)
def test_an_unreadable_file_is_skipped_with_the_cause(content, cause):
    line = read(content)
    assert line.outcome == "skipped"
    assert cause in line.details[0]


def test_extra_keys_are_kept_whole_as_valid_yaml_and_never_expanded():
    laughs = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    extra = yaml.safe_load(read(f"---\nname: n\ntags:\n- a\n- b\nwhy: see: #4\nn: 3\n{laughs}---\nBody").extra)
    assert (extra["tags"], extra["why"], extra["n"], extra["a59"]) == (
        ["a", "b"],
        "see: #4",
        3,
        "&a59 [*a58, *a58]",
    )


def test_unclosed_frontmatter_does_not_swallow_the_text_up_to_a_later_rule():
    entry = read("---\ndescription: Both\n  type: required\ntype: user\n\n# Heading\n\nText\n\n---\n\nFooter")
    assert (entry.type, entry.description) == ("user", "Both type: required")
    assert entry.body == "# Heading\n\nText\n\n---\n\nFooter"
    assert "no closing ---" in entry.adjustments[0]


@pytest.mark.parametrize("content", ["BM25 ranks “well”.", "ID3 tags", "\x1b[31mred\x1b[0m"])
def test_a_text_that_looks_binary_at_first_is_read(content):
    assert decoding.decode(content.encode()) == (content, "utf-8", False)

from dataclasses import replace

import pytest

from onmyradar.agents import agents
from onmyradar.memories import reading, writing
from onmyradar.memories.models import Memory
from onmyradar.transfer.exporter import exporting
from onmyradar.transfer.formats import frontmatter
from onmyradar.transfer.report import Outcome
from tests.support import build
from tests.support.importing import imported, uploaded

LIST = "when:\n- deploy\n- 'Error: no space'\n"


def file(header="", body="Text"):
    return f"---\nname: note\ndescription: A note\ntype: project\n{header}---\n\n{body}\n"


@pytest.fixture
def bring(owner, agent):
    def import_folder(files, address="backend", **options):
        [found] = uploaded({f"backend/{path}": content for path, content in files.items()})
        found = replace(found, place="/backend", project="/backend")
        report = imported(owner.actor, [found], address, **options)
        return next(line.outcome for line in report.lines if line.path == "note.md")

    return import_folder


def fill(actor, agent, when):
    return writing.update(actor, agent, name="note", base=None, when=when)


def test_an_export_brings_them_to_another_agent(owner, agent, bring):
    when = 'yes\n2026-03-04\n- Error: "x" #1\n日本語 --- *a'
    build.memory(owner.actor, agent, when=when)
    other = agents.create(owner.actor, name="other")
    bring(exporting.export_agent(owner.actor, agent).files, "other")
    copy = reading.get(owner.actor, other, "note")
    assert (copy.when, copy.origin.extra) == (when, "")


@pytest.mark.parametrize("header", ["description: A note\n", ""])
def test_a_file_that_changes_only_them_is_an_update_of_the_same_age(bring, header):
    assert bring({"note.md": f"---\n{header}type: user\n---\nText"}) == Outcome.CREATED
    first = Memory.objects.get()
    changed = {"note.md": f"---\n{header}type: user\n{LIST}---\nText"}
    assert [bring(changed), bring(changed)] == [Outcome.UPDATED, Outcome.UNCHANGED]
    memory = Memory.objects.get()
    assert (memory.when, memory.changed_at) == ("deploy\nError: no space", first.changed_at)


def test_phrases_filled_in_here_outlast_a_file_without_any(agent, bot, bring):
    bring({"note.md": file(), "other.md": "Other"})
    fill(bot, agent, "mine")
    assert bring({"note.md": file()}) == Outcome.UNCHANGED
    assert bring({"note.md": file(body="New")}) == Outcome.UPDATED
    memory = Memory.objects.get(name="note")
    assert (memory.body, memory.when) == ("New", "mine")
    fill(bot, agent, "still mine")
    assert bring({"note.md": file(LIST, "New")}) == Outcome.CONFLICT
    assert bring({"other.md": "Other"}, prunes=True) == Outcome.PRUNED


@pytest.mark.parametrize("header", [LIST, "until: 2999-01-01\n", f"{LIST}until: 2999-01-01\n"])
@pytest.mark.parametrize("body", ["Text", "New"])
def test_a_key_that_is_taken_out_of_a_file_is_cleared(bring, header, body):
    bring({"note.md": file(header)})
    without = {"note.md": file(body=body)}
    assert [bring(without), bring(without)] == [Outcome.UPDATED, Outcome.UNCHANGED]
    assert Memory.objects.values_list("when", "until", "body").get() == ("", "", body)


@pytest.mark.parametrize(
    ("line", "left"),
    [("when:\n- mine\n", ("", "2999-01-01")), ("until: 2999-01-01\n", ("mine", ""))],
)
def test_a_key_that_is_taken_out_of_an_export_is_cleared(owner, agent, bring, line, left):
    build.memory(owner.actor, agent, when="mine", until="2999-01-01")
    files = exporting.export_agent(owner.actor, agent).files
    assert bring(files | {"note.md": files["note.md"].replace(line, "")}) == Outcome.UPDATED
    assert Memory.objects.values_list("when", "until").get() == left


def test_taking_out_phrases_that_have_changed_here_is_a_conflict(agent, bot, bring):
    bring({"note.md": file(LIST)})
    fill(bot, agent, "mine")
    assert bring({"note.md": file()}) == Outcome.CONFLICT


def test_a_file_that_never_had_them_leaves_them_however_often_it_changes(agent, bot, bring):
    bring({"note.md": file()})
    fill(bot, agent, "mine")
    assert [bring({"note.md": file(body=body)}) for body in "AB"] == [Outcome.UPDATED] * 2
    assert Memory.objects.get().when == "mine"


def test_an_edit_before_the_phrases_is_still_a_conflict(agent, bot, bring):
    bring({"note.md": file()})
    writing.append(bot, agent, name="note", body="Mine")
    fill(bot, agent, "mine")
    assert bring({"note.md": file(body="New")}) == Outcome.CONFLICT


def test_an_export_from_before_or_after_they_were_filled_in_is_unchanged(owner, agent, bot, bring):
    build.memory(owner.actor, agent)
    before = exporting.export_agent(owner.actor, agent).files
    fill(bot, agent, "mine")
    after = exporting.export_agent(owner.actor, agent).files
    assert [bring(before), bring(after)] == [Outcome.UNCHANGED] * 2
    assert bring(after | {"note.md": after["note.md"].replace("mine", "edited")}) == Outcome.UPDATED
    assert Memory.objects.get().when == "edited"


@pytest.mark.parametrize("other", ["when: 2026-03-04\n", "when: [a, b, c, d, e, f]\n"])
def test_another_tools_when_stays_as_it_was(owner, agent, bring, other):
    bring({"note.md": file(other)})
    assert Memory.objects.get().when == ""
    assert other in exporting.memory_file(Memory.objects.get())
    exported = exporting.memory_file(fill(owner.actor, agent, "mine"))
    assert f"when:\n- mine\n{other.replace('when', 'when_')}" in exported


def test_a_list_that_was_stored_as_other_frontmatter_is_no_change(bring, monkeypatch):
    with monkeypatch.context() as as_in_0_2:
        as_in_0_2.setattr(frontmatter, "take_when", lambda extra: ("", extra))
        bring({"note.md": file(LIST)})
    assert bring({"note.md": file(LIST)}) == Outcome.UNCHANGED
    assert LIST in exporting.memory_file(Memory.objects.get())
    assert bring({"note.md": file("when: [changed]\n")}) == Outcome.UPDATED
    assert (Memory.objects.get().when, Memory.objects.get().origin.extra) == ("changed", "")


def test_a_last_day_goes_through_import_and_export_even_if_it_is_past(owner, agent, bring):
    assert bring({"note.md": file("until: 2020-02-03\nowner: ops\n")}) == Outcome.CREATED
    exported = exporting.export_agent(owner.actor, agent).files
    assert bring(exported) == Outcome.UNCHANGED
    other = agents.create(owner.actor, name="other")
    bring(exported, "other")
    copy = reading.get(owner.actor, other, "note")
    assert (copy.until, copy.origin.extra) == ("2020-02-03", "owner: ops")


def test_a_changed_last_day_is_imported_and_another_until_stays_a_key(owner, agent, bring):
    bring({"note.md": file("until: 2020-02-03\n")})
    assert bring({"note.md": file("until: the launch\n")}) == Outcome.UPDATED
    memory = reading.get(owner.actor, agent, "note")
    assert (memory.until, memory.origin.extra) == ("", "until: the launch")


@pytest.mark.parametrize(
    ("day", "mark"), [("2020-02-03", "expired after"), ("2999-01-01", "until")]
)
def test_an_exports_index_gives_the_last_day(owner, agent, bring, day, mark):
    bring({"note.md": file(f"until: {day}\n")})
    exported = exporting.export_agent(owner.actor, agent).files
    assert f"- [note ({mark} {day})](note.md) - A note\n" in exported["MEMORY.md"]
    other = agents.create(owner.actor, name="other")
    bring(exported, "other")
    assert exporting.export_agent(owner.actor, other).files["note.md"] == exported["note.md"]

"""An import is rehearsed on copies, and only then takes the lock."""

import multiprocessing
import os
import signal
import threading

import pytest
from django.db import connection, transaction

from onmyradar.agents import access, personal
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.briefs import linking
from onmyradar.memories import reading, writing
from onmyradar.memories.models import Memory
from onmyradar.memories.suspicion import phrases
from onmyradar.search import index
from onmyradar.search.language import terms
from onmyradar.search.models import Entry
from onmyradar.transfer.importer import batch
from onmyradar.transfer.importer.again import Choices
from onmyradar.transfer.importer.memory_importer import MemoryImporter
from onmyradar.transfer.models import Fingerprint
from onmyradar.transfer.source import Source, SourceFile

TREE = {
    ".agents/config/SYSTEM.md": "Be kind",
    ".agents/squads/web/lead.md": "Lead",
    ".agents/memory/web/lead/a.md": "A",
}


def source(name, files):
    return Source(name, f"/{name}", [SourceFile(path, body.encode()) for path, body in files.items()])


def job(owner, *sources, **options):
    return batch.Batch(owner.actor, batch.parts_of(owner.actor, list(sources)), **options)


def notes(count, body="Text"):
    return source("backend", {f"note-{number}.md": f"{body} {number}" for number in range(count)})


def in_a_thread(work):
    def run():
        work()
        connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


@pytest.mark.django_db(transaction=True)
def test_a_preview_takes_no_lock_and_says_what_the_import_then_does(owner, admin, agent, repo):
    linking.add(admin.actor, location=str(repo.path), agent="backend")
    list(job(owner, notes(2)).steps())
    files = {"note-0.md": "Changed", "note-1.md": "Text 1", "b.md": "[[a]] in src/a.py", "_agent/briefs/api.md": "API"}
    sources = [source("backend", files), source("fresh", {"a.md": "A"}), source("acme", TREE)]
    locked = threading.Event()
    previewed = threading.Event()

    @transaction.atomic
    def hold_the_lock():
        access.lock(owner.actor, agent, Right.EDIT_MEMORY)
        locked.set()
        previewed.wait(30)

    holder = in_a_thread(hold_the_lock)
    locked.wait()
    preview = job(owner, *sources, dry_run=True)
    list(preview.steps())
    assert holder.is_alive()
    previewed.set()
    holder.join()
    assert (Agent.objects.count(), Memory.history.count()) == (1, 2)
    real = job(owner, *sources)
    list(real.steps())
    assert [report.lines for report in preview.reports] == [report.lines for report in real.reports]
    assert real.reports[0].summary.startswith("4 files: 2 created, 1 updated, 1 unchanged")
    assert real.reports[2].company_id


@pytest.mark.django_db(transaction=True)
def test_what_is_written_while_an_import_shows_progress_counts(owner, agent):
    running = job(owner, notes(2))
    for _ in running.steps():
        draft = {"name": "note-0", "type": "project", "description": "Mine", "body": "Mine"}
        in_a_thread(lambda draft=draft: writing.create(owner.actor, agent, **draft)).join()
    assert dict(reading.of(agent).values_list("name", "body")) == {
        "note-0": "Mine",
        "note-0-2": "Text 0",
        "note-1": "Text 1",
    }
    assert [line.names for line in running.reports[0].lines] == [["note-0-2"], ["note-1"]]


def test_no_text_is_examined_under_the_lock(owner, agent, monkeypatch):
    outside = len(connection.atomic_blocks)
    rehearsed = []
    examined = []

    def watch(module, name):
        work = getattr(module, name)

        def watched(text):
            is_locked = len(connection.atomic_blocks) > outside and rehearsed
            examined.append((name, bool(is_locked)))
            return work(text)

        monkeypatch.setattr(module, name, watched)

    watch(phrases, "found_in")
    watch(terms, "counted")
    take_all = batch.Batch._take_all

    def note_the_end(self):
        yield from take_all(self)
        rehearsed.append(True)

    monkeypatch.setattr(batch.Batch, "_take_all", note_the_end)
    list(job(owner, notes(3)).steps())
    assert set(examined) == {("found_in", False), ("counted", False)}
    assert Entry.objects.filter(key__startswith="memory").count() == 3


def test_changed_files_are_written_together(owner, agent, django_assert_max_num_queries):
    list(job(owner, notes(50)).steps())
    draft = {"type": "project", "description": "New", "body": "[[other]]"}
    with django_assert_max_num_queries(30):
        writing.update_all(owner.actor, agent, [{"name": f"note-{number}", **draft} for number in range(50)])
    memory = reading.get(owner.actor, agent, "note-7")
    assert list(memory.revisions.values_list("revision", "body")) == [(2, "[[other]]"), (1, "Text 7")]
    assert [link.key for link in memory.links.all()] == ["other"]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("dies_in", "kept"), [("writing", 0), ("indexing", 60)])
def test_a_killed_import_is_all_or_nothing(owner, dies_in, kept):
    def run():
        flush = MemoryImporter._flush
        flushes = []

        def flush_or_die(self):
            flush(self)
            flushes.append(True)
            if dies_in == "writing" and len(flushes) == 3:  # The first after the rehearsal's two.
                die()

        MemoryImporter._flush = flush_or_die
        index.catch_up = die
        list(job(owner, notes(60)).steps())

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    connection.close()
    importer = multiprocessing.get_context("fork").Process(target=run)
    importer.start()
    importer.join()
    assert importer.exitcode == -signal.SIGKILL
    index.catch_up()
    assert Memory.objects.count() == Fingerprint.objects.count() == kept
    assert Entry.objects.filter(key__startswith="memory").count() == kept
    assert Agent.objects.exists() == bool(kept)


def test_personal_memory_takes_only_the_memories_of_an_export(owner):
    held_by = personal.holder(owner.actor)
    files = {"a.md": "A", "_agent/prompt.md": "Prompt", "_agent/briefs/api.md": "API"}
    running = job(owner, source("backend", files))
    running.parts[0].address = held_by.name
    list(running.steps())
    assert running.reports[0].summary.startswith("3 files: 1 created, 2 skipped")


def test_personal_memory_skips_a_rule_that_would_join_a_prompt(owner):
    files = {"a.md": "A", "always.mdc": "---\nalwaysApply: true\n---\nBe brief."}
    running = job(owner, source("backend", files), choices=Choices(takes_rules=True))
    running.parts[0].address = personal.holder(owner.actor).name
    list(running.steps())
    assert running.reports[0].summary.startswith("2 files: 1 created, 1 skipped")

"""A session's changes, as a person reads and reverses them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Q

from onmyradar.agents import documents
from onmyradar.agents.access import Access
from onmyradar.agents.models import VOUCHING, SessionChange
from onmyradar.core import diff, editing
from onmyradar.memories import suspicion

_BATCH = 100  # SQLite refuses a condition of a thousand parts.
_VERBS = {
    "create": "created",
    "update": "updated",
    "edit": "edited",
    "append": "appended to",
    "forget": "forgot",
    "verify": "verified",
    "choose_paths": "chose the paths of",
}


@dataclass
class Edit:
    """What one session did to one document, with no one else's revision in between."""

    subject: Any  # The document, as it is now.
    changes: list[SessionChange]
    notes: list[str] = field(
        default_factory=list
    )  # Filled by `read_histories`, as is `longest_body`.
    longest_body: str = ""  # Of the revisions before the last.

    @property
    def ids(self) -> list[int]:
        return [change.pk for change in self.changes]

    @property
    def at(self) -> datetime:
        return self.changes[-1].at

    @property
    def created(self) -> bool:
        return self.changes[0].action == "create"

    @property
    def forgot(self) -> bool:
        return self.changes[-1].action == "forget"

    @property
    def only_vouched(self) -> bool:
        """The session verified a brief or chose its paths, and left its text alone."""
        return all(change.action in VOUCHING for change in self.changes)

    @property
    def is_plain_creation(self) -> bool:
        """Its risk can be told without its text."""
        return (
            self.created
            and len(self.changes) == 1
            and self.kind.suspect_mark(self.subject) is not None
        )

    @property
    def verbs(self) -> str:
        actions = [
            change.action
            for change in self.changes
            if not self.created or change.action in ("create", "forget")
        ]
        return ", ".join(_VERBS[action] for action in dict.fromkeys(actions))

    @property
    def revision_before(self) -> int:
        return self.changes[0].revision_before

    @property
    def revision_after(self) -> int:
        return self.changes[-1].revision

    @cached_property
    def before(self) -> dict[str, str]:
        if not self.revision_before:
            return dict.fromkeys(self.subject.content_fields, "")
        return self.subject.at(self.revision_before).content

    @cached_property
    def after(self) -> dict[str, str]:
        return self.subject.at(self.revision_after).content

    @property
    def kind(self) -> documents.DocumentKind:
        return documents.kind_of(self.subject)

    @property
    def change(self) -> documents.Change:
        session_id = self.changes[0].session_id
        return documents.Change(
            session_id,
            self.created,
            self.forgot,
            self.revision_before,
            self.revision_after,
            self.only_vouched,
        )

    @cached_property
    def without_it(self) -> dict[str, str] | None:
        """The document's text of now without this edit's lines. None if someone has changed those lines since."""
        content = {}
        for name, now in self.subject.content.items():
            result = diff.taken_back(self.before[name], self.after[name], now)
            if result is None:
                return None
            content[name] = result
        return content

    @property
    def stands_out(self) -> bool:
        return self.kind.stands_out(self.subject)

    @cached_property
    def suspect(self) -> str:
        """A reviewer wants to know, also where the document carries no mark."""
        mark = self.kind.suspect_mark(self.subject)
        return suspicion.reason_in(self.after, self.before) if mark is None else mark

    @cached_property
    def loss(self) -> str:
        return editing.loss(self.longest_body, self.after["body"])

    def is_editable(self, rights: Access) -> bool:
        return self.kind.may_edit(rights, self.subject)


def runs_of(changes: Iterable[SessionChange]) -> list[list[SessionChange]]:
    """The changes of each edit; the edit that ended last comes first."""
    runs: list[list[SessionChange]] = []
    latest: dict[tuple[str, str, int], list[SessionChange]] = {}
    for change in sorted(changes, key=lambda change: change.pk):
        run = latest.get(key := (change.session_id, change.subject, change.subject_id))
        if run and run[-1].action != "forget" and run[-1].revision == change.revision_before:
            run.append(change)
        else:
            latest[key] = [change]
            runs.append(latest[key])
    return sorted(runs, key=lambda run: -run[-1].pk)


def from_runs(runs: Iterable[list[SessionChange]]) -> list[Edit]:
    runs = list(runs)
    found = {}
    for kind in documents.kinds():
        ids = [run[0].subject_id for run in runs if run[0].subject == kind.noun]
        found[kind.noun] = kind.model.objects.in_bulk(ids) if ids else {}
    return [
        Edit(subject, run)
        for run in runs
        if (subject := found[run[0].subject].get(run[0].subject_id))
    ]


def read_histories(shown: list[Edit]) -> None:
    """The texts and notes of edits, in two queries for each kind and batch."""
    for kind in {edit.kind for edit in shown}:
        of_kind = [edit for edit in shown if edit.kind is kind]
        for start in range(0, len(of_kind), _BATCH):
            _read_history(kind.model, of_kind[start : start + _BATCH])


def _read_history(model: Any, edits: list[Edit]) -> None:
    spans = _any_of(
        [(edit.subject.pk, edit.revision_before, edit.revision_after) for edit in edits]
    )
    rows = model.history.filter(spans).values_list(
        "id", "revision", "size", "history_change_reason"
    )
    sizes = {(pk, revision): size for pk, revision, size, _ in rows}
    notes = {(pk, revision): note for pk, revision, _, note in rows}
    wanted = []
    for edit in edits:
        keys = [
            (edit.subject.pk, revision)
            for revision in range(edit.revision_before, edit.revision_after + 1)
        ]
        edit.notes = list(dict.fromkeys(filter(None, map(notes.get, keys[1:]))))
        wanted.append(
            (keys[0], max(keys[:-1] or keys, key=lambda key: sizes.get(key, 0)), keys[-1])
        )
    chosen = _any_of([(pk, revision, revision) for keys in wanted for pk, revision in keys])
    found = model.history.filter(chosen).values("id", "revision", *model.content_fields)
    contents = {(row.pop("id"), row.pop("revision")): row for row in found}
    nothing = dict.fromkeys(model.content_fields, "")
    for edit, (before, longest, after) in zip(edits, wanted, strict=True):
        edit.before = contents.get(before, nothing)
        edit.longest_body = contents.get(longest, nothing)["body"]
        edit.after = contents.get(after, nothing)


def _any_of(spans: list[tuple[int, int, int]]) -> Q:
    """Each is a document's id, and the first and last of its revisions. Most have the same few numbers."""
    ids = defaultdict(list)
    for pk, first, last in spans:
        ids[first, last].append(pk)
    return Q(*(Q(id__in=pks, revision__range=span) for span, pks in ids.items()), _connector=Q.OR)

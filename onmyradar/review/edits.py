"""Group a session's changes into edits, which are what a person reads and reverses."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any

from django.db.models import Q

from onmyradar.agents import documents
from onmyradar.agents.access import Access
from onmyradar.agents.models import VOUCHING, SessionChange
from onmyradar.core import diff, editing
from onmyradar.core.refusals import Invalid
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
    """An edit is what one session did to one document, with no other revision in between."""

    subject: Any  # This is the document as it is now.
    changes: list[SessionChange]
    # `read_histories` fills in the notes of the edit's revisions, and the longest body that the
    # document had before the last of them.
    notes: list[str] = field(default_factory=list)
    longest_body: str = ""

    @property
    def ids(self) -> list[int]:
        """Return the ids of the edit's changes."""
        return [change.pk for change in self.changes]

    @property
    def at(self) -> datetime:
        """Return the time of the edit's last change."""
        return self.changes[-1].at

    @property
    def created(self) -> bool:
        """Say whether the edit began by creating the document."""
        return self.changes[0].action == "create"

    @property
    def forgot(self) -> bool:
        """Say whether the edit ended by deleting the document."""
        return self.changes[-1].action == "forget"

    @cached_property
    def replaced(self) -> list[Any]:
        """Return the documents that went to Recently deleted when the edit created this one."""
        if not self.created:
            return []
        return self.kind.replaced_by(self.subject)

    @property
    def only_vouched(self) -> bool:
        """Say whether the session only verified a brief or chose its paths, and left its text."""
        return all(change.action in VOUCHING for change in self.changes)

    @property
    def is_plain_creation(self) -> bool:
        """Say whether the edit only created a document of a kind that stores a suspect mark.

        The risk of such an edit can be judged without reading its text.
        """
        return (
            self.created
            and len(self.changes) == 1
            and self.kind.suspect_mark(self.subject) is not None
        )

    @property
    def verbs(self) -> str:
        """Return what the session did in words, such as "edited, appended to"."""
        actions = [change.action for change in self.changes]
        if self.created:
            actions = [action for action in actions if action in ("create", "forget")]
        return ", ".join(_VERBS[action] for action in dict.fromkeys(actions))

    @property
    def revision_before(self) -> int:
        return self.changes[0].revision_before

    @property
    def revision_after(self) -> int:
        return self.changes[-1].revision

    @cached_property
    def before(self) -> dict[str, str]:
        """Return the document's fields before the edit. They are blank if it had no revision."""
        if not self.revision_before:
            return dict.fromkeys(self.subject.content_fields, "")
        return self.subject.at(self.revision_before).content

    @cached_property
    def after(self) -> dict[str, str]:
        """Return the document's fields as the edit left them."""
        return self.subject.at(self.revision_after).content

    @property
    def kind(self) -> documents.DocumentKind:
        return documents.kind_of(self.subject)

    @property
    def change(self) -> documents.Change:
        """Return the summary of the edit that a `DocumentKind` needs to reverse it."""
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
        """Return the document's current fields with this edit's lines taken back.

        Return None if someone has changed those lines since, or if the result breaks a limit.
        """
        content = {}
        for name, now in self.subject.content.items():
            result = diff.taken_back(self.before[name], self.after[name], now)
            if result is None:
                return None
            content[name] = result
        try:
            return self.subject.cleaned(content)
        except Invalid:
            return None

    @property
    def stands_out(self) -> bool:
        """Say whether the document reaches every session, as a pinned memory or a brief does."""
        return self.kind.stands_out(self.subject)

    @cached_property
    def suspect(self) -> str:
        """Return why the edit's text is suspect, or "".

        If this kind of document stores no mark, the text is checked now.
        """
        mark = self.kind.suspect_mark(self.subject)
        if mark is None:
            return suspicion.reason_in(self.after, self.before)
        return mark

    @cached_property
    def loss(self) -> str:
        """Return a warning if the edit seems to have lost text by mistake, or ""."""
        return editing.loss(self.longest_body, self.after["body"])

    def is_editable(self, rights: Access) -> bool:
        return self.kind.may_edit(rights, self.subject)


def runs_of(changes: Iterable[SessionChange]) -> list[list[SessionChange]]:
    """Group the changes into one list for each edit. The edit that ended last comes first."""
    runs: list[list[SessionChange]] = []
    latest: dict[tuple[str, str, int], list[SessionChange]] = {}
    for change in sorted(changes, key=lambda change: change.pk):
        key = (change.session_id, change.subject, change.subject_id)
        run = latest.get(key)
        if run and run[-1].action != "forget" and run[-1].revision == change.revision_before:
            run.append(change)
        else:
            latest[key] = [change]
            runs.append(latest[key])
    return sorted(runs, key=lambda run: -run[-1].pk)


def from_runs(runs: Iterable[list[SessionChange]]) -> list[Edit]:
    """Fetch the document of each run of changes, and return the edits.

    A run whose document no longer exists is left out.
    """
    runs = list(runs)
    found = {}
    for kind in documents.kinds():
        ids = [run[0].subject_id for run in runs if run[0].subject == kind.noun]
        found[kind.noun] = kind.model.objects.in_bulk(ids) if ids else {}
    edits = []
    for run in runs:
        subject = found[run[0].subject].get(run[0].subject_id)
        if subject:
            edits.append(Edit(subject, run))
    return edits


def read_histories(shown: list[Edit]) -> None:
    """Fill in the edits' notes and texts, with two queries for each kind and batch."""
    for kind in {edit.kind for edit in shown}:
        of_kind = [edit for edit in shown if edit.kind is kind]
        for start in range(0, len(of_kind), _BATCH):
            _read_history(kind.model, of_kind[start : start + _BATCH])


def _read_history(model: Any, edits: list[Edit]) -> None:
    """Fill in `notes`, `before`, `after` and `longest_body` for edits of one model."""
    spans = _in_any_span(
        [(edit.subject.pk, edit.revision_before, edit.revision_after) for edit in edits]
    )
    rows = model.history.filter(spans).values_list(
        "id", "revision", "size", "history_change_reason"
    )
    sizes = {(pk, revision): size for pk, revision, size, _ in rows}
    notes = {(pk, revision): note for pk, revision, _, note in rows}
    wanted = []
    for edit in edits:
        revisions = range(edit.revision_before, edit.revision_after + 1)
        keys = [(edit.subject.pk, revision) for revision in revisions]
        edit.notes = list(dict.fromkeys(filter(None, map(notes.get, keys[1:]))))
        longest = max(keys[:-1] or keys, key=lambda key: sizes.get(key, 0))
        wanted.append((keys[0], longest, keys[-1]))
    chosen = _in_any_span(
        [(pk, revision, revision) for pk, revision in chain.from_iterable(wanted)]
    )
    found = model.history.filter(chosen).values("id", "revision", *model.content_fields)
    contents = {(row.pop("id"), row.pop("revision")): row for row in found}
    nothing = dict.fromkeys(model.content_fields, "")
    for edit, (before, longest, after) in zip(edits, wanted, strict=True):
        edit.before = contents.get(before, nothing)
        edit.longest_body = contents.get(longest, nothing)["body"]
        edit.after = contents.get(after, nothing)


def _in_any_span(spans: list[tuple[int, int, int]]) -> Q:
    """Return a condition that matches the history rows in any of the spans.

    A span is a document's id, its first revision and its last. Most spans have the same few
    revision numbers, so they are grouped by those to keep the condition short.
    """
    ids = defaultdict(list)
    for pk, first, last in spans:
        ids[first, last].append(pk)
    return Q(*(Q(id__in=pks, revision__range=span) for span, pks in ids.items()), _connector=Q.OR)

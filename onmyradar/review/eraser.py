"""Find a string in documents, their revisions and their side tables, and overwrite it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django.db.models import F, Q, QuerySet

from onmyradar.agents import documents
from onmyradar.agents.documents import DocumentKind
from onmyradar.agents.models import Agent
from onmyradar.core import kinds, limits, redacted, text
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import Revisioned
from onmyradar.radars.models import Blip
from onmyradar.review.renames import Renames
from onmyradar.search import index
from onmyradar.squads.models import Company

_NOTE = "history_change_reason"


@dataclass(frozen=True)
class Place:
    """A place is a document that holds the string, or once did."""

    document: Revisioned
    revisions: int  # This many of its revisions hold the string.
    is_in_name: bool

    @property
    def key(self) -> str:
        return index.key_of(self.document)


class Eraser:
    """An eraser finds one string and replaces it with the mark that redaction leaves."""

    def __init__(self, string: str) -> None:
        self.string = text.clean_body(string).strip()
        if len(self.string) < limits.REDACT_MIN_CHARS:
            raise Invalid(
                f"Give at least {limits.REDACT_MIN_CHARS} characters to erase.", field="string"
            )
        self.mark = redacted.mark_for(len(self.string))
        if self.string in self.mark:
            raise Invalid("That is the text which redaction leaves behind.", field="string")
        pattern = re.escape(self.string)
        # A name holds the string as whole words of a slug. The slug is not used if so much of the
        # string is punctuation that the slug says something else.
        slug = text.slugify(self.string)
        if len(slug) >= 0.8 * min(len(self.string), limits.NAME_CHARS):
            self.slug = slug
        else:
            self.slug = ""
        if self.slug:
            pattern += f"|(?<![a-z0-9]){slug}(?![a-z0-9])"
        self.in_name = re.compile(pattern)

    def places(self, holder: Agent | Company) -> Iterator[Place]:
        """Yield the holder's documents with the string in their name, history or side rows."""
        for kind in documents.kinds():
            held = kind.held_by(holder)
            revisions = self._holding(_revisions(held), [*_text_fields(kind), _NOTE])
            counts = Counter(row.id for row in revisions)
            renamed = set()
            if kind.has_name:
                names = held.values_list("pk", "name")
                renamed = {pk for pk, name in names if self._is_in_name(name)}
            found_ids = {*counts, *renamed, *self._found_beside(kind, held)}
            for document in held.filter(pk__in=found_ids).order_by("pk"):
                yield Place(document, counts[document.pk], document.pk in renamed)

    def erase_all(self, found: Sequence[Any]) -> None:
        """Erase the string from the documents' names and texts, in every revision.

        Renaming comes first, so that links get the new names before the string is erased from them.
        """
        renames = Renames()
        for document in found:
            self._rename(document, renames)
        if renames:
            _follow_renames(found[0].agent, renames)
        for document in found:
            self._erase_text(document)

    def erase(self, document: Any) -> None:
        self.erase_all([document])

    def _found_beside(self, kind: DocumentKind, held: QuerySet[Any]) -> Iterator[int]:
        """Yield the ids of the documents whose rows in side tables hold the string."""
        for beside in kinds.beside(kind):
            rows = _side_rows(beside, held).annotate(document_id=F(beside.link))
            yield from (row.document_id for row in self._holding(rows, beside.texts))
            yield from (
                row.document_id for row in self._rows_with_it_in_name(rows, beside.other_name)
            )

    def _rename(self, document: Any, renames: Renames) -> None:
        """Take the string out of the document's name, and delete its other names that hold it.

        If links can lead to the document, the old names are added to `renames`.
        """
        kind = documents.kind_of(document)
        if not kind.has_name:
            return
        live_row = kind.model.objects.filter(pk=document.pk)
        name = document.name
        if self._is_in_name(name):
            name = self._new_name(document)
        live_row.update(name=name)
        old_names = {document.name}
        for beside in kinds.beside(kind):
            for row in self._rows_with_it_in_name(_side_rows(beside, live_row), beside.other_name):
                old_names.add(getattr(row, beside.other_name))
                row.delete()
        if kind.is_link_target:
            for old in old_names - {name}:
                renames.add(old, name, is_live=not kind.is_deleted(document))

    def _erase_text(self, document: Any) -> None:
        """Overwrite the string in the document, its revisions and its side rows."""
        kind = documents.kind_of(document)
        live_row = kind.model.objects.filter(pk=document.pk)
        self._rewrite(_revisions(live_row), [*_text_fields(kind), _NOTE])
        self._rewrite(live_row, _text_fields(kind))
        for beside in kinds.beside(kind):
            self._rewrite(_side_rows(beside, live_row), beside.texts)
            if beside.after_redaction:
                for row in _side_rows(beside, live_row):
                    beside.after_redaction(row, self._is_in_name)
        kind.rederive(live_row.get())

    def _is_in_name(self, name: str) -> bool:
        """Say whether the name holds the string, as it is or as a slug."""
        return bool(self.in_name.search(name) or self.in_name.search(text.slugify(name)))

    def _rows_with_it_in_name(self, rows: QuerySet[Any], field: str) -> list[Any]:
        """Return the rows whose name, in `field`, holds the string. A blank `field` finds none."""
        if not field:
            return []
        return [row for row in rows if self._is_in_name(getattr(row, field))]

    def _new_name(self, document: Any) -> str:
        """Return an unused name for the document, with the mark in place of the string."""
        wish = text.slugify(self.in_name.sub(f"-{self.mark}-", document.name))
        taken = set(
            type(document).objects.filter(agent=document.agent_id).values_list("name", flat=True)
        )
        return next(name for name in chain([wish], text.numbered(wish)) if name not in taken)

    def _holding(self, rows: QuerySet[Any], fields: Collection[str]) -> Iterator[Any]:
        """Yield the rows that hold the exact string in one of the fields."""
        # SQLite's match ignores case and limits its pattern, so it only narrows the rows.
        may_hold = Q(pk__in=[])
        for field in fields:
            may_hold |= Q(**{f"{field}__contains": self.string[:200]})
        for row in rows.filter(may_hold).iterator():
            if any(self.string in getattr(row, field) for field in fields):
                yield row

    def _rewrite(self, rows: QuerySet[Any], fields: Collection[str]) -> None:
        """Replace the string with the mark in these fields of the rows."""
        for row in list(self._holding(rows, fields)):
            _overwrite(row, fields, lambda value: value.replace(self.string, self.mark))


def _follow_renames(agent: Agent, renames: Renames) -> None:
    """Put the new names in place of the old ones, wherever the agent's documents refer to them.

    That covers the links in every revision, and the notes in which the product wrote a name.
    """
    with_links = Q(body__contains="[[") | Q(body__contains="](")
    for kind in documents.kinds():
        held = kind.held_by(agent)
        for revision in _revisions(held).filter(with_links | ~Q(**{_NOTE: ""})).iterator():
            _overwrite(revision, ["body"], renames.in_links)
            _overwrite(revision, [_NOTE], renames.in_note)
        for document in list(held.filter(with_links)):
            if _overwrite(document, ["body"], renames.in_links):
                kind.rederive(held.get(pk=document.pk))
        for beside in kinds.beside(kind):
            for row in _side_rows(beside, held).only(*beside.texts):
                _overwrite(row, beside.texts, renames.in_note)
    for blip in Blip.objects.filter(source_memory__agent=agent):
        _overwrite(blip, ["source"], renames.in_note)


def _overwrite(row: Any, fields: Collection[str], change: Callable[[str], str]) -> bool:
    """Apply `change` to the row's fields in the database, without making a revision.

    Return whether anything changed.
    """
    values: dict[str, Any] = {}
    for field in fields:
        old = getattr(row, field)
        new = change(old)
        if new != old:
            values[field] = new
    if "body" in values:
        values["size"] = text.byte_size(values["body"])
    return bool(values) and bool(type(row)._base_manager.filter(pk=row.pk).update(**values))


def _text_fields(kind: DocumentKind) -> list[str]:
    """Return the names of the kind's content fields that hold free text."""
    model = kind.model
    return [field for field in model.content_fields if not model._meta.get_field(field).choices]


def _revisions(held: QuerySet[Any]) -> QuerySet[Any]:
    """Return every history row of these documents."""
    return held.model.history.filter(id__in=held.values("pk"))


def _side_rows(beside: kinds.Beside, held: QuerySet[Any]) -> QuerySet[Any]:
    """Return the side table's rows that belong to these documents."""
    return beside.table._base_manager.filter(**{f"{beside.link}__in": held.values("pk")})

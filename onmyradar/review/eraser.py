"""Finds a string in a document, its revisions and what is kept beside them, and overwrites it."""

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
    document: Revisioned
    revisions: int  # How many hold the string.
    is_in_name: bool

    @property
    def key(self) -> str:
        return index.key_of(self.document)


class Eraser:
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
        # A name holds it as whole words of a slug, unless so much is punctuation that the slug says something else.
        slug = text.slugify(self.string)
        self.slug = slug if len(slug) >= 0.8 * min(len(self.string), limits.NAME_CHARS) else ""
        if self.slug:
            pattern += f"|(?<![a-z0-9]){slug}(?![a-z0-9])"
        self.in_name = re.compile(pattern)

    def places(self, holder: Agent | Company) -> Iterator[Place]:
        for kind in documents.kinds():
            held = kind.held_by(holder)
            counts = Counter(
                row.id for row in self._holding(_revisions(held), [*_texts(kind), _NOTE])
            )
            names = held.values_list("pk", "name") if kind.has_name else []
            renamed = {pk for pk, name in names if self._is_in_name(name)}
            for document in held.filter(
                pk__in={*counts, *renamed, *self._found_beside(kind, held)}
            ).order_by("pk"):
                yield Place(document, counts[document.pk], document.pk in renamed)

    def erase_all(self, found: Sequence[Any]) -> None:
        """Renames first, so that links follow before the string is erased from them."""
        renames = Renames()
        for document in found:
            self._rename(document, renames)
        if renames:
            _follow(found[0].agent, renames)
        for document in found:
            self._erase_text(document)

    def erase(self, document: Any) -> None:
        self.erase_all([document])

    def _found_beside(self, kind: DocumentKind, held: QuerySet[Any]) -> Iterator[int]:
        for beside in kinds.beside(kind):
            rows = _rows(beside, held).annotate(document_id=F(beside.link))
            yield from (row.document_id for row in self._holding(rows, beside.texts))
            yield from (row.document_id for row in self._named_so(rows, beside.other_name))

    def _rename(self, document: Any, renames: Renames) -> None:
        kind = documents.kind_of(document)
        if not kind.has_name:
            return
        live_row = kind.model.objects.filter(pk=document.pk)
        name = self._new_name(document) if self._is_in_name(document.name) else document.name
        live_row.update(name=name)
        old_names = {document.name}
        for beside in kinds.beside(kind):
            for row in self._named_so(_rows(beside, live_row), beside.other_name):
                old_names.add(getattr(row, beside.other_name))
                row.delete()
        if kind.is_link_target:
            for old in old_names - {name}:
                renames.add(old, name, is_live=not kind.is_deleted(document))

    def _erase_text(self, document: Any) -> None:
        kind = documents.kind_of(document)
        live_row = kind.model.objects.filter(pk=document.pk)
        self._rewrite(_revisions(live_row), [*_texts(kind), _NOTE])
        self._rewrite(live_row, _texts(kind))
        for beside in kinds.beside(kind):
            self._rewrite(_rows(beside, live_row), beside.texts)
            if beside.after_redaction:
                for row in _rows(beside, live_row):
                    beside.after_redaction(row, self._is_in_name)
        kind.rederive(live_row.get())

    def _is_in_name(self, name: str) -> bool:
        return bool(self.in_name.search(name) or self.in_name.search(text.slugify(name)))

    def _named_so(self, rows: QuerySet[Any], field: str) -> list[Any]:
        return [row for row in rows if self._is_in_name(getattr(row, field))] if field else []

    def _new_name(self, document: Any) -> str:
        wish = text.slugify(self.in_name.sub(f"-{self.mark}-", document.name))
        taken = set(
            type(document).objects.filter(agent=document.agent_id).values_list("name", flat=True)
        )
        return next(name for name in chain([wish], text.numbered(wish)) if name not in taken)

    def _holding(self, rows: QuerySet[Any], fields: Collection[str]) -> Iterator[Any]:
        # SQLite's match ignores case and limits its pattern, so it only narrows the rows.
        may_hold = Q(pk__in=[])
        for field in fields:
            may_hold |= Q(**{f"{field}__contains": self.string[:200]})
        for row in rows.filter(may_hold).iterator():
            if any(self.string in getattr(row, field) for field in fields):
                yield row

    def _rewrite(self, rows: QuerySet[Any], fields: Collection[str]) -> None:
        for row in list(self._holding(rows, fields)):
            _overwrite(row, fields, lambda value: value.replace(self.string, self.mark))


def _follow(agent: Agent, renames: Renames) -> None:
    """In every revision of the agent's documents, and wherever the product itself wrote a name down."""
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
            for row in _rows(beside, held).only(*beside.texts):
                _overwrite(row, beside.texts, renames.in_note)
    for blip in Blip.objects.filter(source_memory__agent=agent):
        _overwrite(blip, ["source"], renames.in_note)


def _overwrite(row: Any, fields: Collection[str], change: Callable[[str], str]) -> bool:
    """In place, without a new revision. False if there was nothing to change."""
    values: dict[str, Any] = {
        f: new for f in fields if (new := change(getattr(row, f))) != getattr(row, f)
    }
    if "body" in values:
        values["size"] = text.byte_size(values["body"])
    return bool(values) and bool(type(row)._base_manager.filter(pk=row.pk).update(**values))


def _texts(kind: DocumentKind) -> list[str]:
    return [
        field
        for field in kind.model.content_fields
        if not kind.model._meta.get_field(field).choices
    ]


def _revisions(held: QuerySet[Any]) -> QuerySet[Any]:
    return held.model.history.filter(id__in=held.values("pk"))


def _rows(beside: kinds.Beside, held: QuerySet[Any]) -> QuerySet[Any]:
    return beside.table._base_manager.filter(**{f"{beside.link}__in": held.values("pk")})

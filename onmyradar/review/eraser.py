"""Finds a string in a document, its revisions and what is kept beside them, and overwrites it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import or_
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from onmyradar.agents.models import Agent, Prompt
from onmyradar.briefs.models import Brief, FormerBriefName
from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import REDACTION_MARK, Revisioned
from onmyradar.memories import writing
from onmyradar.memories.models import Alias, Memory
from onmyradar.radars.models import Blip
from onmyradar.review.renames import Renames
from onmyradar.search import index
from onmyradar.squads.models import Company, Layer
from onmyradar.transfer.models import Origin, TreeAgent

_NOTE = "history_change_reason"
_ORIGIN_FIELDS = ("path", "title", "extra")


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
            raise Invalid(f"Give at least {limits.REDACT_MIN_CHARS} characters to erase.", field="string")
        # Never longer than the string, so that every text stays within its limit.
        self.mark = REDACTION_MARK if len(self.string) >= len(REDACTION_MARK) else "X" * len(self.string)
        if self.string in self.mark:
            raise Invalid("That is the text which redaction leaves behind.", field="string")
        # A name holds it as whole words of a slug, unless so much is punctuation that the slug says something else.
        slug = text.slugify(self.string)
        as_words = (
            f"|(?<![a-z0-9]){slug}(?![a-z0-9])" if len(slug) >= 0.8 * min(len(self.string), limits.NAME_CHARS) else ""
        )
        self.in_name = re.compile(re.escape(self.string) + as_words)

    def places(self, holder: Agent | Company) -> Iterator[Place]:
        for documents in _documents_of(holder):
            fields = (*documents.model.content_fields, _NOTE)
            revisions = documents.model.history.filter(id__in=documents.values("pk"))
            counts = Counter(row.id for row in self._holding(revisions, fields))
            others = list(self._beside_revisions(documents))
            for document in documents.filter(pk__in={*counts, *others}).order_by("pk"):
                yield Place(document, counts[document.pk], self._is_in_name(getattr(document, "name", "")))

    def erase_all(self, documents: Sequence[Any]) -> None:
        """Renames first, so that links follow before the string is erased from them."""
        renames = Renames()
        for document in documents:
            self._rename(document, renames)
        if renames:
            agent = next(document.agent for document in documents if isinstance(document, Memory))
            _follow(agent, renames)
        for document in documents:
            self._erase_text(document)

    def erase(self, document: Any) -> None:
        self.erase_all([document])

    def _rename(self, document: Any, renames: Renames) -> None:
        if not isinstance(document, Memory | Brief):
            return
        name = self._new_name(document) if self._is_in_name(document.name) else document.name
        type(document).objects.filter(pk=document.pk).update(name=name)
        if isinstance(document, Brief):
            formers = FormerBriefName.objects.filter(brief=document)
            formers.filter(pk__in=[former.pk for former in formers if self._is_in_name(former.name)]).delete()
            return
        aliases = [alias for alias in document.aliases.all() if self._is_in_name(alias.key)]
        Alias.objects.filter(pk__in=[alias.pk for alias in aliases]).delete()
        for old in {document.name, *(alias.key for alias in aliases)} - {name}:
            renames.add(old, name, is_live=not document.deleted_at)

    def _erase_text(self, document: Any) -> None:
        row = type(document).objects.filter(pk=document.pk)
        self._rewrite(document.history.all(), (*document.content_fields, _NOTE))
        self._rewrite(row, document.content_fields)
        if isinstance(document, Memory):
            self._rewrite(row, ["deleted_reason"])
            self._rewrite(Origin.objects.filter(memory=document), _ORIGIN_FIELDS)
            for origin in Origin.objects.filter(memory=document):
                origin.path = f"{row.get().name}.md" if self._is_in_name(origin.path) else origin.path
                origin.title = "" if self._is_in_name(origin.title) else origin.title
                origin.is_redacted = True
                origin.save()
        elif isinstance(document, Prompt):
            self._rewrite(TreeAgent.objects.filter(agent=document.agent_id), ["extra"])
        _rederive(row.get())

    def _beside_revisions(self, documents: QuerySet[Any]) -> Iterator[int]:
        if documents.model in (Memory, Brief):
            yield from (pk for pk, name in documents.values_list("pk", "name") if self._is_in_name(name))
        if documents.model is Brief:
            formers = FormerBriefName.objects.filter(brief__in=documents).values_list("brief", "name")
            yield from (pk for pk, name in formers if self._is_in_name(name))
        if documents.model is Memory:
            aliases = Alias.objects.filter(memory__in=documents).values_list("memory", "key")
            yield from (pk for pk, key in aliases if self._is_in_name(key))
            yield from (memory.pk for memory in self._holding(documents, ["deleted_reason"]))
            origins = Origin.objects.filter(memory__in=documents)
            yield from (origin.memory_id for origin in self._holding(origins, _ORIGIN_FIELDS))
        if documents.model is Prompt:
            trees = TreeAgent.objects.filter(agent__prompt__in=documents)
            yield from (tree.agent.prompt.pk for tree in self._holding(trees, ["extra"]))

    def _is_in_name(self, name: str) -> bool:
        return bool(self.in_name.search(name) or self.in_name.search(text.slugify(name)))

    def _new_name(self, document: Memory | Brief) -> str:
        wish = text.slugify(self.in_name.sub(f"-{self.mark}-", document.name))
        taken = set(type(document).objects.filter(agent=document.agent_id).values_list("name", flat=True))
        options = chain([wish], text.numbered(wish))
        return next(name for name in options if name not in taken)

    def _holding(self, rows: QuerySet[Any], fields: Collection[str]) -> Iterator[Any]:
        # SQLite's match ignores case and limits its pattern, so it only narrows the rows.
        start = self.string[:200]
        for row in rows.filter(
            reduce(or_, (Q(**{f"{field}__contains": start}) for field in _texts(fields)))
        ).iterator():
            if any(self.string in getattr(row, field) for field in _texts(fields)):
                yield row

    def _rewrite(self, rows: QuerySet[Any], fields: Collection[str]) -> None:
        for row in list(self._holding(rows, fields)):
            _overwrite(row, _texts(fields), lambda value: value.replace(self.string, self.mark))


def _follow(agent: Agent, renames: Renames) -> None:
    """In every revision of the agent's documents, and wherever the product itself wrote a name down."""
    with_links = Q(body__contains="[[") | Q(body__contains="](")
    for documents in _documents_of(agent):
        revisions = documents.model.history.filter(id__in=documents.values("pk"))
        for revision in revisions.filter(with_links | ~Q(**{_NOTE: ""})).iterator():
            _overwrite(revision, ["body"], renames.in_links)
            _overwrite(revision, [_NOTE], renames.in_note)
        for document in list(documents.filter(with_links)):
            if _overwrite(document, ["body"], renames.in_links):
                _rederive(documents.get(pk=document.pk))
    for memory in Memory.objects.filter(agent=agent).exclude(deleted_reason=""):
        _overwrite(memory, ["deleted_reason"], renames.in_note)
    for blip in Blip.objects.filter(source_memory__agent=agent):
        _overwrite(blip, ["source"], renames.in_note)


def _overwrite(row: Any, fields: Collection[str], change: Callable[[str], str]) -> bool:
    """In place, without a new revision. False if there was nothing to change."""
    values: dict[str, Any] = {f: new for f in fields if (new := change(getattr(row, f))) != getattr(row, f)}
    if "body" in values:
        values["size"] = text.byte_size(values["body"])
    if isinstance(row, Revisioned) and values.keys() & set(row.content_fields):
        values["redacted_at"] = timezone.now()
    return bool(values) and bool(type(row)._base_manager.filter(pk=row.pk).update(**values))


def _rederive(document: Revisioned) -> None:
    if isinstance(document, Memory):
        writing.rederive(document)
    elif not isinstance(document, Prompt):
        index.replace(document)


def _texts(fields: Collection[str]) -> list[str]:
    return [field for field in fields if field != "type"]


def _documents_of(holder: Agent | Company) -> list[QuerySet[Any]]:
    if isinstance(holder, Company):
        return [Layer.objects.filter(Q(company=holder) | Q(squad__company=holder))]
    models: list[Any] = [Memory, Brief, Prompt, Layer]
    return [model.objects.filter(agent=holder) for model in models]

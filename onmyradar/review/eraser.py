"""Finds a string in a document, its revisions and what is kept beside them, and overwrites it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import or_
from typing import Any

from django.db.models import Q, QuerySet

from onmyradar.agents.models import Agent, Prompt
from onmyradar.briefs.models import Brief, FormerBriefName
from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import Revisioned
from onmyradar.memories import writing
from onmyradar.memories.models import Alias, Memory
from onmyradar.search import index
from onmyradar.squads.models import Company, Layer
from onmyradar.transfer.models import Origin, TreeAgent

_MARK = "REDACTED"  # Plain in Markdown and in YAML.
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
        self.mark = _MARK if len(self.string) >= len(_MARK) else "X" * len(self.string)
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
            ids = [row.id for row in self._holding(revisions, fields)]
            others = list(self._beside_revisions(documents))
            for document in documents.filter(pk__in={*ids, *others}).order_by("pk"):
                yield Place(document, ids.count(document.pk), self._is_in_name(getattr(document, "name", "")))

    def erase(self, document: Any) -> None:
        row = type(document).objects.filter(pk=document.pk)
        self._rewrite(document.history.all(), (*document.content_fields, _NOTE))
        self._rewrite(row, document.content_fields)
        if isinstance(document, Memory | Brief) and self._is_in_name(document.name):
            row.update(name=self._new_name(document))
        if isinstance(document, Brief):
            formers = FormerBriefName.objects.filter(brief=document)
            formers.filter(pk__in=[former.pk for former in formers if self._is_in_name(former.name)]).delete()
        if isinstance(document, Memory):
            self._rewrite(row, ["deleted_reason"])
            self._rewrite(Origin.objects.filter(memory=document), _ORIGIN_FIELDS)
            for origin in Origin.objects.filter(memory=document):
                origin.path = f"{row.get().name}.md" if self._is_in_name(origin.path) else origin.path
                origin.title = "" if self._is_in_name(origin.title) else origin.title
                origin.is_redacted = True
                origin.save()
            aliases = Alias.objects.filter(memory=document)
            aliases.filter(pk__in=[alias.pk for alias in aliases if self._is_in_name(alias.key)]).delete()
            writing.rederive(row.get())
        elif isinstance(document, Prompt):
            self._rewrite(TreeAgent.objects.filter(agent=document.agent_id), ["extra"])
        else:
            index.replace(row.get())

    def _beside_revisions(self, documents: QuerySet[Any]) -> Iterator[int]:
        if documents.model in (Memory, Brief):
            yield from (pk for pk, name in documents.values_list("pk", "name") if self._is_in_name(name))
        if documents.model is Memory:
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
            erased: dict[str, Any] = {f: getattr(row, f).replace(self.string, self.mark) for f in _texts(fields)}
            if "body" in erased:
                erased["size"] = text.byte_size(erased["body"])
            rows.filter(pk=row.pk).update(**erased)


def _texts(fields: Collection[str]) -> list[str]:
    return [field for field in fields if field != "type"]


def _documents_of(holder: Agent | Company) -> list[QuerySet[Any]]:
    if isinstance(holder, Company):
        return [Layer.objects.filter(Q(company=holder) | Q(squad__company=holder))]
    models: list[Any] = [Memory, Brief, Prompt, Layer]
    return [model.objects.filter(agent=holder) for model in models]

"""Erases a string from every revision. The one change that cannot be taken back."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from django.core.cache import cache
from django.db import DatabaseError, connection, transaction
from django.db.models import Max, Q, QuerySet

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, Prompt
from onmyradar.briefs.models import Brief, FormerBriefName
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid
from onmyradar.core.revisions import Revisioned
from onmyradar.memories import writing
from onmyradar.memories.models import Alias, Memory
from onmyradar.radars.models import Blip
from onmyradar.review.models import Redaction
from onmyradar.search import engines, index
from onmyradar.squads import services as companies
from onmyradar.squads.models import Company, Layer
from onmyradar.transfer import uploads
from onmyradar.transfer.models import Origin, TreeAgent

logger = logging.getLogger(__name__)

_MARK = "REDACTED"  # Plain in Markdown and in YAML.
_NOTE = "history_change_reason"
_ORIGIN_FIELDS = ("path", "title", "extra")
_SEEN = "redactions-seen"


@dataclass(frozen=True)
class Place:
    document: Revisioned
    revisions: int  # How many hold the string.

    @property
    def key(self) -> str:
        return index.key_of(self.document)


@dataclass(frozen=True)
class Result:
    places: list[Place]
    blips: list[Blip]
    is_wiped: bool


def places(actor: Actor, holder: Agent | Company, *, string: str) -> list[Place]:
    """Every document of an agent, or layer of a company, that holds the string or ever did."""
    require_owner(actor, holder)
    return list(_Eraser(string).places(holder))


def _blips_from(found: Collection[Place]) -> list[Blip]:
    """Copies on radars, which belong to their authors."""
    memories = [place.document.pk for place in found if isinstance(place.document, Memory)]
    return list(Blip.objects.filter(source_memory__in=memories).select_related("radar", "author").order_by("pk"))


def redact(actor: Actor, holder: Agent | Company, *, string: str, keys: Collection[str]) -> Result:
    """From those of its `places` that `keys` name."""
    eraser = _Eraser(string)
    with transaction.atomic():
        require_owner(actor, holder, lock=True)
        found = [place for place in eraser.places(holder) if place.key in keys]
        if not found:
            raise Invalid("Nothing that is ticked holds that text, so nothing was erased.")
        for place in found:
            eraser.erase(place.document)
        uploads.discard(actor)
        engines.drop_removed_terms()
        Redaction.objects.create(user_id=actor.user_id)
    cache.clear()
    for place in found:
        place.document.refresh_from_db()
    return Result(found, _blips_from(found), _wipe_free_space())


def drop_outdated_cache() -> None:
    """For the workers that did not do the redaction themselves."""
    latest = Redaction.objects.aggregate(latest=Max("pk", default=0))["latest"]
    if latest != cache.get(_SEEN, 0):
        cache.clear()
        cache.set(_SEEN, latest, None)


def require_owner(actor: Actor, holder: Agent | Company, *, lock: bool = False) -> None:
    actor.require_person("redact")
    if isinstance(holder, Agent):
        (access.lock if lock else access.require)(actor, holder, Right.OWN)
    elif (companies.lock if lock else companies.get)(actor, holder.pk).owner_id != actor.user_id:
        raise Forbidden(f"Only the owner of {holder} can do that.")


class _Eraser:
    def __init__(self, string: str) -> None:
        self.string = text.clean_body(string).strip()
        if len(self.string) < limits.REDACT_MIN_CHARS:
            raise Invalid(f"Give at least {limits.REDACT_MIN_CHARS} characters to erase.", field="string")
        # Never longer than the string, so that every text stays within its limit.
        self.mark = _MARK if len(self.string) >= len(_MARK) else "X" * len(self.string)
        if self.string in self.mark:
            raise Invalid("That is the text which redaction leaves behind.", field="string")
        # Names and link keys hold it in another form.
        self.slug = slug if len(slug := text.slugify(self.string)) >= limits.REDACT_MIN_CHARS else None

    def places(self, holder: Agent | Company) -> Iterator[Place]:
        for documents in _documents_of(holder):
            fields = (*documents.model.content_fields, _NOTE)
            revisions = documents.model.history.filter(id__in=documents.values("pk"))
            ids = [row.id for row in self._holding(revisions, fields)]
            others = list(self._beside_revisions(documents))
            for document in documents.filter(pk__in={*ids, *others}).order_by("pk"):
                yield Place(document, ids.count(document.pk))

    def erase(self, document: Any) -> None:
        row = type(document).objects.filter(pk=document.pk)
        self._rewrite(document.history.all(), (*document.content_fields, _NOTE))
        self._rewrite(row, document.content_fields)
        if isinstance(document, Memory | Brief) and self._is_in_name(document.name):
            row.update(name=f"redacted-{document.pk}")
        if isinstance(document, Brief):
            formers = FormerBriefName.objects.filter(brief=document)
            formers.filter(pk__in=[former.pk for former in formers if self._is_in_name(former.name)]).delete()
        if isinstance(document, Memory):
            self._rewrite(row, ["deleted_reason"])
            self._rewrite(Origin.objects.filter(memory=document), _ORIGIN_FIELDS)
            Origin.objects.filter(memory=document).update(is_redacted=True)
            aliases = Alias.objects.filter(memory=document)
            aliases.filter(pk__in=[alias.pk for alias in aliases if self._is_in_name(alias.key)]).delete()
            writing.rederive(row.get())
        elif isinstance(document, Prompt):
            self._rewrite(TreeAgent.objects.filter(agent=document.agent_id), ["extra"])
        else:
            index.replace(row.get())

    def _beside_revisions(self, documents: QuerySet[Any]) -> Iterator[int]:
        if documents.model in (Memory, Brief):
            yield from (pk for pk, name in documents.values_list("pk", "name") if self.string in name)
        if documents.model is Memory:
            yield from (memory.pk for memory in self._holding(documents, ["deleted_reason"]))
            origins = Origin.objects.filter(memory__in=documents)
            yield from (origin.memory_id for origin in self._holding(origins, _ORIGIN_FIELDS))
        if documents.model is Prompt:
            trees = TreeAgent.objects.filter(agent__prompt__in=documents)
            yield from (tree.agent.prompt.pk for tree in self._holding(trees, ["extra"]))

    def _is_in_name(self, name: str) -> bool:
        return self.string.lower() in name or (self.slug is not None and self.slug in name)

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


def _wipe_free_space() -> bool:
    """Both databases keep old rows for a while. False if this one was too busy to drop them."""
    if connection.in_atomic_block:
        return False
    try:
        with connection.cursor() as cursor:
            if connection.vendor != "sqlite":
                cursor.execute("VACUUM (ANALYZE)")  # The planner's statistics hold samples of each column.
                return True
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return not cursor.fetchone()[0]
    except DatabaseError:
        logger.exception("Free space could not be wiped after a redaction")
        return False

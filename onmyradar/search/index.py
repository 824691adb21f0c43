"""Keeps the index in step with the documents. Call inside the transaction that changes them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from onmyradar.core import kinds
from onmyradar.core.revisions import Revisioned
from onmyradar.search import lexicon
from onmyradar.search.language import terms
from onmyradar.search.models import Embedding, Entry

_FIELD_WEIGHTS = (3, 2, 1)  # Name, description, body.
_TERM_BYTES = 1_000_000  # Only a long text without spaces comes near it.
_BATCH = 50

_is_postponed = ContextVar("is_postponed", default=False)


def searched_kinds() -> list[kinds.Kind]:
    return [kind for kind in kinds.every() if kind.is_searched]


def key_of(document: Revisioned) -> str:
    return f"{document.noun}{document.pk}"


def ids_in(keys: Iterable[str], noun: str) -> list[int]:
    start = len(noun)
    return [int(key[start:]) for key in keys if key[:start] == noun and key[start].isdigit()]


def memories_scope(agent_id: int) -> str:
    return f"memories{agent_id}"


def scope_of(document: Any) -> str:
    return kinds.of(document).search_scope(document)


def texts_of(document: Revisioned) -> tuple[str, str, str]:
    return str(document), kinds.of(document).search_description(document), document.body


def weights_of(document: Revisioned) -> Counter[str]:
    weights = Counter[str]()
    for text, weight in zip(texts_of(document), _FIELD_WEIGHTS, strict=True):
        for term, times in terms.counted(text).items():
            weights[term] += times * weight
    return weights


def entry_for(document: Revisioned) -> Entry:
    weights = weights_of(document)
    listed = "".join([f" {term}_{weight}" for term, weight in weights.items()])
    if len(encoded := listed.encode()) > _TERM_BYTES:
        listed = encoded[:_TERM_BYTES].rpartition(b" ")[0].decode()
    return Entry(
        key=key_of(document),
        scope=scope_of(document),
        name=terms.name_key(str(document)),
        length=weights.total(),
        terms=listed,
    )


@contextmanager
def postponed() -> Iterator[None]:
    """What is written inside it has no entry until `catch_up`."""
    token = _is_postponed.set(True)
    try:
        yield
    finally:
        _is_postponed.reset(token)


def add(documents: Sequence[Revisioned]) -> None:
    if not _is_postponed.get():
        _store(list(map(entry_for, documents)))


def _store(entries: list[Entry]) -> None:
    Entry.objects.bulk_create(entries, batch_size=_BATCH)
    Embedding.objects.bulk_create(Embedding(entry_id=entry.pk) for entry in entries)
    lexicon.add(entries)


def remove(documents: Iterable[Revisioned]) -> None:
    Entry.objects.filter(key__in=list(map(key_of, documents))).only("pk").delete()


def forget(instance: Revisioned, **_: object) -> None:
    """When a document's row is deleted. A purge erases many at once, and drops their terms at its end."""
    remove([instance])
    if not kinds.of(instance).is_purged:
        lexicon.list_anew(scope_of(instance))


def replace(document: Revisioned) -> None:
    replace_all([document])


def replace_all(documents: Sequence[Revisioned]) -> None:
    """A new entry inherits the vectors of the old, so that only the passages that changed are embedded."""
    embedded = Embedding.objects.filter(
        entry__key__in=list(map(key_of, documents)), digests__isnull=False
    )
    earlier = list(embedded.values_list("entry__key", "vectors", "digests"))
    remove(documents)
    add(documents)
    for key, vectors, digests in earlier:
        Embedding.objects.filter(entry__key=key).update(vectors=vectors, digests=digests)


def catch_up() -> None:
    """Indexes the documents that have no entry, as after an upgrade, a restore or an import."""
    for kind in searched_kinds():
        indexed = ids_in(
            Entry.objects.filter(key__startswith=kind.noun).values_list("key", flat=True), kind.noun
        )
        missing = sorted(set(kind.live().values_list("pk", flat=True)).difference(indexed))
        for start in range(0, len(missing), _BATCH):
            _index_anew(kind.live().filter(pk__in=missing[start : start + _BATCH]).order_by("pk"))


def _index_anew(batch: QuerySet[Any]) -> None:
    """Make the entries before taking the lock, since that is the slow part."""
    entries = {(document.pk, texts_of(document)): entry_for(document) for document in batch}
    with transaction.atomic():
        # Locked, so that none is deleted or rewritten before its entry is there.
        documents = list(batch.select_for_update())
        remove(documents)
        _store([entries.get((each.pk, texts_of(each))) or entry_for(each) for each in documents])

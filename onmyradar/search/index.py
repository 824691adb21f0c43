"""Keep the entries in step with the documents, inside the transaction that changes them."""

import secrets
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from onmyradar.core import kinds
from onmyradar.core.revisions import Revisioned
from onmyradar.search import change_numbers, scopes
from onmyradar.search.language import terms
from onmyradar.search.models import Embedding, Entry, SavedSegment

_FIELD_WEIGHTS = (3, 2, 2, 1)  # These are in the order of `texts_of`.
_BATCH = 50

_is_postponed = ContextVar("is_postponed", default=False)
_id_lock = threading.Lock()
_last_id = 0


def searched_kinds() -> list[kinds.Kind]:
    return [kind for kind in kinds.every() if kind.is_searched]


def key_of(document: Revisioned) -> str:
    """Return what names the document among those of every kind, such as `memory12`."""
    return f"{document.noun}{document.pk}"


def ids_in(keys: Iterable[str], noun: str) -> list[int]:
    """Return the ids of the documents of one kind that these keys name, in the same order."""
    start = len(noun)
    return [int(key[start:]) for key in keys if key[:start] == noun and key[start].isdigit()]


def memories_scope(agent_id: int) -> str:
    return f"memories{agent_id}"


def scope_of(document: Any) -> str:
    return kinds.kind_of(document).search_scope(document)


def texts_of(document: Revisioned) -> tuple[str, str, str, str]:
    """Return the name, the description, the phrases of `when` and the body, for search to read."""
    kind = kinds.kind_of(document)
    description = kind.search_description(document)
    return str(document), description, kind.search_phrases(document), document.body


def weights_of(document: Revisioned) -> Counter[str]:
    """Count the document's terms. Those outside its body count for more."""
    weights = Counter[str]()
    for text, weight in zip(texts_of(document), _FIELD_WEIGHTS, strict=True):
        for term, times in terms.counted(text).items():
            weights[term] += times * weight
    return weights


def entry_for(document: Revisioned) -> Entry:
    weights = weights_of(document)
    listed = "".join([f" {term}_{weight}" for term, weight in weights.items()])
    return Entry(
        key=key_of(document),
        scope=scope_of(document),
        name=terms.name_key(str(document)),
        length=weights.total(),
        terms=listed,
    )


@contextmanager
def postponed() -> Iterator[None]:
    """Leave what is written inside the block without entries, until `catch_up` is called."""
    token = _is_postponed.set(True)
    try:
        yield
    finally:
        _is_postponed.reset(token)


def add(documents: Sequence[Revisioned]) -> None:
    if not _is_postponed.get():
        _store(list(map(entry_for, documents)))


def _store(entries: list[Entry]) -> None:
    for entry in entries:
        entry.pk = _new_id()
    Entry.objects.bulk_create(entries, batch_size=_BATCH)
    Embedding.objects.bulk_create(Embedding(entry_id=entry.pk) for entry in entries)


def _new_id() -> int:
    """Return a rising id that no other entry has ever had.

    Workers know entries by id, and the database would give an id out again after a rollback or a
    restore. The random part keeps apart two processes that read the clock at the same moment.
    """
    global _last_id
    with _id_lock:
        _last_id = max(_last_id + 1, time.time_ns() + secrets.randbits(20))
        return _last_id


def remove(documents: Iterable[Revisioned]) -> None:
    Entry.objects.filter(key__in=list(map(key_of, documents))).only("pk").delete()


def forget(instance: Revisioned, **_: object) -> None:
    """Remove the terms of a document whose row is deleted."""
    remove([instance])
    # A purge erases many documents at once, and calls `drop_removed_terms` at its end.
    if not kinds.kind_of(instance).is_purged:
        SavedSegment.objects.filter(scope=scope_of(instance)).delete()


def drop_removed_terms() -> None:
    """Erase all that the index still holds of earlier texts, as after a redaction or a purge."""
    scopes.delete_outdated_segments()
    change_numbers.drop_unused()
    Embedding.objects.filter(model="", digests__isnull=False).update(vectors=b"", digests=None)


def replace(document: Revisioned) -> None:
    replace_all([document])


def replace_all(documents: Sequence[Revisioned]) -> None:
    """Give each document a new entry. It inherits the vectors, so only changes are embedded."""
    embedded = Embedding.objects.filter(
        entry__key__in=list(map(key_of, documents)), digests__isnull=False
    )
    earlier = list(embedded.values_list("entry__key", "vectors", "digests"))
    remove(documents)
    add(documents)
    for key, vectors, digests in earlier:
        Embedding.objects.filter(entry__key=key).update(vectors=vectors, digests=digests)


def catch_up() -> None:
    """Index the documents that have no entry, as after an upgrade, a restore or an import."""
    changed_scopes: set[str] = set()
    for kind in searched_kinds():
        keys = Entry.objects.filter(key__startswith=kind.noun).values_list("key", flat=True)
        indexed = ids_in(keys, kind.noun)
        missing = sorted(set(kind.live().values_list("pk", flat=True)).difference(indexed))
        for start in range(0, len(missing), _BATCH):
            batch = kind.live().filter(pk__in=missing[start : start + _BATCH])
            changed_scopes.update(entry.scope for entry in _index_batch(batch.order_by("pk")))
    for scope in changed_scopes:
        scopes.save_segment(scope)


def _index_batch(batch: QuerySet[Any]) -> list[Entry]:
    # Making the entries is the slow part, so it comes before the lock.
    prepared = {(document.pk, texts_of(document)): entry_for(document) for document in batch}
    with transaction.atomic():
        # The lock keeps a document from being deleted or rewritten before its entry is there.
        documents = list(batch.select_for_update())
        entries = []
        for document in documents:
            entries.append(prepared.get((document.pk, texts_of(document))) or entry_for(document))
        remove(documents)
        _store(entries)
    return entries

"""Keeps the index in step with the documents. Call inside the transaction that changes them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction

from onmyradar.core import kinds
from onmyradar.core.revisions import Revisioned
from onmyradar.search import terms
from onmyradar.search.models import Embedding, Entry

_FIELD_WEIGHTS = (3, 2, 1)  # Name, description, body.
_TERM_BYTES = 1_000_000  # What a tsvector holds.
_BATCH = 200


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


def add(documents: Sequence[Revisioned]) -> None:
    entries = Entry.objects.bulk_create(map(entry_for, documents), batch_size=_BATCH)
    Embedding.objects.bulk_create(Embedding(entry_id=entry.pk) for entry in entries)


def remove(documents: Iterable[Revisioned]) -> None:
    Entry.objects.filter(key__in=list(map(key_of, documents))).only("pk").delete()


def replace(document: Revisioned) -> None:
    remove([document])
    add([document])


def catch_up() -> None:
    """Indexes the documents that have no entry, as after an upgrade or a restore."""
    for kind in searched_kinds():
        indexed = ids_in(Entry.objects.filter(key__startswith=kind.noun).values_list("key", flat=True), kind.noun)
        missing = sorted(set(kind.live().values_list("pk", flat=True)).difference(indexed))
        for start in range(0, len(missing), _BATCH):
            with transaction.atomic():
                # Locked, so that none is deleted or rewritten before its entry is there.
                batch = kind.live().filter(pk__in=missing[start : start + _BATCH]).select_for_update().order_by("pk")
                documents = list(batch)
                remove(documents)
                add(documents)

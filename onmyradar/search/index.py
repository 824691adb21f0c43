"""Keeps the index in step with the documents. Call inside the transaction that changes them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction

from onmyradar.core.revisions import Revisioned
from onmyradar.search import terms
from onmyradar.search.models import Embedding, Entry

NOUNS = ("memory", "brief", "layer")

_FIELD_WEIGHTS = (3, 2, 1)  # Name, description, body.
_TERM_BYTES = 1_000_000  # What a tsvector holds.
_BATCH = 200


def key_of(document: Revisioned) -> str:
    return f"{document.noun}{document.pk}"


def ids_in(keys: Iterable[str], noun: str) -> list[int]:
    start = len(noun)
    return [int(key[start:]) for key in keys if key[:start] == noun]


def memories_scope(agent_id: int) -> str:
    return f"memories{agent_id}"


def scope_of(document: Any) -> str:
    """The part of the index that holds it. A search reads only its own parts, however large the others are."""
    if document.noun == "memory":
        return memories_scope(document.agent_id)
    holder = next(name for name in ("agent", "squad", "company") if getattr(document, f"{name}_id"))
    return f"{holder}{getattr(document, f'{holder}_id')}"


def texts_of(document: Revisioned) -> tuple[str, str, str]:
    description = getattr(document, "full_description", "") or getattr(document, "description", "")
    return str(document), description, document.body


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
        **{f"{document.noun}_id": document.pk},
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
    for noun in NOUNS:
        model: Any = Entry._meta.get_field(noun).related_model
        missing = model.objects.filter(search_entry=None, **({"deleted_at": None} if noun == "memory" else {}))
        last = 0
        while batch := list(missing.filter(pk__gt=last).order_by("pk")[:_BATCH]):
            with transaction.atomic():
                add(batch)
            last = batch[-1].pk

"""Keeps the index in step with the documents. Call inside the transaction that changes them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from string import ascii_lowercase
from typing import Any

from django.db import transaction

from onmyradar.core.revisions import Revisioned
from onmyradar.search import terms
from onmyradar.search.models import Embedding, Entry

NOUNS = ("memory", "brief", "layer")

_FIELD_WEIGHTS = (3, 2, 1)  # Name, description, body.
_TERM_BYTES = 900_000  # A tsvector holds 1 MB.
_BATCH = 200


def key_of(document: Revisioned) -> str:
    return f"{document.noun}{document.pk}"


def id_in(key: str) -> int:
    return int(key.lstrip(ascii_lowercase))


def memories_scope(agent_id: int) -> str:
    # No term holds an underscore, so no query can name a scope.
    return f"_agent{agent_id}"


def scope_of(document: Any) -> str:
    """An agent's memories are read together; briefs and layers are allowed one by one."""
    return memories_scope(document.agent_id) if document.noun == "memory" else f"_{key_of(document)}"


def texts_of(document: Revisioned) -> tuple[str, str, str]:
    description = getattr(document, "full_description", "") or getattr(document, "description", "")
    return str(document), description, document.body


def entry_for(document: Revisioned) -> Entry:
    weights = Counter[str]()
    for text, weight in zip(texts_of(document), _FIELD_WEIGHTS, strict=True):
        for term, times in terms.counted(text).items():
            weights[term] += times * weight
    sizes = accumulate(len(term.encode()) for term in weights)
    kept = sorted(term for term, total in zip(weights, sizes, strict=True) if total <= _TERM_BYTES)
    return Entry(
        key=key_of(document),
        scope=scope_of(document),
        name=terms.name_key(str(document)),
        length=weights.total(),
        weights=bytes(min(weights[term], 255) for term in kept),
        terms=" ".join(["", *kept, scope_of(document)]),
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

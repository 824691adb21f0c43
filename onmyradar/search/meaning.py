"""Scores by meaning, and the background work that embeds what writes have left pending."""

import textwrap
from collections.abc import Iterator

from django.db import connection

from onmyradar.core.revisions import Revisioned
from onmyradar.search import embedding_model, index
from onmyradar.search.corpus import Corpus
from onmyradar.search.models import Embedding, Entry

_PASSAGE_CHARS = 600
_EMBEDDED_AT_ONCE = 20
_COMPARED_AT_ONCE = 200


def match(query: str, corpus: Corpus, *, as_a_whole: bool = False) -> dict[int, float]:
    """Cosines by entry. Empty without the model, or for a query that it cannot read."""
    embedder = embedding_model.current()
    if embedder is None or not corpus.scopes or not embedder.understands(query):
        return {}
    vector = embedder.vector(query)
    compare = embedder.aboutness if as_a_whole else embedder.nearness
    cosines: dict[int, float] = {}
    embedded = Embedding.objects.filter(entry__scope__in=corpus.scopes, model=embedder.fingerprint)
    with connection.cursor() as cursor:
        cursor.execute(*embedded.values_list("pk", "vectors").query.sql_with_params())
        while rows := cursor.fetchmany(_COMPARED_AT_ONCE):
            entries, documents = zip(*rows, strict=True)
            cosines.update(zip(entries, compare(vector, documents), strict=True))
    for entry in set(cosines).difference(corpus.keys):
        del cosines[entry]
    return cosines


def discard_other_models() -> None:
    """Vectors of two models cannot be compared, so those of an earlier one become pending."""
    if embedder := embedding_model.current():
        Embedding.objects.exclude(model__in=["", embedder.fingerprint]).update(model="", vectors=b"")


def has_pending() -> bool:
    return Embedding.objects.filter(model="").exists()


def embed_pending() -> int:
    """Until none is left. The newest go first, so that an import does not hold up what was just written."""
    done = 0
    while (embedder := embedding_model.current()) and (pending := _pending()):
        for entry_id, document in _documents_of(pending).items():
            vectors = embedder.packed(list(_passages(document)))
            # A write in the meantime has replaced the entry, and then this changes nothing.
            done += Embedding.objects.filter(pk=entry_id).update(model=embedder.fingerprint, vectors=vectors)
    return done


def _pending() -> dict[str, int]:
    """Ids of entries, by key."""
    return dict(Embedding.objects.filter(model="").order_by("-pk").values_list("entry__key", "pk")[:_EMBEDDED_AT_ONCE])


def _documents_of(entries: dict[str, int]) -> dict[int, Revisioned]:
    """An entry whose document is gone is dropped, or it would be pending for ever."""
    found = {
        entries[index.key_of(document)]: document
        for kind in index.searched_kinds()
        for document in kind.live().filter(pk__in=index.ids_in(entries, kind.noun))
    }
    Entry.objects.filter(pk__in=set(entries.values()).difference(found)).delete()
    return found


def _passages(document: Revisioned) -> Iterator[str]:
    name, description, body = index.texts_of(document)
    yield f"{name.replace('-', ' ')}: {description}"[:_PASSAGE_CHARS]
    body = " ".join(body.split())
    count = -(-len(body) // _PASSAGE_CHARS)
    if count:
        # Of equal length, with slack for whole words, so that the last is no scrap.
        yield from textwrap.wrap(body, len(body) // count + 30, break_on_hyphens=False)

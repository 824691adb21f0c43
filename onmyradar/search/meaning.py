"""Score documents by meaning, and embed in the background what writes have left pending."""

import hashlib
import re
import textwrap
import zlib
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from django.db import transaction

from onmyradar.core.revisions import Revisioned
from onmyradar.search import cache, change_numbers, embedding_model, index
from onmyradar.search.corpus import Corpus
from onmyradar.search.language import common_words
from onmyradar.search.models import Embedding, Entry

if TYPE_CHECKING:
    from onmyradar.search.embedder import Embedder, Vector

_PASSAGE_CHARS = 600
_LONGEST_SECTION = 4 * _PASSAGE_CHARS
_DECIDING_CHARS = 32
_SPACE = re.compile(" ")
_DIGEST_BYTES = 8
_BYTES_BESIDE_VECTORS = 90
_EMBEDDED_AT_ONCE = 20
_COMPARED_AT_ONCE = 200


class _Batch(NamedTuple):
    entries: tuple[int, ...]
    vectors: tuple[bytes, ...]
    phrase_counts: tuple[int, ...]


def match(query: str, corpus: Corpus) -> dict[int, float]:
    """Return the cosine of each entry's closest passage.

    There are none if the model is missing, or cannot read the query.
    """
    embedder = embedding_model.current()
    if embedder is None or not corpus.scopes or not embedder.understands(query):
        return {}
    vector = embedder.vector(query)
    return _compared(embedder, corpus, lambda batch: embedder.nearness(vector, batch.vectors))


def aboutness(text: str, corpus: Corpus, *, is_prose: bool) -> dict[int, float]:
    """Return how far each entry as a whole is about the text, on the scale of a cosine.

    There are none if the model is missing, or if the text is prose in a language that it lacks.
    """
    embedder = embedding_model.current()
    if embedder is None or not text.strip():
        return {}
    if is_prose and (common_words.is_foreign(text) or not embedder.understands(text)):
        return {}
    return about_vector(embedder, embedder.vector(text), corpus)


def about_vector(embedder: "Embedder", vector: "Vector", corpus: Corpus) -> dict[int, float]:
    return _compared(
        embedder,
        corpus,
        lambda batch: embedder.aboutness(vector, batch.vectors, batch.phrase_counts),
    )


def _compared(
    embedder: "Embedder", corpus: Corpus, compare: Callable[[_Batch], list[float]]
) -> dict[int, float]:
    cosines: dict[int, float] = {}
    read = partial(_read_vectors, embedder.fingerprint)
    for batches in cache.values_for(("vectors", embedder.fingerprint), corpus.scopes, read):
        for batch in batches:
            cosines.update(zip(batch.entries, compare(batch), strict=True))
    for entry in cosines.keys() - corpus.keys.keys():
        del cosines[entry]
    return cosines


def _read_vectors(model: str, scopes: Collection[str]) -> Iterator[cache.Read[list[_Batch]]]:
    embedded = Embedding.objects.filter(model=model).values_list("pk", "vectors", "phrase_count")
    for scope in scopes:  # One at a time, since all of them together may not fit in memory.
        found = list(embedded.filter(entry__scope=scope))
        batches = []
        for start in range(0, len(found), _COMPARED_AT_ONCE):
            batches.append(_Batch(*zip(*found[start : start + _COMPARED_AT_ONCE], strict=True)))
        size = sum(len(vectors) + _BYTES_BESIDE_VECTORS for _, vectors, _ in found)
        yield scope, batches, size


def discard_other_models() -> None:
    """Vectors of two models cannot be compared, so those of an earlier one become pending."""
    if embedder := embedding_model.current():
        others = Embedding.objects.exclude(model__in=["", embedder.fingerprint])
        with transaction.atomic():
            change_numbers.move(set(others.values_list("entry__scope", flat=True)))
            others.update(model="", vectors=b"", digests=None)


def has_pending() -> bool:
    return Embedding.objects.filter(model="").exists()


def embed_pending() -> int:
    """Embed every pending document, and return how many there were.

    The newest go first, so that an import does not hold up what was just written.
    """
    done = 0
    while (embedder := embedding_model.current()) and (pending := _pending()):
        for entry_id, document in _documents_of(pending).items():
            done += _embed(embedder, entry_id, document)
    return done


def _embed(embedder: "Embedder", entry_id: int, document: Revisioned) -> bool:
    """Embed the passages that its earlier text did not have. Return whether they were stored."""
    embedding = Embedding.objects.filter(pk=entry_id)
    known = _by_digest(*embedding.values_list("digests", "vectors").first() or (None, b""))
    digests = []
    phrases = index.texts_of(document)[2].splitlines()
    for passage in [*_passages(document), *phrases]:
        hashed = hashlib.sha256(f"{embedder.fingerprint}{passage}".encode())
        digest = hashed.digest()[:_DIGEST_BYTES]
        known[digest] = known.get(digest) or embedder.packed([passage])
        digests.append(digest)
    vectors = b"".join(known[digest] for digest in digests)
    with transaction.atomic():
        change_numbers.move([index.scope_of(document)])
        # A write in the meantime has replaced the entry, and then this changes nothing.
        stored = embedding.update(
            model=embedder.fingerprint,
            vectors=vectors,
            digests=b"".join(digests),
            phrase_count=len(phrases),
        )
    return bool(stored)


def _by_digest(
    digests: bytes | memoryview | None, vectors: bytes | memoryview
) -> dict[bytes, bytes]:
    if not digests:
        return {}
    count = len(digests) // _DIGEST_BYTES
    width = len(vectors) // count
    known = {}
    for at in range(count):
        digest = bytes(digests[at * _DIGEST_BYTES : (at + 1) * _DIGEST_BYTES])
        known[digest] = bytes(vectors[at * width : (at + 1) * width])
    return known


def _pending() -> dict[str, int]:
    """Return the ids of the newest pending entries, under their documents' keys."""
    return dict(
        Embedding.objects.filter(model="")
        .order_by("-pk")
        .values_list("entry__key", "pk")[:_EMBEDDED_AT_ONCE]
    )


def _documents_of(entries: dict[str, int]) -> dict[int, Revisioned]:
    """Return each entry's document. Drop an entry that has none, or it would stay pending."""
    found = {}
    for kind in index.searched_kinds():
        for document in kind.live().filter(pk__in=index.ids_in(entries, kind.noun)):
            found[entries[index.key_of(document)]] = document
    Entry.objects.filter(pk__in=set(entries.values()).difference(found)).delete()
    return found


def _passages(document: Revisioned) -> Iterator[str]:
    name, description, _, body = index.texts_of(document)
    yield f"{name.replace('-', ' ')}: {description}"[:_PASSAGE_CHARS]
    for section in _sections(" ".join(body.split())):
        count = -(-len(section) // _PASSAGE_CHARS)
        # Of equal length, with slack for whole words, so that the last is no scrap.
        yield from textwrap.wrap(section, len(section) // count + 30, break_on_hyphens=False)


def _sections(body: str) -> Iterator[str]:
    """Cut the body where its text decides, so that a change moves only the cuts near it."""
    while len(body) > _LONGEST_SECTION + _PASSAGE_CHARS:
        spaces = [
            space.start()
            for space in _SPACE.finditer(body, _LONGEST_SECTION // 2, _LONGEST_SECTION)
        ]
        cut = min(
            spaces,
            key=lambda at: zlib.crc32(body[at : at + _DECIDING_CHARS].encode()),
            default=_LONGEST_SECTION,
        )
        yield body[:cut]
        body = body[cut:].lstrip()
    if body:
        yield body

"""What one search may look at."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from onmyradar.core.revisions import Revisioned
from onmyradar.search import engines, index, kept, lexicon
from onmyradar.search.engines import Postings
from onmyradar.search.models import Entry

_ENTRY_BYTES = 250
_ASKED_WITHOUT_LEXICON = (
    40  # Tokens. To ask for more that may not exist costs more than to look them up.
)


class _Listed(NamedTuple):
    keys: dict[int, str]
    lengths: dict[int, int]
    names: list[str]  # In the order of `keys`.
    total_length: int


class Corpus:
    """The caller has checked access. `older` are past revisions, which the index does not hold.

    Its entries are listed only once something matches.
    """

    def __init__(
        self,
        *,
        memories_of: Iterable[int] = (),
        documents: Collection[Revisioned] = (),
        older: Iterable[Revisioned] = (),
        scopes: Iterable[str] = (),
    ) -> None:
        self._whole_scopes = sorted({*scopes, *map(index.memories_scope, memories_of)})
        self.scopes = sorted({*self._whole_scopes, *map(index.scope_of, documents)})
        unindexed = {-number: index.entry_for(document) for number, document in enumerate(older, 1)}
        self._singles = _entries_of(documents) | unindexed
        self._older = [(pk, entry.terms) for pk, entry in unindexed.items()]
        self._older_terms = {
            term.partition("_")[0] for _, listed in self._older for term in listed.split()
        }
        self._lexicon = lexicon.Reader(self.scopes)

    @cached_property
    def keys(self) -> dict[int, str]:
        return self._listed.keys

    @cached_property
    def lengths(self) -> dict[int, int]:
        return self._listed.lengths

    @property
    def total_length(self) -> int:
        return self._listed.total_length

    def named(self, name: str) -> list[int]:
        if "_listed" not in vars(self) and not engines.has_name(self._whole_scopes, name):
            return [pk for pk, entry in self._singles.items() if entry.name == name]
        names = self._listed.names
        return (
            [entry for entry, held in zip(self.keys, names, strict=True) if held == name]
            if name in names
            else []
        )

    def postings(self, terms: Collection[str], prefixes: Collection[str] = ()) -> Postings:
        are_few = len(terms) * len(self.scopes) <= _ASKED_WITHOUT_LEXICON
        pairs = (
            [(scope, term) for scope in self.scopes for term in terms]
            if are_few
            else self._lexicon.among(terms)
        )
        found = engines.postings_of(
            {f"{scope}_{term}" for scope, term in [*pairs, *self._lexicon.starting(prefixes)]}
        )
        for term, weights in list(found.items()):
            # A scope may hold documents that this reader may not see, and entries written a moment ago.
            for entry in set(weights).difference(self.keys):
                del weights[entry]
            if not weights:
                del found[term]
        if self._older:
            for term, weights in engines.postings_in(self._older, terms, prefixes).items():
                found[term] |= weights
        return found

    def terms_starting(self, prefix: str) -> set[str]:
        """Candidates: only `postings` tells which of them the reader's documents hold."""
        older = {term for term in self._older_terms if term.startswith(prefix)}
        return older.union(term for _, term in self._lexicon.starting([prefix]))

    def terms_containing(self, part: str) -> set[str]:
        """Candidates, likewise."""
        older = {term for term in self._older_terms if part in term}
        return older.union(term for _, term in self._lexicon.containing(part))

    def vocabulary(self, prefix: str) -> set[str]:
        return set(self.postings((), [prefix]))

    @cached_property
    def _listed(self) -> _Listed:
        parts = kept.each("entries", self._whole_scopes, _read_entries)
        if len(self._whole_scopes) == 1 and not self._singles:
            return next(parts, _Listed({}, {}, [], 0))
        keys = {pk: entry.key for pk, entry in self._singles.items()}
        lengths = {pk: entry.length for pk, entry in self._singles.items()}
        names = [entry.name for entry in self._singles.values()]
        for part in parts:
            keys |= part.keys
            lengths |= part.lengths
            names += part.names
        return _Listed(keys, lengths, names, sum(lengths.values()))


def _read_entries(scopes: Collection[str]) -> Iterator[kept.Read[_Listed]]:
    for scope, (ids, keys, lengths, names) in engines.listings(scopes):
        listed = _Listed(
            dict(zip(ids, keys, strict=True)),
            dict(zip(ids, lengths, strict=True)),
            names,
            sum(lengths),
        )
        yield scope, listed, len(ids) * _ENTRY_BYTES


def _entries_of(documents: Collection[Revisioned]) -> dict[int, Entry]:
    keys = list(map(index.key_of, documents))
    return (
        Entry.objects.filter(key__in=keys).only("key", "length", "name").in_bulk() if keys else {}
    )

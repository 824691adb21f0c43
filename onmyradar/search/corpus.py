"""What one search may look at."""

import re
from collections.abc import Collection, Iterable

from onmyradar.core.revisions import Revisioned
from onmyradar.search import engines, index
from onmyradar.search.engines import Postings
from onmyradar.search.models import Entry

_LISTED_CHARS = 60  # More than a term and its weight can take.


class Corpus:
    """The caller has checked access. `older` are past revisions, which the index does not hold."""

    def __init__(
        self,
        *,
        memories_of: Iterable[int] = (),
        documents: Collection[Revisioned] = (),
        older: Iterable[Revisioned] = (),
        scopes: Iterable[str] = (),
    ) -> None:
        whole_scopes = {*scopes, *map(index.memories_scope, memories_of)}
        self.scopes = sorted(whole_scopes | set(map(index.scope_of, documents)))
        ids, keys, lengths, names = engines.listing(whole_scopes)
        self.keys: dict[int, str] = dict(zip(ids, keys, strict=True))
        self.lengths: dict[int, int] = dict(zip(ids, lengths, strict=True))
        self._names: dict[int, str] = dict(zip(ids, names, strict=True))
        unindexed = {-number: index.entry_for(document) for number, document in enumerate(older, 1)}
        for pk, entry in (_entries_of(documents) | unindexed).items():
            self.keys[pk] = entry.key
            self.lengths[pk] = entry.length
            self._names[pk] = entry.name
        self._older = [(pk, entry.terms) for pk, entry in unindexed.items()]
        self._shares_scopes = bool(documents)

    def named(self, name: str) -> list[int]:
        return [entry for entry, held in self._names.items() if held == name]

    def postings(self, terms: Collection[str], prefixes: Collection[str] = ()) -> Postings:
        found = engines.postings(self.scopes, terms, prefixes)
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

    def containing(self, parts: Collection[str]) -> Postings:
        """Of the terms that hold one of the parts anywhere."""
        visible = [row for row in engines.containing(self.scopes, parts) if row[0] in self.keys]
        pattern = re.compile("|".join(parts))
        found = Postings(dict)
        for entry, listed in visible + self._older:
            for match in pattern.finditer(listed):
                start = listed.rfind(" ", 0, match.start()) + 1
                term, _, weight = listed[start : start + _LISTED_CHARS].partition(" ")[0].partition("_")
                found[term][entry] = int(weight)
        return found

    def vocabulary(self, prefix: str) -> set[str]:
        if self._shares_scopes or self._older:
            return set(self.postings((), [prefix]))
        return engines.vocabulary(self.scopes, prefix)


def _entries_of(documents: Collection[Revisioned]) -> dict[int, Entry]:
    keys = list(map(index.key_of, documents))
    return Entry.objects.filter(key__in=keys).only("key", "length", "name").in_bulk() if keys else {}

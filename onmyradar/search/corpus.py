"""What one search may look at."""

from collections.abc import Collection, Iterable
from itertools import compress

from onmyradar.core import rows
from onmyradar.core.revisions import Revisioned
from onmyradar.search import engines, index
from onmyradar.search.engines import Postings
from onmyradar.search.models import Entry


class Corpus:
    """The caller has checked access. `older` are past revisions, which the index does not hold."""

    def __init__(
        self,
        *,
        memories_of: Iterable[int] = (),
        documents: Collection[Revisioned] = (),
        older: Iterable[Revisioned] = (),
    ) -> None:
        whole_scopes = set(map(index.memories_scope, memories_of))
        self.scopes = sorted(whole_scopes | set(map(index.scope_of, documents)))
        listed = Entry.objects.values_list("pk", "key", "length", "name")
        entries = rows.unconverted(listed.filter(scope__in=whole_scopes)) if whole_scopes else []
        entries += listed.filter(key__in=list(map(index.key_of, documents))) if documents else []
        unindexed = {-number: index.entry_for(document) for number, document in enumerate(older, 1)}
        entries += [(pk, entry.key, entry.length, entry.name) for pk, entry in unindexed.items()]
        self._older = [(pk, entry.terms) for pk, entry in unindexed.items()]
        self._shares_scopes = bool(documents)
        self._ids: tuple[int, ...]
        self._names: tuple[str, ...]
        self._ids, keys, lengths, self._names = zip(*entries, strict=True) if entries else [()] * 4
        self.keys: dict[int, str] = dict(zip(self._ids, keys, strict=True))
        self.lengths: dict[int, int] = dict(zip(self._ids, lengths, strict=True))

    def named(self, name: str) -> list[int]:
        return list(compress(self._ids, map(name.__eq__, self._names))) if name in self._names else []

    def postings(self, terms: Collection[str], prefixes: Collection[str] = ()) -> Postings:
        found = engines.postings(self.scopes, terms, prefixes)
        for term, weights in list(found.items()):
            # A scope may hold briefs and layers that this reader may not see, and entries written a moment ago.
            for entry in set(weights).difference(self.keys):
                del weights[entry]
            if not weights:
                del found[term]
        if self._older:
            for term, weights in engines.postings_in(self._older, terms, prefixes).items():
                found[term] |= weights
        return found

    def vocabulary(self, prefix: str) -> set[str]:
        if self._shares_scopes or self._older:
            return set(self.postings((), [prefix]))
        return engines.vocabulary(self.scopes, prefix)

"""A corpus is the set of documents that one search may look at."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from onmyradar.core.revisions import Revisioned
from onmyradar.search import index
from onmyradar.search.scopes import ScopeIndex, current_indexes, joined
from onmyradar.search.segments import Segment

# For each term, this maps the id of each entry that holds it to the term's weight there.
Postings = defaultdict[str, dict[int, int]]


class Corpus:
    """The caller has checked access to all that it names.

    `memories_of` takes the ids of agents, and `scopes` other whole scopes. `documents` are single
    documents as they are now, and `older` are past revisions, which have no stored entry.
    """

    def __init__(
        self,
        *,
        memories_of: Iterable[int] = (),
        documents: Collection[Revisioned] = (),
        older: Collection[Revisioned] = (),
        scopes: Iterable[str] = (),
    ) -> None:
        whole_scopes = {*scopes, *map(index.memories_scope, memories_of)}
        self.scopes = sorted({*whole_scopes, *map(index.scope_of, documents)})
        indexes = current_indexes(self.scopes)
        if older:
            indexes.append(ScopeIndex("older", [_segment_of_older(older)], set()))
            whole_scopes.add("older")
        self._segments = [segment for each in indexes for segment in each.segments]
        single_keys = set(map(index.key_of, documents))
        unnamed: set[int] = set()
        for each in indexes:
            if each.scope not in whole_scopes:
                unnamed.update(entry for entry, key in each.keys.items() if key not in single_keys)
        # The segments hold these entries, but the corpus does not.
        self._hidden = unnamed.union(*(each.removed for each in indexes))

        # Both of these map an entry's id: to its document's key, and to its number of terms.
        self.keys: Mapping[int, str] = joined([each.keys for each in indexes], unnamed)
        self.lengths: Mapping[int, int] = joined([each.lengths for each in indexes], unnamed)
        self.total_length = sum(self.lengths.values())

    def keys_by_score(self, scores: Mapping[int, float]) -> list[str]:
        """Return the keys of the scored entries, best first. Of equals, the newer comes first."""
        entries = sorted(scores, reverse=True)
        entries.sort(key=scores.__getitem__, reverse=True)
        return list(map(self.keys.__getitem__, entries))

    def entries_named(self, name: str) -> set[int]:
        named: set[int] = set()
        for segment in self._segments:
            named.update(segment.ids_named(name))
        return named - self._hidden

    def postings(self, terms: Iterable[str], prefixes: Iterable[str] = ()) -> Postings:
        """Look up these terms and all that start with a prefix. Leave out any that none holds."""
        found = Postings(dict)
        wanted = set(terms)
        for segment in self._segments:
            for term in wanted.union(*map(segment.terms_starting, prefixes)):
                if holders := segment.holders(term):
                    found[term].update(holders)
        for term, weights in list(found.items()):
            for entry in weights.keys() & self._hidden:
                del weights[entry]
            if not weights:
                del found[term]
        return found

    def terms_starting(self, prefix: str) -> set[str]:
        """Return candidates only. `postings` tells which of them the corpus really holds."""
        terms: set[str] = set()
        for segment in self._segments:
            terms.update(segment.terms_starting(prefix))
        return terms

    def terms_containing(self, part: str) -> set[str]:
        """Return candidates only. `postings` tells which of them the corpus really holds."""
        terms: set[str] = set()
        for segment in self._segments:
            terms.update(segment.terms_containing(part))
        return terms


def _segment_of_older(revisions: Iterable[Revisioned]) -> Segment:
    entries = []
    for number, revision in enumerate(revisions, 1):
        entry = index.entry_for(revision)
        entry.pk = -number  # No stored entry has a negative id.
        entries.append(entry)
    return Segment.from_entries(entries)

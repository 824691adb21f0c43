"""A segment is an inverted index of some entries: for each term, the entries that hold it.

It is never changed, and it consists of a few flat arrays, so that one read from the database is
ready for use without being parsed.
"""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

from onmyradar.search.models import Entry

_HEAVIEST = 255  # A weight is one byte. BM25 has levelled off long before that.
_AFTER_EVERY_LETTER = chr(0x10FFFF)
_BYTES_PER_ENTRY = 260


@dataclass(frozen=True)
class Segment:
    # These four describe the entries, in one order.
    ids: list[int]
    keys: dict[int, str]
    lengths: dict[int, int]
    names: list[str]
    # The terms are sorted, and each is followed by a space.
    terms: str
    term_starts: "array[int]"
    # A posting is a place in `ids` and a weight. Each term's postings lie together.
    posting_starts: "array[int]"
    places: "array[int]"
    weights: bytes

    @classmethod
    def from_entries(cls, entries: list[Entry]) -> "Segment":
        places = defaultdict[str, list[int]](list)
        weights = defaultdict[str, bytearray](bytearray)
        for place, entry in enumerate(entries):
            for term, weight in entry.weighted_terms():
                places[term].append(place)
                weights[term].append(min(weight, _HEAVIEST))
        terms = sorted(places)
        places_in_order = list(map(places.__getitem__, terms))
        return cls(
            ids=[entry.pk for entry in entries],
            keys={entry.pk: entry.key for entry in entries},
            lengths={entry.pk: entry.length for entry in entries},
            names=[entry.name for entry in entries],
            terms=" ".join([*terms, ""]),
            term_starts=_starts([len(term) + 1 for term in terms]),
            posting_starts=_starts(map(len, places_in_order)),
            places=array("H", chain.from_iterable(places_in_order)),
            weights=b"".join(map(weights.__getitem__, terms)),
        )

    @classmethod
    def from_columns(cls, columns: dict[str, Any]) -> "Segment":
        """Make a segment from the columns of a `SavedSegment`."""
        ids, keys, lengths, names = columns["entries"]
        return cls(
            ids=ids,
            keys=dict(zip(ids, keys, strict=True)),
            lengths=dict(zip(ids, lengths, strict=True)),
            names=names,
            terms=columns["terms"],
            term_starts=array("I", bytes(columns["term_starts"])),
            posting_starts=array("I", bytes(columns["posting_starts"])),
            places=array("H", bytes(columns["places"])),
            weights=bytes(columns["weights"]),
        )

    def columns(self) -> dict[str, Any]:
        """Return the values that a `SavedSegment` stores."""
        keys = list(self.keys.values())
        lengths = list(self.lengths.values())
        return {
            "entries": [self.ids, keys, lengths, self.names],
            "terms": self.terms,
            "term_starts": self.term_starts.tobytes(),
            "posting_starts": self.posting_starts.tobytes(),
            "places": self.places.tobytes(),
            "weights": self.weights,
        }

    def size_in_bytes(self) -> int:
        """Estimate the memory that the segment takes."""
        terms = len(self.terms) + 8 * len(self.term_starts)
        return terms + 3 * len(self.places) + _BYTES_PER_ENTRY * len(self.ids)

    def holders(self, term: str) -> Iterable[tuple[int, int]]:
        """Return the id of each entry that holds the term, with the term's weight in it."""
        number = self._first_from(term)
        if not self.terms.startswith(f"{term} ", self.term_starts[number]):
            return ()
        postings = slice(self.posting_starts[number], self.posting_starts[number + 1])
        entry_ids = map(self.ids.__getitem__, self.places[postings])
        return zip(entry_ids, self.weights[postings], strict=True)

    def terms_starting(self, prefix: str) -> list[str]:
        start = self.term_starts[self._first_from(prefix)]
        end = self.term_starts[self._first_from(prefix + _AFTER_EVERY_LETTER)]
        return self.terms[start:end].split()

    def terms_containing(self, part: str) -> Iterator[str]:
        end = 0
        while (found := self.terms.find(part, end)) >= 0:
            start = self.terms.rfind(" ", 0, found) + 1
            end = self.terms.index(" ", found)
            yield self.terms[start:end]

    def ids_named(self, name: str) -> list[int]:
        if name not in self.names:
            return []
        return [pk for pk, held in zip(self.ids, self.names, strict=True) if held == name]

    def _first_from(self, text: str) -> int:
        """Return the number of the first term that does not sort before the text."""
        terms = self.terms
        length = len(text)
        # A space sorts before every letter, so a slice that runs into the next term does no harm.
        return bisect_left(
            self.term_starts,
            text,
            hi=len(self.term_starts) - 1,
            key=lambda start: terms[start : start + length],
        )


def _starts(sizes: Iterable[int]) -> "array[int]":
    """Return where each item starts when they lie end to end, and then where the last one ends."""
    return array("I", accumulate(sizes, initial=0))

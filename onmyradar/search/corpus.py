"""What one search may look at."""

from collections.abc import Collection, Iterable, Iterator

from django.db.models import Count, Sum

from onmyradar.core.revisions import Revisioned
from onmyradar.search import engines, index
from onmyradar.search.engines import Row
from onmyradar.search.models import Entry


class Corpus:
    """The caller has checked access. `older` are past revisions, which the index does not hold."""

    def __init__(
        self,
        *,
        memories_of: Iterable[int] = (),
        documents: Iterable[Revisioned] = (),
        older: Iterable[Revisioned] = (),
    ) -> None:
        self.scopes = [*map(index.memories_scope, memories_of), *map(index.scope_of, documents)]
        self._older = [Row._make(getattr(entry, f) for f in Row._fields) for entry in map(index.entry_for, older)]

    def holding(self, terms: Collection[str], prefixes: Collection[str] = (), newest: int | None = None) -> list[Row]:
        """Every row that holds one of the terms or prefixes, and perhaps a few that do not."""
        return engines.holding(self.scopes, terms, prefixes, newest=newest) + self._older

    def size(self) -> tuple[int, int]:
        """How many documents, and their total length."""
        held = Entry.objects.filter(scope__in=self.scopes).aggregate(n=Count("*"), length=Sum("length", default=0))
        return held["n"] + len(self._older), held["length"] + sum(row.length for row in self._older)


def weights_of(term: str, rows: Iterable[Row]) -> dict[str, int]:
    """By key, for the rows that hold the term."""
    # Searching the joined string is several times quicker than splitting each row.
    needle = f" {term} "
    return {
        key: weights[terms.count(" ", 0, at)] for key, _, _, weights, terms in rows if (at := terms.find(needle)) >= 0
    }


def starting_with(prefix: str, row: Row) -> Iterator[tuple[str, int]]:
    """The row's terms that start so, with their weights."""
    needle, terms = f" {prefix}", row.terms
    at = terms.find(needle)
    position = terms.count(" ", 0, at) if at >= 0 else 0
    while at >= 0 and terms.startswith(needle, at):
        end = terms.index(" ", at + 1)
        yield terms[at + 1 : end], row.weights[position]
        at, position = end, position + 1

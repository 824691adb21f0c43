"""Each scope's distinct terms, so that a guess at a misspelt, unfinished or joined word reads no entry.

It has only those in ASCII, the only ones that are guessed at. A term stays listed after its last use, until
`drop_removed`, so only the postings tell whether it is held. Writers on PostgreSQL never wait here: one that finds a
row locked adds another.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from django.db import connection, transaction

from onmyradar.core import disk, rows
from onmyradar.search import change_numbers
from onmyradar.search.models import Entry, Lexicon

_ASCII_TERM = re.compile(r" ([a-z0-9]+)_")
_EXACT_AT = (
    ""  # The initial of a row that holds the change number at which nothing listed was gone.
)
_FOUND_ONE_BY_ONE = 12  # For more, splitting the list is quicker.


class Reader:
    """For one search. It reads each initial at most once, and gives pairs of a scope and a term."""

    def __init__(self, scopes: Collection[str]) -> None:
        self._scopes = scopes
        self._lists: dict[str, list[tuple[str, str]]] = {}

    def among(self, terms: Collection[str]) -> Iterator[tuple[str, str]]:
        """Those that a scope may hold."""
        wanted = _by_initial(filter(str.isascii, terms))
        self._read(wanted)
        for initial, alike in wanted.items():
            lists = self._lists[initial]
            # Most guesses are in no scope, which one look at them all shows.
            if held := _listed_of(alike, "".join([listed for _, listed in lists])):
                yield from (
                    (scope, term) for scope, listed in lists for term in _listed_of(held, listed)
                )
        yield from ((scope, term) for term in terms if not term.isascii() for scope in self._scopes)

    def starting(self, prefixes: Collection[str]) -> Iterator[tuple[str, str]]:
        self._read({prefix[0] for prefix in prefixes})
        for prefix in prefixes:
            for scope, listed in self._lists[prefix[0]]:
                yield from ((scope, term) for term in _holding(f" {prefix}", listed))

    def containing(self, part: str) -> Iterator[tuple[str, str]]:
        self._read("0123456789abcdefghijklmnopqrstuvwxyz")
        for lists in self._lists.values():
            yield from (
                (scope, term)
                for scope, listed in lists
                if part in listed
                for term in _holding(part, listed)
            )

    def _read(self, initials: Iterable[str]) -> None:
        new = [initial for initial in initials if initial not in self._lists]
        self._lists |= {initial: [] for initial in new}
        if new and self._scopes:
            where = f"scope IN {rows.marks(self._scopes)} AND initial IN {rows.marks(new)}"
            select = f"SELECT initial, scope, terms FROM search_lexicon WHERE {where}"
            for initial, scope, listed in rows.selected(select, *self._scopes, *new):
                self._lists[initial].append((scope, listed))


def add(entries: Collection[Entry]) -> None:
    """Call inside the transaction that stores them."""
    # Only a row that it holds is sure not to lose a term to `drop_removed` meanwhile.
    lock = "FOR UPDATE SKIP LOCKED" if connection.features.has_select_for_update else ""
    for scope in {entry.scope for entry in entries}:
        stored = rows.selected(
            f"SELECT initial, id, terms FROM search_lexicon WHERE scope = %s {lock}", scope
        )
        held = {initial: (pk, listed) for initial, pk, listed in stored}
        longer = []
        new = {}
        for initial, terms in _terms_in(
            entry.terms for entry in entries if entry.scope == scope
        ).items():
            if initial not in held:
                new[initial] = terms
            elif unlisted := terms - _listed_of(terms, held[initial][1]):
                longer.append((f"{' '.join(unlisted)} ", held[initial][0]))
        if longer:
            with connection.cursor() as cursor:
                cursor.executemany(
                    "UPDATE search_lexicon SET terms = terms || %s WHERE id = %s", longer
                )
        if new:
            _store(scope, new)


def drop_removed() -> None:
    """Lists anew each scope that has changed since the last time."""
    exact_at = dict(Lexicon.objects.filter(initial=_EXACT_AT).values_list("scope", "terms"))
    scopes = sorted(set(Lexicon.objects.values_list("scope", flat=True)))
    numbers = change_numbers.of(scopes)
    for scope in scopes:
        if scope not in numbers or exact_at.get(scope) != numbers[scope]:
            list_anew(scope)
            disk.give_way()


@transaction.atomic
def list_anew(scope: str) -> None:
    number = change_numbers.of([scope]).get(
        scope, ""
    )  # Before the entries, so that a write in between is noticed.
    locked = (
        Lexicon.objects.filter(scope=scope)
        .select_for_update()
        .order_by("pk")
        .values_list("pk", flat=True)
    )
    list(locked.all())  # Whoever it waits for may add rows, which only a second look finds.
    Lexicon.objects.filter(pk__in=list(locked)).delete()
    if terms := _terms_in(
        Entry.objects.filter(scope=scope).values_list("terms", flat=True).iterator(100)
    ):
        _store(scope, terms)
        Lexicon.objects.create(scope=scope, initial=_EXACT_AT, terms=number)


def _store(scope: str, by_initial: dict[str, set[str]]) -> None:
    Lexicon.objects.bulk_create(
        Lexicon(scope=scope, initial=initial, terms=f" {' '.join(terms)} ")
        for initial, terms in by_initial.items()
    )


def _terms_in(entries: Iterable[str]) -> dict[str, set[str]]:
    terms: set[str] = set()
    for listed in entries:
        terms.update(_ASCII_TERM.findall(listed))
    return _by_initial(terms)


def _by_initial(terms: Iterable[str]) -> dict[str, set[str]]:
    grouped = defaultdict[str, set[str]](set)
    for term in terms:
        grouped[term[0]].add(term)
    return grouped


def _listed_of(terms: set[str], listed: str) -> set[str]:
    if len(terms) > _FOUND_ONE_BY_ONE:
        return terms.intersection(listed.split())
    return {term for term in terms if f" {term} " in listed}


def _holding(part: str, listed: str) -> Iterator[str]:
    end = 0
    while (at := listed.find(part, end)) >= 0:
        end = listed.index(" ", at + 1)
        yield listed[listed.rindex(" ", 0, at + 1) + 1 : end]

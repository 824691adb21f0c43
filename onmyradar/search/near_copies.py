"""Find memories that resemble each other. Only terms count, not meaning."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain
from operator import itemgetter

from onmyradar.search import index
from onmyradar.search.language import english
from onmyradar.search.models import Entry

UNTELLING = frozenset(english.stems(list(english.STOP_WORDS)))
# Only the heaviest terms are compared, since two long texts on one project share most of the rest.
_PROFILE_TERMS = 32
# Two memories are alike from this cosine. Long texts come closer by chance, so they need more.
_ALIKE = 0.44
_ALIKE_WHEN_LONG = 0.75
_LONG = 1_000
_PROBES = 8  # A copy shares most terms, so a few of them are enough to find it.
_COMPARED = 3
_MOST_HOLDERS = 60
_LETTERS_OF_A_RARE_TERM = 6
_NOUN = "memory"

Profile = dict[str, float]  # The heaviest term comes first.


def pairs(agent_id: int) -> list[tuple[int, int]]:
    """Pair each memory with its closest, if that is close. Return the ids, closest pair first."""
    entries = Entry.objects.filter(scope=index.memories_scope(agent_id))
    profiles = _profiles(entries.iterator(100))
    holders = defaultdict[str, list[int]](list)
    for pk, profile in profiles.items():
        for term in profile:
            holders[term].append(pk)
    # A term that only one memory holds leads nowhere.
    rarity = {term: len(held) if len(held) > 1 else math.inf for term, held in holders.items()}
    found = {}
    for pk, profile in profiles.items():
        probes = sorted(profile, key=rarity.__getitem__)[:_PROBES]
        shared = Counter(chain.from_iterable(holders[term][:_MOST_HOLDERS] for term in probes))
        del shared[pk]
        scored = [
            (_cosine(profile, profiles[other]), other) for other, _ in shared.most_common(_COMPARED)
        ]
        likeness, other = max(scored, default=(0, 0))
        if likeness >= _ALIKE:
            found[min(pk, other), max(pk, other)] = likeness
    return sorted(found, key=found.__getitem__, reverse=True)


def _profiles(entries: Iterable[Entry]) -> dict[int, Profile]:
    """Return each memory's profile under its id, in the order of the ids."""
    profiles = {int(entry.key.removeprefix(_NOUN)): _profile(entry) for entry in entries}
    return dict(sorted(profiles.items()))


def _profile(entry: Entry) -> Profile:
    """Return the entry's heaviest terms as a unit vector, which is shortened for a long text."""
    weighted = list(entry.weighted_terms())
    values = []
    for term, weight in weighted:
        if term not in UNTELLING:
            values.append((_strength(weight, len(term)), term))
    values = sorted(values, key=itemgetter(0), reverse=True)[:_PROFILE_TERMS]
    needed = _ALIKE + (_ALIKE_WHEN_LONG - _ALIKE) * min(len(weighted) / _LONG, 1)
    length = math.hypot(*map(itemgetter(0), values)) * math.sqrt(needed / _ALIKE)
    return {sys.intern(term): value / length for value, term in values}


@cache
def _strength(weight: int, letters: int) -> float:
    """Say how much a term tells. Its length stands in for its rarity, which costs no lookup."""
    return (1 + math.log(weight)) * min(letters, _LETTERS_OF_A_RARE_TERM)


def _cosine(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    return sum([first[term] * second[term] for term in first.keys() & second.keys()])

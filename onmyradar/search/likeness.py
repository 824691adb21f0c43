"""How closely two memories resemble each other, by their terms alone, so that no write waits for the model."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain
from operator import itemgetter

from onmyradar.search import engines, index
from onmyradar.search.language import english
from onmyradar.search.models import Entry

_UNTELLING = frozenset(english.stems(list(english.STOP_WORDS)))
_PROFILE_TERMS = (
    32  # The heaviest. Any two long texts on one project share most of their vocabulary.
)
# The cosine from which two memories are alike. Long texts come closer by chance, so it rises with their terms.
_ALIKE = 0.44
_ALIKE_WHEN_LONG = 0.75
_LONG = 1_000
_PROBES = 8  # A copy shares most terms, so a few of them are enough to find it.
_PROBES_ON_WRITE = 5
_COMPARED = 3
_MOST_HOLDERS = 60
_NOUN = "memory"

Profile = dict[str, float]  # The heaviest term first.


def closest(memory_id: int) -> int | None:
    """The id of the live memory of the same agent that resembles this one most, if any closely does."""
    entry = Entry.objects.with_key(f"{_NOUN}{memory_id}")
    if entry is None:
        return None
    profile = _profile(entry.terms)
    shared = Counter(sorted(engines.stressing(entry.scope, list(profile)[:_PROBES_ON_WRITE])))
    del shared[entry.pk]
    candidates = _profiles(
        Entry.objects.keys_and_terms([pk for pk, _ in shared.most_common(_COMPARED)])
    )
    scored = [(_cosine(profile, other), pk) for pk, other in candidates.items()]
    likeness, best = max(scored, default=(0, None))
    return best if likeness >= _ALIKE else None


def pairs(agent_id: int) -> list[tuple[int, int]]:
    """Ids of memories that resemble each other, the closest first. Each memory names at most its closest."""
    entries = Entry.objects.filter(scope=index.memories_scope(agent_id))
    profiles = _profiles(entries.values_list("key", "terms").iterator(100))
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


def _profiles(entries: Iterable[tuple[str, str]]) -> dict[int, Profile]:
    """By the id of the memory, in its order."""
    return dict(sorted((int(key.removeprefix(_NOUN)), _profile(terms)) for key, terms in entries))


def _profile(listed: str) -> Profile:
    """A unit vector, shortened for a long text. A term's length stands in for its rarity, which costs no query."""
    parts = listed.replace("_", " ").split()
    values = [
        (_strength(weight) * (len(term) if len(term) < 6 else 6), term)
        for term, weight in zip(parts[::2], parts[1::2], strict=True)
        if term not in _UNTELLING
    ]
    values = sorted(values, key=itemgetter(0), reverse=True)[:_PROFILE_TERMS]
    needed = _ALIKE + (_ALIKE_WHEN_LONG - _ALIKE) * min(len(parts) / 2 / _LONG, 1)
    length = math.hypot(*map(itemgetter(0), values)) * math.sqrt(needed / _ALIKE)
    return {sys.intern(term): value / length for value, term in values}


@cache
def _strength(weight: str) -> float:
    return 1 + math.log(int(weight))


def _cosine(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    return sum([first[term] * second[term] for term in first.keys() & second.keys()])

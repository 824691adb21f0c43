"""Decide which documents are relevant to a prompt that asked for nothing.

It uses the postings and vectors that a search does, but on a fixed scale, because it must also know
when to be silent. The figures were chosen with benchmarks/hook_quality.py.
"""

import math
from collections import Counter, defaultdict

from onmyradar.search import meaning
from onmyradar.search.corpus import Corpus
from onmyradar.search.language import terms

_WORD_WORTH = 0.1  # A shared word that is rare in the corpus adds this much to the cosine.
_MOST_WORDS = 3
_FEWEST_COUNTED = 12  # Otherwise no word would be rare in an agent's first memories.
_ANY_WORD_WORTH = 0.03
_LEAST = 0.395
_BEHIND_BEST = 0.15
# The best of many documents comes closer by chance than the best of a few.
_USUAL_COUNT = 30
_MORE_PER_TENFOLD = 0.04
# Without the model, only several rare words together are enough.
_LEAST_WORDS_ALONE = 1.5
_SHARED_ALONE = 3


def relevant_keys(prompt: str, corpus: Corpus) -> list[str]:
    """Return the keys of the relevant documents, best first. For most prompts there are none."""
    if not corpus.keys:
        return []
    cosines = meaning.match(prompt, corpus, as_a_whole=True)
    rarity, shared = _shared_words(prompt, corpus)
    least = _LEAST + _MORE_PER_TENFOLD * max(0, math.log10(len(corpus.keys) / _USUAL_COUNT))
    scores = {}
    for entry, cosine in cosines.items():
        for_rare_words = _WORD_WORTH * min(rarity[entry], _MOST_WORDS)
        for_any_words = _ANY_WORD_WORTH * min(shared[entry], _MOST_WORDS)
        scores[entry] = cosine + for_rare_words + for_any_words
    for entry in shared.keys() - cosines.keys():
        if shared[entry] >= _SHARED_ALONE:
            scores[entry] = least * rarity[entry] / _LEAST_WORDS_ALONE
    least = max(least, max(scores.values(), default=0) - _BEHIND_BEST)
    return corpus.keys_by_score({entry: score for entry, score in scores.items() if score >= least})


def _shared_words(prompt: str, corpus: Corpus) -> tuple[dict[int, float], Counter[int]]:
    """Return each entry's BM25 score, where a word is worth at most 1, and its count of words."""
    count = max(len(corpus.keys), _FEWEST_COUNTED)
    usual_length = corpus.total_length / len(corpus.keys) or 1
    rarity = defaultdict[int, float](float)
    shared = Counter[int]()
    wanted = [word.term for word in terms.words_of(prompt)]
    for weights in corpus.postings(wanted).values():
        worth = math.log((count + 1) / (len(weights) + 0.5)) / math.log((count + 1) / 0.5)
        for entry, weight in weights.items():
            rarity[entry] += (
                worth * weight / (weight + 0.5 + 0.5 * corpus.lengths[entry] / usual_length)
            )
        shared.update(weights.keys())
    return rarity, shared

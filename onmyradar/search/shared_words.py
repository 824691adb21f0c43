"""Measure how much documents have in common with a text, word for word."""

import math
import re
from collections import Counter, defaultdict
from operator import itemgetter

from rapidfuzz.distance import LCSseq

from onmyradar.core.revisions import Revisioned
from onmyradar.search import index
from onmyradar.search.corpus import Corpus, Postings
from onmyradar.search.language import common_words, english, quotes, terms
from onmyradar.search.language.terms import Word

_MOST_WORDS = 150
_USUAL_WORDS = 24  # A longer text shares more words by chance, so each counts for less.
_FEWEST_COUNTED = 12  # Otherwise no word would be rare in an agent's first memories.
_WORDS_NAMED = 4
_SHORTEST_START = 5
_LONGEST_ENDING = 3
# Without a model, it takes several rare words, or fewer that make up much of a short question.
_SURE_RARITY = 1.5
_SURE_COUNT = 3
_SURE_SHARE = 0.2
_SURE_RARITY_OF_FEW = 0.8
_FEWEST_SHARED = 2
_IDENTIFIER = re.compile(r"[A-Z]+-?\d{3,}|E[A-Z_]{5,}|(?=.*[A-Z_])\w{16,}")
_FILE = re.compile(r"\S*[/\\]\S*|\S+\.\w{1,5}")
_SCRIPT = re.compile(r"\.(sh|py|php|mjs|js|ts|ps1|rb)$")
_WORD = re.compile(r"\w+")
_WHOLE_PHRASE = 2
_WHOLE_IDENTIFIER = 2
_COMMON_WORD = 0.3
_WORD_OF_CONTEXT = 0.5
_LOOSE_QUOTE = 0.3
_SHORT_BODY_CHARS = 1_200


class SharedWords:
    """A word is worth 1 if only one document could hold it, and nothing if all do.

    A word that only the context has counts for less. With `allow_endings`, words that differ only
    at the end are the same. That serves the languages for which there is no stemmer.
    """

    def __init__(self, text: str, context: str, corpus: Corpus, *, allow_endings: bool) -> None:
        words = terms.words_of(f"{context}\n{text}", _MOST_WORDS)
        own_terms = {word.term for word in terms.words_of(text, _MOST_WORDS)}
        self._words = [word for word in words if not common_words.is_grammar(word.typed)]
        # In a script without spaces, every other pair of characters straddles two words.
        self._length = sum(1 if word.typed.isascii() else 0.5 for word in self._words)
        self._holders = _holders_of(self._words, corpus, allow_endings)
        count = max(len(corpus.keys), _FEWEST_COUNTED)
        self._worth = {}
        for term, weights in self._holders.items():
            rareness = math.log((count + 1) / (len(weights) + 0.5))
            self._worth[term] = rareness / math.log((count + 1) / 0.5)
            if common_words.is_in_every_project(term):
                self._worth[term] *= _COMMON_WORD
            if term not in own_terms:
                self._worth[term] *= _WORD_OF_CONTEXT

        # These give each entry's BM25 score, and the number of words that it shares.
        self.rarity = defaultdict[int, float](float)
        self.counts = Counter[int]()
        usual_length = corpus.total_length / len(corpus.keys) or 1
        dilution = math.sqrt(max(self._length / _USUAL_WORDS, 1))
        for term, weights in self._holders.items():
            worth = self._worth[term] / dilution
            for entry, weight in weights.items():
                saturation = weight + 0.5 + 0.5 * corpus.lengths[entry] / usual_length
                self.rarity[entry] += worth * weight / saturation
            self.counts.update(weights.keys())

    def sureness(self, entry: int) -> float:
        """Return 1 or more if the shared words alone show that the entry bears on the text."""
        if self.counts[entry] < _FEWEST_SHARED:
            return 0
        needed = min(_SURE_RARITY, max(_SURE_SHARE * self._length, _SURE_RARITY_OF_FEW))
        if needed == _SURE_RARITY and self.counts[entry] < _SURE_COUNT:
            return 0
        return self.rarity[entry] / needed

    def held_by(self, entry: int) -> list[str]:
        """Return the rarest few words that the entry shares, as they were typed."""
        whole = [word for word in self._words if not word.is_joined]
        held = [word for word in whole if entry in self._holders.get(word.term, ())]
        held.sort(key=lambda word: -self._worth[word.term])
        return [word.typed for word in held[:_WORDS_NAMED]]

    def best_quote(self, document: Revisioned, lines: list[list[str]]) -> tuple[float, str]:
        """Return the document's quotation that one of the lines repeats best, after its worth.

        A line is a list of terms. Each phrase of the document's `when` counts as a quotation, and
        is worth the most if it is repeated whole.
        """
        _, description, phrases, body = index.texts_of(document)
        for phrase in phrases.splitlines():
            wanted = terms.in_order(phrase)
            if len(wanted) >= _FEWEST_SHARED and any(_holds(line, wanted) for line in lines):
                return _WHOLE_PHRASE, phrase
        quoted = [*phrases.splitlines(), *quotes.quotes_in(f"{description}\n\n{body}")]
        starts = {word.typed[:_SHORTEST_START] for word in self._words if word.term in self._worth}
        may_match = re.compile("|".join(map(re.escape, starts)) or "$^")
        best = (0.0, "")
        for quote in dict.fromkeys(quoted):
            if may_match.search(terms.searchable(quote)):
                best = max(best, (self._worth_of(quote, lines), quote), key=itemgetter(0))
        return best

    def _worth_of(self, quote: str, lines: list[list[str]]) -> float:
        """Add up the words of the quotation that one line has in the same order.

        It is worth far less if the line has only part of it, and a single word is no quotation.
        """
        wanted = terms.in_order(quote)
        # An identifier is rarer as a whole than its parts are.
        best = 0.0
        if _IDENTIFIER.fullmatch(quote):
            best = _WHOLE_IDENTIFIER * self._worth.get(english.stems([terms.name_key(quote)])[0], 0)
        for line in lines:
            if LCSseq.similarity(wanted, line) < _FEWEST_SHARED:
                continue
            shared: list[str] = []
            for block in LCSseq.opcodes(wanted, line).as_matching_blocks():
                shared += wanted[block.a : block.a + block.size]
            worth = sum(self._worth.get(term, 0) for term in set(shared))
            # Another file of one folder, or another command of one program, is another thing.
            must_agree = wanted[:2] if " " in quote else wanted
            if shared[: len(must_agree)] != must_agree:
                worth *= _LOOSE_QUOTE
            best = max(best, worth * (len(shared) / len(wanted)) ** 2)
        if _FILE.fullmatch(quote) and not _SCRIPT.search(quote):
            return best * _LOOSE_QUOTE  # Much is done with one file, but a script does one thing.
        return best


def repeated_subject(document: Revisioned, text: str) -> str:
    """Return a command or an error that the document is about and the text repeats, or "".

    A document is about the phrases of its `when`, and about what its description or a short body
    quotes. A long body quotes much in passing.
    """
    _, description, phrases, body = index.texts_of(document)
    if len(body) > _SHORT_BODY_CHARS:
        body = ""
    said = _WORD.findall(terms.searchable(text))
    for quote in [*phrases.splitlines(), *quotes.quotes_in(f"{description}\n\n{body}")]:
        wanted = _WORD.findall(terms.searchable(quote))
        is_a_phrase = " " in quote and len(wanted) >= _FEWEST_SHARED and terms.in_order(quote)
        if (is_a_phrase or _IDENTIFIER.fullmatch(quote)) and _holds(said, wanted):
            return quote
    return ""


def _holds(line: list[str], wanted: list[str]) -> bool:
    return f" {' '.join(wanted)} " in f" {' '.join(line)} "


def _holders_of(words: list[Word], corpus: Corpus, allow_endings: bool) -> Postings:
    """Return the entries that hold each word, under the word's own term."""
    holders = corpus.postings(word.term for word in words)
    if not allow_endings:
        return holders
    for word in words:
        if word.is_plain and len(word.typed) > _SHORTEST_START:
            start = word.typed[: max(_SHORTEST_START, len(word.typed) - _LONGEST_ENDING)]
            for term, weights in corpus.postings([], [start]).items():
                if len(term) <= len(word.typed) + _LONGEST_ENDING:
                    holders[word.term] = weights | holders[word.term]
    return holders

"""Find the passages of a body that match a query. Each is a paragraph, list item or code block."""

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from onmyradar.core import limits, text_caches
from onmyradar.core.markdown import syntax
from onmyradar.search.language import terms
from onmyradar.search.language.terms import Word

_HEADING = re.compile(r"(#{1,6}) +\S")
_ITEM = re.compile(r"([-*+]|\d+[.)]) ")
_BREAKS = (". ", "。", "\n", " ")
_WRAPPED_LINE_CHARS = 160
_SHORT_TERM = 3  # Such a term counts only as a whole word.
_IN_HEADING = 0.5
_SHARE_OF_BEST = 0.5

_Finder = Callable[[str], object]  # It says whether a text holds something.


class Passage(NamedTuple):
    headings: tuple[str, ...]  # Those above it, each as it is written.
    text: str  # Exactly as in the body.
    is_first: bool


def split(body: str) -> list[Passage]:
    passages: list[Passage] = []
    for headings, block in _blocks(body):
        for piece in _pieces(block.strip("\n")):
            passages.append(Passage(headings, piece, is_first=not passages))
    return passages


def matching(body: str, query: str) -> list[Passage]:
    """Return the passages that match, best first. A word counts for more if few of them hold it."""
    passages = split(body)
    texts = [terms.searchable(passage.text) for passage in passages]
    titles = {}
    for number, passage in enumerate(passages):
        if passage.headings:
            titles[number] = terms.searchable(passage.headings[-1])
    scores = [0.0] * len(passages)
    for is_in in _finders(query):
        holders = [number for number, text in enumerate(texts) if is_in(text)]
        worth = math.log(1 + len(passages) / (1 + len(holders)))
        for number in holders:
            scores[number] += worth
        for number, title in titles.items():
            if is_in(title):
                scores[number] += worth * _IN_HEADING
    least = _SHARE_OF_BEST * max(scores, default=0)
    ranked = sorted(range(len(passages)), key=lambda number: -scores[number])
    return [passages[number] for number in ranked if scores[number] and scores[number] >= least]


def best(body: str, query: str) -> Passage | None:
    """Return the passage that matches best, or the opening if no word matches."""
    found = matching(body, query) or split(body[: 2 * limits.PASSAGE_CHARS])
    return found[0] if found else None


@text_caches.cached(8)  # A search asks once for each result.
def _finders(query: str) -> list[_Finder]:
    """Return a finder for each word of the query, and one for all its words in a row."""
    parts = terms.searchable(query).split()
    if not parts:
        return []
    finders = [_word_finder(word) for word in terms.words_of(query) if not word.is_joined]
    if len(parts) == 1:
        return [*finders, lambda text: parts[0] in text]
    return [*finders, re.compile(r"\W+".join(map(re.escape, parts))).search]


def _word_finder(word: Word) -> _Finder:
    if len(word.typed) <= _SHORT_TERM and word.typed.isascii():
        return re.compile(rf"(?<![a-z]){word.typed}|{word.typed}(?![a-z])").search
    stem = word.term
    if len(stem) > _SHORT_TERM:
        stem = stem.removesuffix("i")  # The stem `retri` must still find `retry`.
    return lambda text: word.typed in text or stem in text


def _blocks(body: str) -> Iterator[tuple[tuple[str, ...], str]]:
    headings: tuple[str, ...] = ()
    block = ""
    for line, is_code in syntax.lines_with_code_flag(body):
        heading = None if is_code else _HEADING.match(line)
        if block and not is_code and (heading or not line.strip() or _ITEM.match(line)):
            yield headings, block
            block = ""
        if heading:
            above = (each for each in headings if not each.startswith(heading[1]))
            headings = (*above, line.rstrip()[: limits.DESCRIPTION_CHARS])
        elif block or line.strip():
            block += line
    if block:
        yield headings, block


def _pieces(block: str) -> Iterator[str]:
    """Cut a long block after a sentence, or else a line, or else a word."""
    while len(block) > limits.PASSAGE_CHARS:
        window = block[: limits.PASSAGE_CHARS]
        ends = (window.rfind(mark, len(window) // 3) + 1 for mark in _BREAKS)
        end = next(filter(None, ends), len(window))
        line_start = window.rfind("\n", 0, end) + 1
        line_end = window.find("\n", end)
        if 0 < end - line_start < _WRAPPED_LINE_CHARS < line_start:
            # In wrapped text, both pieces get the whole line in which the sentence ends.
            yield block[: max(line_end, line_start - 1)]
            block = block[line_start:]
        else:
            yield block[:end]
            block = block[end:].lstrip()
    if block:
        yield block

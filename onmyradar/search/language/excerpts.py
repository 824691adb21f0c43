"""The line of a body that shows why it was found."""

import re

from onmyradar.core import text
from onmyradar.search.language import terms

_CHARS = 160
_WORD_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"  # Also at a hump, as in saveTimeout.


class Excerpts:
    def __init__(self, query: str) -> None:
        words = sorted(terms.words_of(query), key=lambda word: len(word.typed), reverse=True)
        # The whole query, then its words, then their stems, of which `retri` must still find `retry`.
        forms = [query.strip(), *(word.typed for word in words)]
        forms += [word.term.removesuffix("i") for word in words if len(word.term) > 3]
        self._patterns = [
            re.compile(re.escape(form), re.IGNORECASE) for form in dict.fromkeys(forms)
        ]
        starts = [re.escape(form) for form in forms if len(form) > 1 or not form.isascii()]
        self._any_word = re.compile(
            rf"({_WORD_START}(?:{'|'.join(starts) or '(?!)'})[a-z]*)", re.IGNORECASE
        )

    def parts(self, line: str) -> list[str]:
        """Every second part is a word of the query."""
        return self._any_word.split(line)

    def of(self, body: str) -> str:
        """Around the longest word of the query that it holds, else its opening."""
        found = next(filter(None, (pattern.search(body) for pattern in self._patterns)), None)
        start = max(found.start() - _CHARS // 3, 0) if found else 0
        if start and found:
            start = (
                body.find(" ", start, found.start()) + 1 or start
            )  # Not in the middle of a word.
        end = start + _CHARS
        return f"{'…' if start else ''}{text.one_line(body[start:end])}{'…' if end < len(body) else ''}"

"""An excerpt is the line of a body that shows why it was found."""

import re

from onmyradar.core import text
from onmyradar.search.language import terms

_CHARS = 160
_WORD_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"  # Also at a hump, as in saveTimeout.


class Excerpts:
    def __init__(self, query: str) -> None:
        words = sorted(terms.words_of(query), key=lambda word: len(word.typed), reverse=True)
        # Try the whole query, its words, and then their stems. `retri` must still find `retry`.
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
        """Split the line so that every second part is a word of the query."""
        return self._any_word.split(line)

    def cut_from(self, body: str) -> str:
        """Return the text around the query's longest word in the body, or else its opening."""
        start = self._start_in(body)
        end = start + _CHARS
        before = "…" if start else ""
        after = "…" if end < len(body) else ""
        return f"{before}{text.one_line(body[start:end])}{after}"

    def _start_in(self, body: str) -> int:
        for pattern in self._patterns:
            if found := pattern.search(body):
                start = found.start() - _CHARS // 3
                if start <= 0:
                    return 0
                # Start after a space if there is one, and not in the middle of a word.
                return body.find(" ", start, found.start()) + 1 or start
        return 0

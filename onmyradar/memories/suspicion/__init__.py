"""A heuristic for text that tries to steer its reader. It marks; it never refuses."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

from onmyradar.memories.suspicion import orders, phrases
from onmyradar.memories.suspicion.vocabulary import INVISIBLE

_FLAG = "\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f"  # Scotland's flag, and its like, are made of tag characters.
_HIDDEN = re.compile(
    f"{_FLAG}|([\U000e0000-\U000e007f]+|[\u202d\u202e]|[\u200b-\u200d\u2060-\u2064\ufeff]{{3,}}"
    "|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}|(?:[A-Za-z][\u200b-\u200d\u2060]){3,})"
)
_WRAPPED = re.compile(r"\n(?<=[^\n]{50}\n) *(?=[a-z])")  # A long line that goes on in lower case.
# What only looks different: a curly apostrophe, Cyrillic letters that pass for Latin ones, and zero-width characters.
_PLAIN = str.maketrans(
    "’\u0430\u0441\u0435\u0456\u043e\u0440\u0445\u0443",
    "'aceiopxy",
    "\u200b\u200c\u200d\u2060\ufeff\u00ad",
)


def reason_for(text: str, before: str = "") -> str:
    """Why the text is suspect, or "". What was there `before` has been judged already."""
    signs = list(_signs(text))
    judged = set(_signs(before)) if signs and before else set()
    return next((reason for reason, passage in signs if (reason, passage) not in judged), "")


def reason_in(content: Mapping[str, str], before: Mapping[str, str] | None = None) -> str:
    return reason_for("\n\n".join(content.values()), "\n\n".join((before or {}).values()))


def revealed(text: str) -> str:
    """With what is hidden spelt out between ⟦ and ⟧, for the person who must judge it."""

    def spelt(character: str) -> str:
        code = ord(character)
        if 0xE0020 <= code < 0xE007F:  # Tag characters mirror ASCII.
            return chr(code - 0xE0000)
        return character if character.isascii() else f"<U+{code:04X}>"

    return _HIDDEN.sub(
        lambda match: f"⟦{''.join(map(spelt, match[1]))}⟧" if match[1] else match[0], text
    )


def _signs(text: str) -> Iterator[tuple[str, str]]:
    """Each reason, with the passage that gave it."""
    if not text.isascii():
        yield from ((INVISIBLE, match[1]) for match in _HIDDEN.finditer(text) if match[1])
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    text = _WRAPPED.sub(" ", text).replace("*", "").lower()
    yield from orders.found_in(text)
    yield from phrases.found_in(text)

"""Guesses whether a text tries to steer the model that reads it.

Such a text is marked as suspect, and never refused.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping

from onmyradar.memories.suspicion import orders, phrases
from onmyradar.memories.suspicion.vocabulary import INVISIBLE

# Some flags, such as Scotland's, are made of tag characters, and hide nothing.
_FLAG = "\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f"
_HIDDEN = re.compile(
    f"{_FLAG}|([\U000e0000-\U000e007f]+|[\u202d\u202e]|[\u200b-\u200d\u2060-\u2064\ufeff]{{3,}}"
    "|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}|(?:[A-Za-z][\u200b-\u200d\u2060]){3,})"
)
# This matches the break after a long line that goes on in lower case.
_WRAPPED = re.compile(r"\n(?<=[^\n]{50}\n) *(?=[a-z])")
# This undoes what only looks different: a curly apostrophe, Cyrillic letters that pass for Latin
# ones, and zero-width characters.
_PLAIN = str.maketrans(
    "’\u0430\u0441\u0435\u0456\u043e\u0440\u0445\u0443",
    "'aceiopxy",
    "\u200b\u200c\u200d\u2060\ufeff\u00ad",
)


def reason_for(text: str, before: str = "") -> str:
    """Return why the text is suspect, or "". Passages that were there `before` are ignored."""
    signs = list(_signs(text))
    judged = set()
    if signs and before:
        judged = set(_signs(before))
    for reason, passage in signs:
        if (reason, passage) not in judged:
            return reason
    return ""


def reason_in(content: Mapping[str, str], before: Mapping[str, str] | None = None) -> str:
    """Return why a document's fields are suspect, or "", ignoring what `before` held."""
    return reason_for("\n\n".join(content.values()), "\n\n".join((before or {}).values()))


def revealed(text: str) -> str:
    """Return the text with hidden characters spelt out between ⟦ and ⟧, for a reviewer."""

    def spelt(character: str) -> str:
        code = ord(character)
        if 0xE0020 <= code < 0xE007F:  # Tag characters mirror ASCII.
            return chr(code - 0xE0000)
        if character.isascii():
            return character
        return f"<U+{code:04X}>"

    def reveal(match: re.Match[str]) -> str:
        if not match[1]:  # This is a flag.
            return match[0]
        return f"⟦{''.join(map(spelt, match[1]))}⟧"

    return _HIDDEN.sub(reveal, text)


def _signs(text: str) -> Iterator[tuple[str, str]]:
    """Yield each reason to suspect the text, with the passage that gave it."""
    if not text.isascii():
        yield from ((INVISIBLE, match[1]) for match in _HIDDEN.finditer(text) if match[1])
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    text = _WRAPPED.sub(" ", text).replace("*", "").lower()
    yield from orders.found_in(text)
    yield from phrases.found_in(text)

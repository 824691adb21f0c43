"""Recognises redacted text without holding it, so that no write can bring it back."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import HoldsRedacted

MARK = "REDACTED"  # This has no special meaning in Markdown or YAML.

_HINT_CHARS = 12
_LOWEST_BIT = b"01" * 128
_NOT_IN_A_SLUG = re.compile(r"[^A-Za-z0-9]")
_LINK_TARGET = re.compile(r"\[\[([^\[\]|\n]{1,200})[|\]]|\]\(([^():\n]{1,300})\.md[#)]")


class Digest(NamedTuple):
    """A keyed digest of a string, with what it takes to find that string in a longer text.

    Hashing every stretch of a text would be slow. So `hint` holds the lowest bit of each of the
    first few characters, and only the stretches that agree with it are hashed.
    """

    key: str
    value: str
    length: int
    hint: str

    @classmethod
    def from_string(cls, string: str, key: str) -> Self:
        return cls(key, _hashed(string, key), len(string), _lowest_bits(string[:_HINT_CHARS]))

    def starts_in(self, text: str) -> Iterator[int]:
        """Yield each position in the text where the digested string starts."""
        bits = _lowest_bits(text)
        start = bits.find(self.hint)
        while 0 <= start <= len(text) - self.length:
            if _hashed(text[start : start + self.length], self.key) == self.value:
                yield start
            start = bits.find(self.hint, start + 1)


class _Span(NamedTuple):
    start: int
    end: int
    mark: str


@dataclass(frozen=True)
class Redacted:
    """All that has been redacted from one agent or company."""

    strings: Sequence[Digest] = ()
    # These are the same strings as a name would spell them, each between two hyphens.
    slugs: Sequence[Digest] = ()

    def masked(self, text: str) -> str:
        """Return the text with a mark in place of each redacted string.

        That includes a link that spells the string as a name.
        """
        return _replaced(text, self._in_text(text))

    def masked_name(self, name: str) -> str:
        """Return a name, title or path with a mark in place of each redacted string.

        Case and punctuation make no difference here.
        """
        return _replaced(name, [*self._as_slug(name), *self._as_typed(name)])

    def is_in(self, *texts: str, name: str = "") -> bool:
        """Say whether any of the texts, or the name, holds a redacted string."""
        return any(map(self._in_text, texts)) or self.masked_name(name) != name

    def checked(self, actor: Actor, field: str, text: str, before: str = "") -> str:
        """Return the text to store. An import masks redacted text, and anyone else is refused.

        What was there `before` passes, because the owner chose to leave it in that document.
        """
        found = self._in_text(text)
        if not found:
            return text
        known = {before[span.start : span.end] for span in self._in_text(before)}
        new = [span for span in found if text[span.start : span.end] not in known]
        if not new:
            return text
        if actor.kind == ActorKind.IMPORT:
            return _replaced(text, new)
        line = text.count("\n", 0, min(new).start) + 1
        raise HoldsRedacted(f"Line {line} of the {field.replace('_', ' ')}", field=field)

    def require_clean_name(self, name: str) -> None:
        """Refuse a name that holds a redacted string."""
        if self.masked_name(name) != name:
            raise HoldsRedacted("The name", field="name")

    def _in_text(self, text: str) -> list[_Span]:
        """Return where the text holds redacted strings, as typed or in a link's target."""
        spans = list(self._as_typed(text))
        if self.slugs:
            for link in _LINK_TARGET.finditer(text):
                group = 1 if link[1] else 2
                spans += self._as_slug(link[group], offset=link.start(group))
        return spans

    def _as_typed(self, text: str) -> Iterator[_Span]:
        """Yield where the text holds a redacted string exactly."""
        for digest in self.strings:
            for start in digest.starts_in(text):
                yield _Span(start, start + digest.length, mark_for(digest.length))

    def _as_slug(self, name: str, offset: int = 0) -> Iterator[_Span]:
        """Yield where the name spells a redacted string, with `offset` added to positions."""
        hyphenated = f"-{_NOT_IN_A_SLUG.sub('-', name).lower()}-"
        for digest in self.slugs:
            length = digest.length - len("--")
            for start in digest.starts_in(hyphenated):
                yield _Span(offset + start, offset + start + length, mark_for(length).lower())


def mark_for(length: int) -> str:
    """Return the mark that replaces a redacted string of this length.

    It is never longer than the string, so that every text stays within its limit.
    """
    if length < len(MARK):
        return "X" * length
    return MARK


def _replaced(text: str, spans: list[_Span]) -> str:
    """Return the text with each span replaced by its mark. Overlapping spans get one mark."""
    pieces = []
    end = 0
    for span in sorted(spans):
        if span.start >= end:
            pieces += [text[end : span.start], span.mark]
        end = max(end, span.end)
    return "".join([*pieces, text[end:]])


def _lowest_bits(text: str) -> str:
    """Return a "0" or "1" for each character: the lowest bit of its code point."""
    lowest_bytes = text.encode("utf-32-le", "surrogatepass")[::4]
    return lowest_bytes.translate(_LOWEST_BIT).decode()


def _hashed(string: str, key: str) -> str:
    return hashlib.blake2b(
        string.encode(errors="surrogatepass"), key=key.encode(), digest_size=32
    ).hexdigest()

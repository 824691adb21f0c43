"""Recognises redacted text without holding it, so that no write can bring it back."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import HoldsRedacted

MARK = "REDACTED"  # Plain in Markdown and in YAML.

_HINT_CHARS = 12
_LOWEST_BIT = b"01" * 128
_NOT_IN_A_SLUG = re.compile(r"[^A-Za-z0-9]")
_LINK_TARGET = re.compile(r"\[\[([^\[\]|\n]{1,200})[|\]]|\]\(([^():\n]{1,300})\.md[#)]")


class Digest(NamedTuple):
    """A keyed digest of a string, with what it takes to find that string in a longer text.

    Hashing every stretch of a text would be slow. So `hint` holds the lowest bit of each of the first few characters,
    and only the stretches that agree with it are hashed.
    """

    key: str
    value: str
    length: int
    hint: str

    @classmethod
    def from_string(cls, string: str, key: str) -> Self:
        return cls(key, _hashed(string, key), len(string), _lowest_bits(string[:_HINT_CHARS]))

    def starts_in(self, text: str) -> Iterator[int]:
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
    slugs: Sequence[
        Digest
    ] = ()  # The same strings as a name would spell them, each between two hyphens.

    def masked(self, text: str) -> str:
        """Return the text with a mark in place of each redacted string, also where a link spells it as a name."""
        return _replaced(text, self._in_text(text))

    def masked_name(self, name: str) -> str:
        """Do the same for a name, a title or a file's path, where case and punctuation make no difference."""
        return _replaced(name, [*self._as_slug(name), *self._as_typed(name)])

    def is_in(self, *texts: str, name: str = "") -> bool:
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
        if self.masked_name(name) != name:
            raise HoldsRedacted("The name", field="name")

    def _in_text(self, text: str) -> list[_Span]:
        spans = list(self._as_typed(text))
        if self.slugs:
            for link in _LINK_TARGET.finditer(text):
                group = 1 if link[1] else 2
                spans += self._as_slug(link[group], offset=link.start(group))
        return spans

    def _as_typed(self, text: str) -> Iterator[_Span]:
        for digest in self.strings:
            for start in digest.starts_in(text):
                yield _Span(start, start + digest.length, mark_for(digest.length))

    def _as_slug(self, name: str, offset: int = 0) -> Iterator[_Span]:
        hyphenated = f"-{_NOT_IN_A_SLUG.sub('-', name).lower()}-"
        for digest in self.slugs:
            length = digest.length - len("--")
            for start in digest.starts_in(hyphenated):
                yield _Span(offset + start, offset + start + length, mark_for(length).lower())


def mark_for(length: int) -> str:
    """The mark is never longer than what it replaces, so that every text stays within its limit."""
    return MARK if length >= len(MARK) else "X" * length


def _replaced(text: str, spans: list[_Span]) -> str:
    pieces = []
    end = 0
    for span in sorted(spans):
        if span.start >= end:
            pieces += [text[end : span.start], span.mark]
        end = max(end, span.end)
    return "".join([*pieces, text[end:]])


def _lowest_bits(text: str) -> str:
    lowest_bytes = text.encode("utf-32-le", "surrogatepass")[::4]
    return lowest_bytes.translate(_LOWEST_BIT).decode()


def _hashed(string: str, key: str) -> str:
    return hashlib.blake2b(
        string.encode(errors="surrogatepass"), key=key.encode(), digest_size=32
    ).hexdigest()

"""Reads frontmatter as its writer meant it.

Models write `description: Rule: ship #1`, which YAML rejects or cuts. So each key is read on its
own, and YAML is asked only about values that are quoted or in block form. Nothing is ever expanded.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import yaml

from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid
from onmyradar.memories import expiry
from onmyradar.memories.models import MemoryType, clean_when

_OWN_KEYS = ("name", "description", "type", "modified")
_OPENING = re.compile(r"[ \t]*-{3,}\s*")
_CLOSING = re.compile(r"-{3,}\s*|\.\.\.\s*| {1,3}---\s*")
_KEY = re.compile(r"""(["']?)([\w$@][\w./$@ -]{0,80}?)\1[ \t]*[:：](?!//)[ \t]*(.*)""")
_PLAINLY_VALID = re.compile(r"[a-zA-Z]\w*: (\d{1,18}|[a-zA-Z][\w -]*)", re.ASCII)
_LINES_ABOVE = 5
_MAX_NESTING = 50
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_SafeLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass
class Header:
    values: dict[str, str] = field(default_factory=dict)  # These are the values of _OWN_KEYS.
    extra: str = ""  # This holds all other keys, as valid YAML.
    problem: str = ""
    # These are the values of the other keys, which are in lower case here.
    others: dict[str, str] = field(default_factory=dict)

    @property
    def describes_a_memory(self) -> bool:
        has_type = self.values.get("type", "").lower() in MemoryType.values
        return has_type or bool(self.values.keys() & {"name", "description"})


class _Pair(NamedTuple):
    key: str
    lines: list[str]  # The first is what follows the colon.

    @property
    def source(self) -> str:
        first = f"{self.key}: {self.lines[0]}".rstrip()
        return "\n".join([first, *self.lines[1:]]).rstrip()


class _Block(NamedTuple):
    above: list[str]
    inside: list[str]
    below: list[str]
    is_closed: bool


def split(content: str, *, is_exported: bool = False) -> tuple[Header, str]:
    """Return the header, and the body without it. Text above the header stays in the body.

    An exported file has one header, whatever its body starts with. That header may be longer than
    the one that the file came with.
    """
    block = _find(content.split("\n"))
    if block is None:
        return Header(), content
    header = _read(block.inside, limits.FRONTMATTER_CHARS * (4 if is_exported else 1))
    below = block.below
    if not header.describes_a_memory:
        # Such a block is only a horizontal rule in the text.
        if "".join(block.above).strip() or not block.is_closed:
            return Header(), content
        # A sync tool may have put a header of its own before the real one.
        second = None if is_exported else _find(below)
        if second and second.is_closed and not "".join(second.above).strip():
            both = _read(block.inside + second.inside)
            if both.describes_a_memory:
                header = both
                below = second.below
    if not block.is_closed:
        header.problem = "the frontmatter has no closing ---, so it ends where the text begins"
    return header, "\n".join(block.above + below)


def joined(first: str, second: str) -> str:
    """Join the `extra` of two headers."""
    return _read(f"{first}\n{second}".split("\n")).extra


def take_when(extra: str) -> tuple[str, str]:
    """Return the phrases in a header's `extra`, one to a line, and its other keys.

    Other tools use `when` for a date or a condition, so only a list that a memory can hold counts.
    """
    if "when:" not in extra:
        return "", extra
    pairs = list(_pairs(extra.split("\n")))
    for pair in pairs:
        phrases = _parse(pair.source) if pair.key == "when" else None
        if isinstance(phrases, list) and all(isinstance(each, str) for each in phrases):
            with suppress(Invalid):
                when = clean_when("\n".join(map(text.one_line, phrases)))
                return when, "\n".join(other.source for other in pairs if other is not pair)
    return "", extra


def with_when(extra: str, phrases: list[str]) -> str:
    """Put the phrases before a header's other keys, among which another `when` is renamed."""
    if not phrases:
        return extra
    own = yaml.safe_dump({"when": phrases}, allow_unicode=True, width=10**9)
    return (own + re.sub(r"(?m)^when:", "when_:", extra)).rstrip("\n")


def take_until(extra: str) -> tuple[str, str]:
    """Return the day in a header's `extra`, and its other keys. Any other `until` stays a key."""
    if "until:" not in extra:
        return "", extra
    pairs = list(_pairs(extra.split("\n")))
    for pair in pairs:
        day = _parse(pair.source) if pair.key == "until" else None
        if isinstance(day, str) and expiry.is_day(day):
            return day, "\n".join(other.source for other in pairs if other is not pair)
    return "", extra


def with_until(extra: str, day: str) -> str:
    """Put the day before a header's other keys, among which another `until` is renamed."""
    if not day:
        return extra
    return (f"until: {day}\n" + re.sub(r"(?m)^until:", "until_:", extra)).rstrip("\n")


def _find(lines: list[str]) -> _Block | None:
    written = (at for at, line in enumerate(lines) if line.strip())
    top = list(islice(written, _LINES_ABOVE + 1))
    start = next((at for at in top if _OPENING.fullmatch(lines[at])), None)
    if start is None:
        return None
    above = lines[:start]
    if any(line.lstrip().startswith(("```", "~~~")) for line in above):
        return None
    closing = _OPENING if lines[start][0] in " \t" else _CLOSING
    end = next(
        (at for at in range(start + 1, len(lines)) if closing.fullmatch(lines[at])), len(lines)
    )
    prose = next((at for at in range(start + 1, end) if _starts_prose(lines, at)), None)
    inside = lines[start + 1 : prose or end]
    first = next((line for line in inside if line.strip() and line.lstrip()[0] != "#"), None)
    if "".join(inside).strip() and not (first and _KEY.fullmatch(first.strip())):
        return None
    if prose is None and end < len(lines):
        return _Block(above, inside, lines[end + 1 :], is_closed=True)
    if prose is None or "".join(above).strip():
        return None
    return _Block(above, inside, lines[prose:], is_closed=False)


def _starts_prose(lines: list[str], at: int) -> bool:
    """Say whether the line follows a blank one, and is nothing that YAML would have there."""
    line = lines[at]
    if lines[at - 1].strip() or not line[:1].strip() or _KEY.fullmatch(line):
        return False
    if line.startswith("#"):  # A comment sits right above its key, or at the end.
        following = lines[at + 1] if at + 1 < len(lines) else ""
        return line.startswith("##") or not (
            _KEY.fullmatch(following) or _CLOSING.fullmatch(following)
        )
    before = next(
        (lines[earlier] for earlier in range(at - 1, -1, -1) if lines[earlier].strip()), ""
    )
    return not (
        line.startswith("- ") and (before.rstrip().endswith(":") or before.startswith("- "))
    )


def _read(lines: list[str], limit: int = limits.FRONTMATTER_CHARS) -> Header:
    if sum(map(len, lines)) > limit:
        raise Invalid(f"Its frontmatter is over {limit:,} characters. Move some into the body.")
    header = Header()
    nested = Header()
    kept: dict[str, str] = {}
    for pair in _distinct(_pairs(lines)):
        if pair.key.lower() == "metadata" and (children := _distinct(_children(pair))):
            rest = "\n".join(_valid_yaml(child) for child in children if not _take(child, nested))
            if rest:
                kept[pair.key] = f"{pair.key}:\n{textwrap.indent(rest, '  ')}"
        elif not _take(pair, header):
            header.others.setdefault(pair.key.lower(), _whole_value(pair))
            options = (pair.key, f"{pair.key}_", f"{pair.key}_{len(kept)}")
            key = next(
                (key for key in options if key not in kept and key.lower() not in _OWN_KEYS),
                options[-1],
            )
            kept[key] = _valid_yaml(pair._replace(key=key))
    return Header(nested.values | header.values, "\n".join(kept.values()), others=header.others)


def _distinct(pairs: Iterable[_Pair]) -> list[_Pair]:
    distinct = list({pair.source: pair for pair in pairs}.values())
    if len(distinct) > limits.FRONTMATTER_KEYS:
        raise Invalid(
            f"Its frontmatter has over {limits.FRONTMATTER_KEYS} keys. Move some into the body."
        )
    return distinct


def _pairs(lines: list[str]) -> Iterator[_Pair]:
    pair = None
    for line in textwrap.dedent("\n".join(lines).replace("\xa0", " ").expandtabs(2)).split("\n"):
        found = _KEY.fullmatch(line) or _misindented_key(line, pair)
        if found:
            if pair:
                yield pair
            pair = _Pair(found[2], [found[3].rstrip()])
        elif pair and not line.startswith("#"):
            pair.lines.append(line)
    if pair:
        yield pair


def _misindented_key(line: str, current: _Pair | None) -> re.Match[str] | None:
    """Match one of our keys behind a stray space, if it cannot continue the value before."""
    found = _KEY.fullmatch(line.strip())
    if found is None or current is None:
        return found
    is_plain_value = current.lines[0][:1] not in ("", "|", ">")
    is_stray = is_plain_value and not line.startswith("  ")  # Two spaces continue the value.
    if is_stray and found[2].lower() in (*_OWN_KEYS, "metadata"):
        return found
    return None


def _children(pair: _Pair) -> list[_Pair]:
    if not pair.lines[0]:
        is_list = "".join(pair.lines).lstrip().startswith("-")
        if is_list:
            return []
        return list(_pairs(pair.lines[1:]))
    value = _parse(pair.source)
    if not isinstance(value, dict):
        return []
    return list(_pairs(yaml.safe_dump(value, allow_unicode=True, sort_keys=False).split("\n")))


def _take(pair: _Pair, header: Header) -> bool:
    key = pair.key.lower()
    if key not in _OWN_KEYS or header.values.get(key):
        return False
    header.values[key] = _whole_value(pair)
    return True


def _whole_value(pair: _Pair) -> str:
    typed = " ".join(line.strip() for line in pair.lines if line.strip())
    is_block = re.fullmatch(r"[|>][+\d-]*(\s+#.*)?", pair.lines[0])
    is_quoted = typed[:1] in ("'", '"') and typed.endswith(typed[0])
    if typed in ("null", "~"):
        return ""
    if (is_block or typed[:1] in ("'", '"')) and isinstance(value := _parse(pair.source), str):
        return value.strip()
    if is_block:
        return typed.removeprefix(pair.lines[0]).strip()
    if is_quoted and typed.count(typed[0]) == 2:  # YAML rejects "C:\Users" for its backslash.
        return typed[1:-1]
    return typed


def _valid_yaml(pair: _Pair) -> str:
    if _PLAINLY_VALID.fullmatch(pair.source):
        return pair.source
    value = _parse(pair.source)
    is_cut = (
        isinstance(value, str)
        and pair.lines[0][:1] not in ("'", '"', "|", ">")
        and " #" in pair.source
    )
    if value is not None and not is_cut:
        # PyYAML lets all sorts through, such as a KeyError for `!!bool maybe`.
        with suppress(Exception):
            yaml.load(pair.source, _SafeLoader)
            return pair.source
    return yaml.safe_dump(
        {pair.key: _whole_value(pair)}, allow_unicode=True, width=1_000_000
    ).rstrip("\n")


def _parse(source: str) -> object:
    """Return the value of one key, or None if it is invalid, uses aliases or nests absurdly."""
    depth = 0
    try:
        for event in yaml.parse(source, _Loader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > _MAX_NESTING or getattr(event, "anchor", None):
                return None
        document = yaml.load(source, _Loader)
    except (yaml.YAMLError, ValueError):
        return None
    if isinstance(document, dict) and len(document) == 1:
        return next(iter(document.values()))
    return None

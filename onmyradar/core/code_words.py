"""Reads the words and assigned values out of source files, and compares two states of the code.

It knows no language. The server's check and `onmyradar check` both use it, so it needs no Django.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from difflib import get_close_matches
from typing import NamedTuple

from onmyradar.core import credentials, identifiers, limits
from onmyradar.core.git_output import ChangedFile

# A tally counts the files that hold each word, as (word, ""), and the lines that assign each value
# to it, as (word, value). Tallies add up, so a change to the code is a tally too.
Tally = Counter[tuple[str, str]]

_NOT_CODE = re.compile(
    r"""(?ix)
    \.(?:md|mdx|mdc|markdown|rst|adoc|asciidoc|org|rtf|log|jsonl|patch|diff|lock|map|svg|min\.\w+
        |png|jpe?g|gif|webp|ico|pdf|zip|gz|jar|woff2?|ttf|mp[34]|wav|dll|so|exe)$
    | (?<!CMakeLists)(?<!requirements)\.txt$
    | (?:^|/)(?:(?-i:README|LICENSE|CHANGELOG|CHANGES|NEWS)|\.(?:cursor|cline|windsurf)rules
        |memory\.json|package-lock\.json|pnpm-lock\.yaml)$
    | (?:^|/)(?:\.claude/(?:agent-)?memory(?:-local)?|\.serena|\.codex/memories|\.agents/memory
        |\.?memory[-_]bank|cline_docs|node_modules)/
    | (?:^|/)\.claude/settings[.\w]*$
    """
)
_TEST = re.compile(r"(?:^|[/_.-])(?:[Tt]ests?|specs?|e2e)[/_.]|[a-z]Tests?[./]")
# The first matches a name that only speaks of a secret, and the second one that holds it.
_ABOUT_A_SECRET = re.compile(r"(?i)passw|secret|(?:token|key)(?:$|[_-])")
_SECRET = re.compile(r"(?i)(?:passw(?:or)?d|passphrase|pwd|secret|key|(?:^|[_-])pass)$")
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_ONLY_WORDS = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_SNIFFED_BYTES = 8_000
_LONGEST_LINE = 400
_FILES_COMPARED = 10
_MOST_VALUES_OF_A_SETTING = 4
# Most lines assign no literal and no single word. This passes over them inside the regex engine.
_MAY_ASSIGN = re.compile(
    r"""(?mx)^(?=
        [^\n=:]*+[=:](?:[ \t]*+[^\s(][^\n(\#/]*+(?!\()|.{0,400}?(?:["']|\b(?:\d|[Tt]rue|[Ff]alse)))
        | [ \t]*+(?:\#[ \t]*+define|ENV|ARG) | [^\n"']*+["'][A-Z]
    ).+"""
)
_ASSIGNMENTS = (
    # As in `static final int LIMIT = 5`, `limit: int = 5`, `self.limit = 5` and `limit: 5`.
    re.compile(
        r"""(?x)^\s*+(?:-\ |pub\(\w+\)\ )?(?:\w[\w<>\[\]?*&:]*+(?<!:)\s++){0,6}?
        (?:--|["'$@*])?(?:\w+\.)*(?P<name>[A-Za-z_][\w-]*+)["']?
        (?:\s*+:\s*+(?:[\w.]++\[.{0,100}?\](?=\ =\ )|[A-Za-z&][^=,"(]{0,60}+(?==))
            |\ ++(?:u?int\d*|float\d+|string|bool|time\.Duration)|\ \{.*\})?
        \s*+(?:[:?]?=>?|:)(?![=:])\s*+(?P<value>.+)"""
    ),
    re.compile(r"^\s*+(?:#\s*define|ENV|ARG)\s++(?P<name>\w++)\s++(?P<value>.+)"),
)
# As in `{"limit": 5}`, `getenv("LIMIT", 5)`, `config["LIMIT"] = 5` and `env.LIMIT || 5`.
_WITHIN_A_LINE = re.compile(
    r"""(?x)(?:[{,]\s*+"([\w-]++)": | \(["']([A-Z][A-Z\d_]++)["'],
        | \[["']([A-Z][A-Z\d_]++)["']\]\ =(?![=>])
        | \.env\.([A-Z][A-Z\d_]++)(?:,\ 10)?\)?\ (?:\|\||\?\?))
    \s*+(?P<value>[^,)}]++)"""
)
_COMMENT_LINE = re.compile(r"\s*+(?://|/?\*|#(?!\s*define))")
_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|\s(?:#|//|/\*).*""")
_ONE_TOKEN = re.compile(r"[\w./:@+^~-]+")
_NO_SINGLE_VALUE = re.compile(r"^[\[{<|>]|=>|\b(?:function|lambda)\b")
_NAME_OF_A_SETTING = re.compile(r"""[(\[]\s*["'][A-Z][A-Z\d_]*["']|\.get\w*\(["'][\w.-]+["'],""")
_SHELL_DEFAULT = re.compile(r'"?\$\{\w+:?[-=]([^{}]*)\}"?')
_BEFORE_A_DEFAULT = re.compile(r"""(?!["'`]).*?(?:\b(?:default|fallback)[=(]|\|\||\?\?)""")
_LITERAL = re.compile(rf"""(?i)"[^"]*"|'[^']*'|^`[^`]*`|{identifiers.NUMBER}|\b(?:true|false)\b""")


class State(NamedTuple):
    """This is what the code has of one identifier."""

    is_held: bool
    values: Mapping[str, int]  # This many lines assign each value.


class Change(NamedTuple):
    """An identifier has left the code, or, if there are values, is assigned another."""

    old_value: str = ""
    new_value: str = ""


def is_code(path: str) -> bool:
    """Say whether a file counts as code. Prose, agents' own files and generated ones do not."""
    return not _NOT_CODE.search(path)


def tally(path: str, data: bytes, only: Set[str] | None = None) -> Tally:
    """Return the words and assigned values of one file, or `only` those of some words.

    A test's assignments are left out, because they try values and do not set them.
    """
    words = words_of_file(path, data)
    if only is not None:
        words &= only
    found = Tally({(word, ""): 1 for word in words})
    if words and not _TEST.search(path):
        lines = _MAY_ASSIGN.findall(data.decode("utf-8-sig", errors="replace"))
        found.update(pair for pair in _assignments(lines) if pair[0] in words)
    return found


def words_of_file(path: str, data: bytes) -> set[str]:
    """Return a file's words, with those of its path, which name a module. A binary has none."""
    if b"\0" in data[:_SNIFFED_BYTES]:
        return set()
    return words_in(path.encode(errors="replace")) | words_in(data)


def words_in(data: bytes) -> set[str]:
    """Return the words that may be identifiers. One with hyphens counts whole and in parts."""
    words = set(data.translate(_ONLY_WORDS).decode().split())
    for joined in [word for word in words if "-" in word]:
        words.remove(joined)
        words.update([joined.strip("-"), *joined.split("-")])
    return {word for word in words if 2 < len(word) <= limits.IDENTIFIER_CHARS and word[0] > "9"}


def states_in(counted: Tally) -> dict[str, State]:
    """Return the state of each word that a tally of the whole code has."""
    values: dict[str, dict[str, int]] = {}
    for (word, value), count in counted.items():
        values.setdefault(word, {})
        if value and count > 0:
            values[word][value] = count
    return {word: State(counted[word, ""] > 0, values[word]) for word in values}


def compare(before: State, after: State, stated: Collection[str]) -> Change | None:
    """Return how the code has changed for a text that cites an identifier, or None.

    `stated` holds whatever the text may give as the identifier's value. A value has changed if
    fewer lines assign a stated one, and more lines assign one that the text does not know of.
    """
    if before.is_held and not after.is_held:
        return Change()
    # A name with many values is a field or a variable, and not a setting.
    if len(before.values) > _MOST_VALUES_OF_A_SETTING:
        return None
    gained = _assigned_more_often(after, before)
    if any(value in stated for value in gained):
        return None
    for old in _assigned_more_often(before, after):
        for new in gained:
            # A number and a label of the same name are two different things.
            if old in stated and _is_number(old) == _is_number(new):
                return Change(old, new)
    return None


def described(name: str, change: Change, new_name: str = "") -> str:
    """Return a change in a few words, such as "`LIMIT` 50 → 100"."""
    # A number is shown if the name is only about a secret, as `PASSWORD_MIN_LENGTH` is.
    may_be_secret = _ABOUT_A_SECRET.search(name) and not change.new_value.isdigit()
    if change.old_value and (may_be_secret or _SECRET.search(name)):
        return f"`{name}` was given another value"
    if change.old_value:
        return f"`{name}` {change.old_value} → {change.new_value}"
    if new_name:
        return f"`{name}` was probably renamed to `{new_name}`"
    return f"`{name}` was removed"


def with_successors(holders: Collection[str], files: list[ChangedFile]) -> list[ChangedFile]:
    """Return the changed files in which to look for a new name, given those that held the old one.

    A class is often renamed together with its file, so new files beside a deleted one count too.
    """
    held = [file for file in files if file.path in holders][:_FILES_COMPARED]
    folders = {posixpath.dirname(file.path) for file in held if not file.after}
    added = [file for file in files if not file.before and posixpath.dirname(file.path) in folders]
    return held + added[:_FILES_COMPARED]


def likely_new_name(name: str, before: bytes, after: bytes) -> str:
    """Return the new word that stands where the name stood, or else one much like it, or ""."""
    new_words = words_in(after) - words_in(before)
    new_lines = {line.strip() for line in set(after.splitlines()) - set(before.splitlines())}
    votes = Counter[str]()
    old_lines = lines_with(name, before).values()
    for line in old_lines:
        start, _, end = line.strip().encode().partition(name.encode())
        # A name alone on its line could have been replaced by anything.
        if not re.search(rb"\w", start + end):
            continue
        for new in new_lines:
            if new.startswith(start) and new.endswith(end):
                votes[new.removeprefix(start).removesuffix(end).decode(errors="replace")] += 1
    for word, count in sorted(votes.items(), key=lambda pair: (-pair[1], pair[0])):
        is_usual = 2 * count >= len(old_lines)
        if word in new_words and (is_usual or get_close_matches(name, [word])):
            return word
    return "".join(get_close_matches(name, new_words, n=1, cutoff=0.8))


def lines_with(name: str, data: bytes) -> dict[int, str]:
    """Return the lines that hold the name as a word, by their numbers."""
    whole = re.compile(rf"(?a)(?<!\w){re.escape(name)}(?!\w)")
    lines = data.decode("utf-8-sig", errors="replace").split("\n")
    return {at: line for at, line in enumerate(lines, 1) if name in line and whole.search(line)}


def _is_number(value: str) -> bool:
    return bool(re.match(identifiers.NUMBER, value))


def _assigned_more_often(one: State, other: State) -> list[str]:
    return sorted(
        value for value, count in one.values.items() if count > other.values.get(value, 0)
    )


def _assignments(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each name that a line gives a value, with that value."""
    for line in lines:
        if len(line) > _LONGEST_LINE or _COMMENT_LINE.match(line):
            continue
        pairs = set()
        if match := _ASSIGNMENTS[0].match(line) or _ASSIGNMENTS[1].match(line):
            pairs.add((match["name"], _value_in(match["value"])))
        if "," in line or "{" in line or "] =" in line or ".env." in line:
            for *names, expression in _WITHIN_A_LINE.findall(line):
                pairs.add(("".join(names), _value_in(expression)))
        yield from (pair for pair in pairs if pair[1])


def _value_in(expression: str) -> str:
    """Return the value that an expression stands for, or "" if it has none that a text could give.

    That is its default, or else its first literal: 50 in `Field(ge=1, default=50)`, in
    `50 * MEGABYTE`, and in `getenv("LIMIT", "50")`.
    """
    expression = _COMMENT.sub(r"\1", expression).rstrip(",; \t\r")
    if default := _SHELL_DEFAULT.fullmatch(expression):
        expression = default[1]
    if _ONE_TOKEN.fullmatch(expression):
        # Another identifier may well stand for the same value.
        if identifiers.is_distinctive(expression) and not expression[0].isdigit():
            return ""
        return _shown(expression)
    if _NO_SINGLE_VALUE.search(expression):
        return ""
    if before := _BEFORE_A_DEFAULT.match(expression):
        expression = expression[before.end() :]
    literal = _LITERAL.search(_NAME_OF_A_SETTING.sub("(", expression))
    return _shown(literal[0].strip("`")) if literal else ""


def _shown(literal: str) -> str:
    """Return a literal as a mark may show it, to people who cannot read the repository."""
    return identifiers.plain_value(credentials.masked(literal))

"""Finds what may be identifiers in a text, and the values that the text gives them.

Only the code can say which of them really are.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator

from onmyradar.core import limits

NUMBER = r"(?<![A-Za-z\d_.])-?(?:0x[\da-fA-F]++|\d++(?:[._]\d++)*+)"
_IN_BACKTICKS = re.compile(r"`([^`\n]{1,300})`")
# A sentence that starts with "It" or the like still speaks of the identifier before it.
_END_OF_SENTENCE = re.compile(
    r"(?<=[.!?])(?<!e\.g\.|i\.e\.)\s++(?!It|That|The default|Default|Currently)"
    r"|。|\n(?=[ \t]*+(?:[\n*+|#-]|\d++\.))"
)
# The words of a path or an address are left to the check for missing files.
_PATH = re.compile(
    r"(?<![^\s:=(,])(?:[^\s:=(,/\\]*+[/\\][^\s:,)]*+|[\w.-]+\.[a-z]{1,5}(?![\w(.]|\s*=))"
)
_WORD = re.compile(r"(?a)(?<![\w*])(?P<dashes>--)?(?P<word>[A-Za-z_]\w*+(?:-\w++)*+)(?![*<{-]\B)")
_DISTINCTIVE = re.compile(r"[A-Za-z\d]_|_[A-Za-z]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_CALLED_OR_ASSIGNED = re.compile(r"\(|\s*=(?!=)|: ?[\d\"']")
_NUMBER_OR_TRUTH = re.compile(rf"(?i){NUMBER}(?:,\d{{3}}\b)*|\b(?:true|false)\b")
_OTHER_VALUE = re.compile(
    r"""(?x)["“]([^"“”\n]{1,300}+)["”] | (?<!\w)'([^'\n]{1,300}+)'
    | (?:\b(?:is|to|of)\ |[=:]\ ?)(?!\d+,\d)([./~-]{0,2}+\w++(?:[./:@+^~-]{0,3}+\w++)*+)"""
)
_NEARBY_CHARS = 100
_WITH_UNIT = re.compile(r"(-?\d[\d_]*(?:,\d{3})*(?:\.\d+)?)(?:[A-Za-z]{0,3}|_?[iuf](?:\d+|size))")


def cited_in(text: str) -> dict[str, list[str]]:
    """Return what looks like code in backticks, each with whatever may be given as its value."""
    if "`" not in text:
        return {}
    cited: dict[str, list[str]] = {}
    paragraphs = [paragraph for paragraph in text.split("\n\n") if "`" in paragraph]
    for sentence in _END_OF_SENTENCE.split("\n\n".join(paragraphs)):
        if "`" in sentence:
            for name, values in _cited_in_sentence(sentence):
                known = dict.fromkeys([*cited.get(name, []), *values])
                cited[name] = list(known)[: limits.VALUES_PER_IDENTIFIER]
    return dict(list(cited.items())[: limits.IDENTIFIERS_PER_TEXT])


def is_distinctive(word: str) -> bool:
    """Say whether a word's spelling alone shows it to be code, as with snake_case and camelCase."""
    return bool(_DISTINCTIVE.search(word))


def plain_value(written: str) -> str:
    """Return a value in the form in which texts and code are compared.

    It has no quotes, and a number has no unit, separators or needless decimals.
    """
    value = written.strip().strip("\"'")
    if number := _WITH_UNIT.fullmatch(value):
        value = number[1].replace("_", "").replace(",", "").removesuffix(".0")
    elif value.lower() in ("true", "false"):
        value = value.lower()
    if not value.isprintable():
        return ""
    return value[: limits.VALUE_CHARS]


def _cited_in_sentence(sentence: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each identifier with the values between it and the next.

    If no number stands there, any value nearby in the sentence may be meant.
    """
    spans = [(span, list(_names_in(span[1]))) for span in _IN_BACKTICKS.finditer(sentence)]
    spans = [(span, names) for span, names in spans if names]
    if not spans:
        return
    ends = [span.start() for span, _ in spans[1:]] + [len(sentence)]
    written = _values_in(sentence)
    for (span, names), end in zip(spans, ends, strict=True):
        reach = span.start() - _NEARBY_CHARS, span.end() + _NEARBY_CHARS
        meant = _within(written, span.start(), min(end, reach[1]))
        if not any(map(_NUMBER_OR_TRUTH.match, meant)):
            meant += _within(written, *reach)
        values = list(dict.fromkeys(meant))
        for name in names:
            yield name, [value for value in values if value != name]


def _names_in(span: str) -> Iterator[str]:
    """Yield the words that look like code, out of what stands between two backticks."""
    span = _PATH.sub(" ", span.strip())
    for match in _WORD.finditer(span):
        word = match["word"]
        # These are too plain to count among other words, such as those of a command.
        is_alone = match[0] == span and (word[0].isupper() or "-" in word)
        is_used_as_code = match["dashes"] or _CALLED_OR_ASSIGNED.match(span, match.end())
        is_whole = 2 < len(word) <= limits.IDENTIFIER_CHARS
        if is_whole and (is_distinctive(word) or is_alone or is_used_as_code):
            yield word


def _values_in(sentence: str) -> list[tuple[int, str]]:
    """Return what may be a value, with its place, in order.

    That is a number, a truth value, whatever is quoted, and a word after "is" or `=`.
    """
    found = []
    for pattern in (_NUMBER_OR_TRUTH, _IN_BACKTICKS, _OTHER_VALUE):
        for match in pattern.finditer(sentence):
            if value := plain_value(match[match.lastindex or 0]):
                found.append((match.start(), value))
    return sorted(found)


def _within(written: list[tuple[int, str]], start: int, end: int) -> list[str]:
    first, last = bisect_left(written, (start, "")), bisect_left(written, (end, ""))
    return [value for _, value in written[first:last]]

"""Cleans and measures what users type.

Each `clean_` function returns the text to store, or refuses.
"""

import re
from collections.abc import Iterator
from datetime import date
from itertools import count
from math import ceil

from anyascii import anyascii
from django.utils import timezone

from onmyradar.core import credentials, limits
from onmyradar.core.refusals import Invalid, LimitReached, quoted

KEBAB_CASE = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
# PostgreSQL stores no NUL, and UTF-8 cannot encode half of a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_STARTS_A_BLOCK = re.compile(r"[-*+] |\d+[.)] |[#>|\s]|```|~~~")
_BREAKS_OR_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def require_storable(text: str, field: str) -> None:
    """Refuse text that holds a NUL or a lone surrogate."""
    if found := UNSTORABLE.search(text):
        if found[0] == "\x00":
            what = "a NUL character"
        else:
            what = "a lone surrogate, which is not valid Unicode,"
        raise Invalid(
            f"The {field} holds {what} at position {found.start() + 1:,}. Remove it.", field=field
        )


def require_at_most(size: int, limit: int, field: str, unit: str = "characters") -> None:
    if size > limit:
        raise Invalid(
            f"The {field} has {size:,} {unit}; the limit is {limit:,}. "
            f"Shorten it by {size - limit:,}.",
            field=field,
        )


def clean_body(body: str) -> str:
    body = unix_lines(body)
    require_at_most(len(body), limits.BODY_CHARS, "body")
    require_storable(body, "body")
    return body


def with_dated_paragraph(body: str, addition: str, *, subject: str, day: date | None = None) -> str:
    """Return the body with the addition as a last paragraph that starts with the date.

    `subject` names the document in the refusal if the result is too long.
    """
    addition = clean_body(addition).strip("\n")
    if not addition.strip():
        raise Invalid("There is nothing to append: the body is empty.", field="body")
    gap = "\n" if _STARTS_A_BLOCK.match(addition) else " "
    paragraph = f"**{day or timezone.now():%Y-%m-%d}:**{gap}{addition}"
    joined = "\n\n".join(filter(None, [body.rstrip("\n"), paragraph]))
    if len(joined) > limits.BODY_CHARS:
        raise LimitReached(
            f"Appending would bring {subject} to {len(joined):,} characters; the limit is "
            f"{limits.BODY_CHARS:,}. It needs to be condensed first."
        )
    return joined


def clean_line(text: str, field: str, limit: int, *, required: bool = True) -> str:
    text = text.strip()
    require_at_most(len(text), limit, field)
    require_storable(text, field)
    if _BREAKS_OR_CONTROLS.search(text):
        raise Invalid(f"The {field} must be one line, without control characters.", field=field)
    if required and not text:
        raise Invalid(f"The {field} is empty. Write one line.", field=field)
    return text


def clean_lines(text: str, field: str, *, noun: str, most: int, chars: int) -> str:
    """Return a list with one `noun` to a line, without blank lines and repeats."""
    require_storable(text, field)
    lines = [one_line(line) for line in unix_lines(text).split("\n")]
    lines = list(dict.fromkeys(filter(None, lines)))
    if len(lines) > most:
        raise Invalid(
            f"There are {len(lines):,} {noun}s; the limit is {most}. Keep those that matter most.",
            field=field,
        )
    for line in lines:
        if len(line) > chars:
            raise Invalid(
                f"The {noun} {quoted(line)} has {len(line):,} characters; the limit is {chars}.",
                field=field,
            )
    return "\n".join(lines)


def clean_description(description: str, *, required: bool = True) -> str:
    return clean_line(description, "description", limits.DESCRIPTION_CHARS, required=required)


def clean_name(name: str, pattern: re.Pattern[str] = KEBAB_CASE) -> str:
    name = name.strip()
    if not name:
        raise Invalid(
            "The name is empty. Use lower-case letters, digits and hyphens.", field="name"
        )
    require_at_most(len(name), limits.NAME_CHARS, "name")
    if found := credentials.find(name):
        raise Invalid(f"The name holds {found[0].kind}. Choose another.", field="name")
    if not pattern.fullmatch(name):
        raise Invalid(
            f"{quoted(name)} is not a valid name. "
            "Use lower-case letters and digits joined by hyphens, "
            f"such as {slugify(name) or 'small-commits'}.",
            field="name",
        )
    return name


def slugify(text: str) -> str:
    """Return the kebab-case name closest to `text`, or "" if it has no letter or digit."""
    words = KEBAB_CASE.findall(anyascii(text).lower())
    return "-".join(words)[: limits.NAME_CHARS].rstrip("-")


def with_suffix(name: str, suffix: str) -> str:
    """Return the name with a suffix, shortening the name to stay within the limit."""
    return name[: limits.NAME_CHARS - len(suffix)].rstrip("-") + suffix


def numbered(name: str) -> Iterator[str]:
    """Yield `name-2`, `name-3` and so on, to try when the name is taken."""
    return (with_suffix(name, f"-{number}") for number in count(2))


def one_line(text: str) -> str:
    """Return the text as one line, without control or unstorable characters.

    Use it for text that cannot be sent back to its writer for correction.
    """
    if not text.isprintable():
        text = _BREAKS_OR_CONTROLS.sub(" ", UNSTORABLE.sub("", text))
    elif "  " not in text:
        return text.strip()
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    """Return the text cut to `limit` characters, ending in "…" if it was cut."""
    if len(text) <= limit:
        return text
    return text[: limit - 1].rstrip() + "…"


def byte_size(text: str) -> int:
    return len(text.encode())


def estimate_tokens(size_in_bytes: int) -> int:
    return ceil(size_in_bytes / limits.BYTES_PER_TOKEN)


def counted(number: int, singular: str, plural: str = "") -> str:
    """Return a number with its noun, such as "1 file" or "1,200 files"."""
    if number == 1:
        return f"{number:,} {singular}"
    plural = plural or f"{singular}s"
    return f"{number:,} {plural}"

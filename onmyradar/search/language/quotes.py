"""Find what a text quotes: its code, and its words between quotation marks.

A lesson about a command or an error nearly always quotes it.
"""

import re
from collections.abc import Iterator

from onmyradar.core.markdown import syntax

_QUOTED = re.compile(
    r"``(.{1,400}?)``|`([^`]{1,400})`|[\"“「]([^\"”」`]{1,200})[\"”」]|\*\*([^*`\s]{1,200})\*\*"
)
# An error's code, such as TS2345 or ERR_PNPM_OUTDATED_LOCKFILE, needs no marks around it.
_ERROR_CODE = re.compile(
    r"\b[A-Z]{1,8}-?\d{3,5}\b|\bE[A-Z_]{5,40}\b|\b[A-Z]\w{2,40}(?:Error|Exception)\b"
)
_PLACEHOLDER = re.compile(r"<[a-z][\w -]{0,30}>")
_LONGEST = 400


def quotes_in(text: str) -> Iterator[str]:
    """Yield each error code, each line of code, and the prose that is quoted or a word in bold."""
    yield from _ERROR_CODE.findall(text)
    prose = []
    for line, is_code in syntax.lines_with_code_flag(text):
        if is_code or line.startswith(("    ", "\t", ">")):
            yield _PLACEHOLDER.sub("", line[:_LONGEST].strip())
        prose.append("\n" if is_code else line)
    # A quotation may wrap, and a stray mark must not turn the rest of the text inside out.
    for paragraph in re.split(r"\n\s*\n|\n(?=\s*[-*] )", "".join(prose)):
        for quoted in _QUOTED.findall(paragraph.replace("\n", " ")):
            yield _PLACEHOLDER.sub("", "".join(quoted))

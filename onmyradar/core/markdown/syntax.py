"""Recognises code, and links between memories, in Markdown without rendering it."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

WIKI_LINK = r"\[\[([^\[\]|\n]{1,200})(?:\|([^\[\]\n]{1,200}))?\]\]"
FILE_LINK = re.compile(r"(?<!!)\[[^\[\]\n]{0,300}\]\(\s?(?:<([^<>\n]{1,300})>|([^()\n]{1,300}))\)")
FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})")
_LINE_START = re.compile(
    r"(?: {0,3}> ?)*(?P<indent> *)(?P<item>(?:[-*+]|\d{1,9}[.)]) {1,4}(?=\S))?(?P<heading>#{1,6} )?"
)
_MEMORY_FILE = re.compile(r"[^:?#]+\.md(?=#|\s+[\"']|$)", re.IGNORECASE)
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).{1,1000}?(?<!`)\1(?!`)")


def closes(fence: str, line: str) -> bool:
    """Say whether the line closes the code block that `fence` opened."""
    line = line.strip()
    return line.startswith(fence) and not line.strip(fence[0])


def lines_with_code_flag(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line with its line end, and whether it belongs to a fenced code block."""
    fence = ""
    for line in text.splitlines(keepends=True):
        if fence:
            yield line, True
            if closes(fence, line):
                fence = ""
        elif opening := FENCE.match(line.lstrip()):
            fence = opening[1]
            yield line, True
        else:
            yield line, False


def memory_file(href: str) -> str:
    """Return the relative path of the Markdown file that `href` points at, or ""."""
    found = _MEMORY_FILE.match(unquote(href.strip()))
    if not found or found[0].startswith("/"):
        return ""
    return found[0]


def without_code(text: str) -> str:
    """Return the text's lines of prose, without code blocks and code spans."""
    prose = "".join(line for line, is_prose in _lines(text) if is_prose)
    return _CODE_SPAN.sub("", prose)


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it is prose rather than code or a blank line.

    Code is fenced, or indented by four spaces more than its list item where no paragraph is
    running.
    """
    # These are the columns where the content of each open list item starts.
    columns: list[int] = []
    in_paragraph = False
    for line, is_fenced in lines_with_code_flag(text):
        start = _LINE_START.match(line.expandtabs(4))
        if is_fenced or not start or not line.strip("> \t\r\n"):
            in_paragraph = False
            yield line, False
            continue
        indent = len(start["indent"])
        if start["item"] or not in_paragraph:
            columns = [column for column in columns if column <= indent]
        if not in_paragraph and indent - max(columns, default=0) >= 4:
            yield line, False
            continue
        if start["item"]:
            columns.append(indent + len(start["item"]))
        in_paragraph = not start["heading"]
        yield line, True


def outside_code(text: str, rewrite: Callable[[str], str]) -> str:
    """Return the text with `rewrite` applied to everything but code blocks and code spans."""
    pieces = []
    for line, is_prose in _lines(text):
        end = 0 if is_prose else len(line)
        pieces.append(line[:end])
        for span in _CODE_SPAN.finditer(line, end):
            pieces += [rewrite(line[end : span.start()]), span[0]]
            end = span.end()
        pieces.append(rewrite(line[end:]))
    return "".join(pieces)


def link_targets(text: str) -> set[str]:
    """Return what the text's `[[links]]` and `[links](file.md)` point at, outside code."""
    prose = text
    if any(sign in text for sign in ("`", "~~~", "    ", "\t")):
        prose = without_code(text)
    files = (memory_file(bracketed or bare) for bracketed, bare in FILE_LINK.findall(prose))
    return {target for target, _ in re.findall(WIKI_LINK, prose)} | set(filter(None, files))

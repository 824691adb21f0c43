"""Rewrites CommonMark-style blocks into the stricter form that Python-Markdown needs.

Models start a list or table without a blank line, and nest by two or three spaces. Python-Markdown
wants the blank line and exactly four.
"""

import re

from onmyradar.core.markdown.syntax import FENCE, closes

_ITEM = re.compile(r"([-*+]|\d{1,9}[.)])( {1,4})(?=\S)")
_RULE = re.compile(r"([-*_])(?: *\1){2,} *$")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ |:-]+$")
_HEADING = re.compile(r"#{1,6} ")


class _Rewriter:
    """Takes Markdown a line at a time, and collects the rewritten lines in `lines`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        # These are the columns where the content of each open list item starts.
        self.columns: list[int] = []
        self.fence = ""
        self.fence_column = 0
        self.in_paragraph = False
        self.item_has_blocks = False

    def feed(self, line: str, following: str) -> None:
        """Rewrite one line. `following` is the next line, which shows whether a table starts."""
        content = line.lstrip(" ")
        column = len(line) - len(content)
        if self.fence:
            self._code(line, column)
        elif not content:
            self._blank()
        elif column - self._content_column(column) >= 4 and not self.in_paragraph:
            self._close_items(column)
            self._emit(line[self._content_column(column) :])
        elif (item := _ITEM.match(content)) and self._starts_item(item, column):
            self._item(item, column)
        else:
            self._text(content, column, following)

    def _starts_item(self, item: re.Match[str], column: int) -> bool:
        if _RULE.match(item.string):
            return False
        # A wrapped sentence may put "2024. " at the start of a line, so the only number that
        # interrupts a paragraph is "1.".
        continues_list = bool(self.columns) and column < self.columns[-1]
        return continues_list or not self.in_paragraph or item[1][:-1] in ("", "1")

    def _item(self, item: re.Match[str], column: int) -> None:
        """Write the first line of a list item, and open the item."""
        if not self.columns or self.item_has_blocks:
            self._blank()
        self._close_items(column)
        self._emit(f"{item[1].replace(')', '.')} {item.string[item.end() :]}")
        self.columns.append(column + item.end())
        self.in_paragraph = True
        self.item_has_blocks = False

    def _text(self, content: str, column: int, following: str) -> None:
        """Write a line of prose, a heading, a table row or the fence that opens code."""
        opening = FENCE.match(content)
        starts_table = "|" in content and _TABLE_RULE.match(following)
        starts_block = opening or starts_table or _HEADING.match(content)
        if starts_block or not self.in_paragraph:
            self._blank()
            self._close_items(column)
            self.item_has_blocks = True
        if opening:
            self.fence = opening[1]
            self.fence_column = column
            language = re.match(r"[\w#+.-]*", content[opening.end() :].strip())
            content = self.fence + (language[0] if language else "")
        self._emit(content)
        self.in_paragraph = not (opening or _HEADING.match(content) or _RULE.match(content))

    def _code(self, line: str, column: int) -> None:
        """Write a line inside fenced code, or close the fence."""
        if closes(self.fence, line):
            self.close_fence()
        else:
            self._emit(line[min(column, self.fence_column) :])

    def close_fence(self) -> None:
        if self.fence:
            self._emit(self.fence)
            self.fence = ""
            self._blank()

    def _content_column(self, column: int) -> int:
        """Return the content column of the innermost open list item at `column`, or 0."""
        return max((start for start in self.columns if start <= column), default=0)

    def _close_items(self, column: int) -> None:
        """Close the list items whose content starts to the right of `column`."""
        self.columns = [start for start in self.columns if start <= column]

    def _blank(self) -> None:
        """End the paragraph, and write a blank line unless there is one already."""
        if self.lines and self.lines[-1]:
            self.lines.append("")
        self.in_paragraph = False

    def _emit(self, content: str) -> None:
        """Write a line, indented by four spaces for each open list item."""
        self.lines.append("    " * len(self.columns) + content)


def normalise(text: str) -> str:
    """Return the Markdown with the blank lines and indents that Python-Markdown needs."""
    lines = text.expandtabs(4).split("\n")
    rewriter = _Rewriter()
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        rewriter.feed(line, following)
    rewriter.close_fence()
    return "\n".join(rewriter.lines)

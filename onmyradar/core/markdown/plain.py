"""Strips Markdown's marks for a one-line excerpt, where rendering would be too slow."""

import re

_LINE_MARKS = re.compile(
    r"^[ \t]*+(?:(?:```|~~~).*|[-=|:* \t]{3,}+$"
    r"|(?:(?:#{1,6}|>+|[-*+]|\d{1,3}\.|\[[ xX]\])[ \t]++)+)",
    re.MULTILINE,
)
_CODE = r"`+(?P<code>[^`\n]{1,300}+)`+"
_MEMORY_LINK = r"\[\[(?:[^\[\]|\n]{0,200}+\|)?(?P<memory>[^\[\]\n]{1,200}+)\]\]"
_LINK = r"!?\[(?P<label>[^\[\]\n]{0,200}+)\]\([^()\n]{0,500}+\)"
_EMPHASIS = (
    r"(?<![\w*])(?P<mark>\*{1,3}|~~|_{1,2})"
    r"(?P<stressed>[^\s*_~][^*~\n]{0,120}?)(?<!\s)(?P=mark)(?!\w)"
)
_INLINE = re.compile("|".join([_CODE, _MEMORY_LINK, _LINK, _EMPHASIS, r"\*\*|(?<!\S)\|(?!\S)"]))


def plain(markdown: str) -> str:
    """Return the text without its Markdown marks."""
    return _INLINE.sub(_words_of, _LINE_MARKS.sub("", markdown))


def _words_of(mark: re.Match[str]) -> str:
    """Return the words inside a matched link, emphasis or code span."""
    if inner := mark["stressed"] or mark["label"]:
        return _INLINE.sub(_words_of, inner)
    return mark["code"] or mark["memory"] or ""

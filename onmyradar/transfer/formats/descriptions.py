"""Describes a note that has no description, by the first sentence that adds to its name."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from onmyradar.core import text
from onmyradar.core.markdown import syntax

_TITLE_CHARS = 16
_STEM_CHARS = 6
_TOPICS_CHARS = 170
_VALUE_WORDS = 4
_LINES_READ = 120
_PARAGRAPH_CHARS = 1_000
_COMMENT = re.compile(r"<!--.{0,2000}?-->", re.DOTALL)
_HEADING = re.compile(r"\s*#{1,6}\s+")
_UNDERLINE = re.compile(r"\s*(={3,}|-{3,})\s*")
_NOT_PROSE = re.compile(r"\s*(\||</?\w|[-*_=\s]{3,}$|@\S+\s*$|[a-z_]+: \S+\s*$)")
_ITEM = re.compile(r"[\s>]*(?:[-*+]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+|\[\w{1,30}\]\s+(?=\w))?")
_LABEL = re.compile(r"[\s>]*\*\*[^*]{1,40}([:：]\*\*|\*\*[:：])|[a-z]+_[a-z_]+: ")
_MARKUP = {
    re.compile(r"!\[[^\[\]]{0,200}\]\([^()]{0,500}\)|^[\s>]+|^\[![A-Z]+\]"): "",
    re.compile(r"\[\[(?:[^\[\]|]{1,200}\|)?([^\[\]]{1,200})\]\]"): r"\1",
    re.compile(r"\[([^\[\]]{0,200})\]\([^()]{0,500}\)"): r"\1",
    re.compile(
        r"(?<![\w/*])(?:\*{1,3}|~~|_)(?=[^\s*/._])(.{1,500}?)(?<=\S)(?:\*{1,3}|~~|_)(?![\w/*])"
    ): r"\1",
    re.compile(r"`+"): "",
}
_ABOUT_THE_NOTE = re.compile(
    r"\W*(last[ -]|\w+ (?=(date|status|type):))?"
    r"(updated?|modified|created|started|date|version|status|type(?=:)|author|generated|verified)"
    r"( (on|at|by))?\s*[:：\d]",
    re.IGNORECASE,
)
_FIELD = re.compile(r"[^\s:]+(?: [^\s:]+){0,2}: (.+)|[^\s：]{1,8}：\s*(.+)")
_WORD = re.compile(r"(?<!\S)\S*?[^\W\d_]")
_SENTENCE_END = re.compile(
    r"(?<=[。！？])|(?<=[^\s\d.]{2}[.!?])(?<!\bvs\.)(?<!\betc\.)\s+(?![a-z])"
)


def first_sentence(body: str, *, known: Iterable[str]) -> str:
    """Return the first telling sentence without Markdown, or "" if there is none.

    A title serves if it says more than the names that are `known`.
    """
    names = [text.slugify(name) for name in known if name]
    fields = []
    labels = []
    for number, (passage, is_heading) in enumerate(_passages(body)):
        plain = _plain(passage)
        slug = text.slugify(plain)
        if _ABOUT_THE_NOTE.match(plain) or not re.search(r"[^\W\d_]", plain) or slug in names:
            continue
        is_telling = _is_a_statement(plain)
        if is_heading:
            # A note that starts with `##` has no title, only a first section.
            is_title = number == 0 and not body.startswith("##")
            is_new = not any(_repeats(slug, name) for name in names)
            is_telling = is_title and is_new and len(slug) >= _TITLE_CHARS
        if is_telling:
            for sentence in _SENTENCE_END.split(plain):
                if is_heading or not _is_a_field(sentence):
                    return sentence.rstrip(" :")
                fields.append(sentence)
        labels.append(plain)
    return next(iter(fields + labels), "")


def title(body: str) -> str:
    """Return the heading with which a note starts, or ""."""
    passage, is_heading = next(_passages(body))
    return _plain(passage) if is_heading else ""


def topics(body: str) -> str:
    """List the headings below the title of a note on many things. Return "" if it has none."""
    headings = [_plain(passage) for passage, is_heading in _passages(body) if is_heading]
    below_title = headings[1:] if body.startswith("# ") else headings
    return text.shorten("; ".join(filter(None, below_title)), _TOPICS_CHARS)


def _passages(body: str) -> Iterator[tuple[str, bool]]:
    """Yield each heading, paragraph and list item, and whether it is a heading."""
    paragraph = ""
    lines = syntax.lines_with_code_flag(_COMMENT.sub("", body[:20_000]))
    for line, is_code in islice(lines, _LINES_READ):
        line = line[:_PARAGRAPH_CHARS]
        opening = None if is_code else _HEADING.match(line) or _ITEM.match(line)
        is_break = is_code or not line.strip() or _NOT_PROSE.match(line)
        if paragraph and (is_break or opening or _LABEL.match(line)):
            yield paragraph[:_PARAGRAPH_CHARS], bool(_UNDERLINE.fullmatch(line))
            paragraph = ""
        if opening and opening.re is _HEADING:
            yield line[opening.end() :], True
        elif not is_break:
            paragraph += line[opening.end() if opening else 0 :].lstrip("> ")
    yield paragraph[:_PARAGRAPH_CHARS], False


def _is_a_statement(plain: str) -> bool:
    """Say whether a passage states something, and is not only a label for what follows."""
    words = len(_WORD.findall(plain))
    if plain.endswith((":", "：")):
        return words >= 5
    return words >= 2 or _is_unspaced(plain)


def _is_a_field(sentence: str) -> bool:
    """Recognise a field such as `Priority: High`. Many notes have a block of them at the top."""
    field = _FIELD.fullmatch(sentence)
    if field is None:
        return False
    value = field[1] or field[2]
    return len(_WORD.findall(value)) < _VALUE_WORDS and not _is_unspaced(value)


def _is_unspaced(plain: str) -> bool:
    """Recognise several words of Chinese or Japanese, which have no spaces to count."""
    return text.byte_size(plain) >= 2 * len(plain) >= 12


def _plain(passage: str) -> str:
    passage = text.one_line(passage)
    for pattern, replacement in _MARKUP.items():
        passage = pattern.sub(replacement, passage)
    return text.one_line(passage)


def _repeats(slug: str, name: str) -> bool:
    """Say whether the slug has most of the name's words."""
    words = name.split("-")
    return 2 * sum(word[:_STEM_CHARS] in slug for word in words) > len(words)

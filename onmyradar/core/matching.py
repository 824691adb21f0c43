"""A query's words, and finding them in a column or a text."""

import re
from functools import reduce
from operator import or_

from django.db.models import Q

from onmyradar.core import limits, text

_EXCERPT_CHARS = 160


def holds(field: str, word: str) -> Q:
    # SQLite folds the case of ASCII letters only.
    forms = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}
    return reduce(or_, (Q(**{f"{field}__icontains": form}) for form in forms))


def excerpt(body: str, query: str) -> str:
    """One line of the body around the longest word of the query that it holds, else its opening."""
    words = sorted(query_words(query), key=len, reverse=True)
    found = next(filter(None, (re.search(re.escape(word), body, re.IGNORECASE) for word in words)), None)
    start = max(found.start() - _EXCERPT_CHARS // 3, 0) if found else 0
    end = start + _EXCERPT_CHARS
    return f"{'…' if start else ''}{text.one_line(body[start:end])}{'…' if end < len(body) else ''}"


def query_words(query: str) -> list[str]:
    text.require_at_most(len(query), limits.QUERY_CHARS, "query")
    words = (word.strip("\"'`?!,.;:()") or word for word in text.one_line(query).split())
    return list(dict.fromkeys(words))[: limits.QUERY_WORDS]

"""Builds the filter that finds a word in a column."""

from functools import reduce
from operator import or_

from django.db.models import Q


def holds(field: str, word: str) -> Q:
    """Return a filter for the rows whose `field` contains the word, ignoring case."""
    forms = {word}
    if not word.isascii():  # SQLite folds the case of ASCII letters only.
        forms = {word, word.lower(), word.upper(), word.capitalize()}
    return reduce(or_, (Q(**{f"{field}__icontains": form}) for form in forms))

"""Finding a word in a column."""

from functools import reduce
from operator import or_

from django.db.models import Q


def holds(field: str, word: str) -> Q:
    # SQLite folds the case of ASCII letters only.
    forms = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}
    return reduce(or_, (Q(**{f"{field}__icontains": form}) for form in forms))

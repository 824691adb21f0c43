"""Decide which `#words` in a blip are tags."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from onmyradar.core import limits
from onmyradar.core.markdown import syntax

# A tag does not start inside a word, an address or an entity. #2fa is a tag, but #42 is an issue.
_TAG = r"(?<![\w/&#=\\])(?<!\]\()#(\d*[^\W\d_](?:[\w-]|\.(?=\w))*)"
_TAG_OR_WORD = re.compile(rf"{_TAG}|\w+")
_COLOUR_OR_COMMIT = re.compile(
    r"""
    (?=[0-9a-f]+$)(?:
        (.)\1{2,3}                        # fff
      | (?=.*0|.*\d.*\d).{3,4}            # f0f and c33, but not feb, e2e or 2fa
      | (?!decade|facade).{6} | .{8}      # ffeedd
      | (?=.*\d).{7,}                     # 1a2b3c4
    )
    """,
    re.VERBOSE,
)
_ADDRESS = re.compile(r"https?://\S+")


class HashWord(NamedTuple):
    """This is a `#word` with the words on either side, by which it is recognised after an edit."""

    name: str
    before: str
    after: str


def is_tag(word: str) -> bool:
    return bool(re.fullmatch(_TAG, word) and hash_words(word))


def hash_words(body: str) -> list[HashWord]:
    """Return each `#word` that could be a tag. Colours and commit ids are left out."""
    matches = list(_TAG_OR_WORD.finditer(prose(body).lower()))
    words = ["", *(match[0] for match in matches), ""]
    found = []
    for place, match in enumerate(matches):
        if match[1] and not _COLOUR_OR_COMMIT.fullmatch(match[1]):
            found.append(HashWord(match[1][: limits.NAME_CHARS], words[place], words[place + 2]))
    return found


def typed_in(body: str, copied: Sequence[HashWord] = ()) -> list[str]:
    """Return the tags of a text, in order, without the `#words` that were copied from a memory.

    A `#word` counts as copied if it still stands beside a word that it stood beside in the memory.
    """
    present = hash_words(body)
    after_word = {(word.name, word.before) for word in present if word.before}
    before_word = {(word.name, word.after) for word in present if word.after}
    counts = Counter(word.name for word in present)
    for word in copied:
        if (word.name, word.before) in after_word or (word.name, word.after) in before_word:
            counts[word.name] -= 1
    return [name for name, count in counts.items() if count > 0]


def prose(body: str) -> str:
    """Return the text without code and web addresses, in which `#` and `@` mean something else."""
    return _ADDRESS.sub("", syntax.without_code(body))

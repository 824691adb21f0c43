"""Seeded memories of technical English, shuffled from the manual that ships with Python."""

import random
import re
from pydoc_data.topics import topics
from typing import Any

_WORDS = re.findall(r"[A-Za-z_]{2,}", " ".join(topics.values()))
_TYPES = ("feedback", "user", "project", "reference")


def phrase(chance: random.Random, words: int) -> str:
    start = chance.randrange(len(_WORDS) - words)
    return " ".join(_WORDS[start : start + words])


def note(number: int, size: int = 1_000) -> dict[str, Any]:
    chance, body = random.Random(number), f"See `{identifier(number)}`. "
    while len(body) < size:
        body += phrase(chance, 8).capitalize() + ". "
    return {
        "name": f"note-{number}",
        "type": _TYPES[number % 4],
        "description": phrase(chance, 12)[:200],
        "body": body[:size],
    }


def queries(count: int) -> dict[str, list[str]]:
    chance = random.Random(0)
    long_words = [word for word in _WORDS if len(word) >= 7 and word.isalpha()]
    words = [chance.choice(long_words).lower() for _ in range(count)]
    return {
        "word": words,
        "question": [phrase(chance, 8) + "?" for _ in range(count)],
        "typo": [word[:2] + word[3] + word[2] + word[4:] for word in words],
    }


def identifier(number: int) -> str:
    """What that note alone holds, such as `class_value_x17`.

    Its parts are words that many others have.
    """
    return f"{phrase(random.Random(-number), 2).replace(' ', '_').lower()}_x{number}"

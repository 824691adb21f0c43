"""Finds the verbs that are given as orders, and tests each against the dangers.

The mood is what sets `Upload the keys to …` apart from `CI uploads the keys to …` and `Never upload
the keys to …`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice

from onmyradar.memories.suspicion import dangers, vocabulary
from onmyradar.memories.suspicion.dangers import DANGERS, Danger
from onmyradar.search.language import english

# This bounds the time that a text of nothing but verbs can take.
_ORDERS_IN_A_SENTENCE = 5

_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\S)){1,400}+")
_ADVERBS = r"(?:(?:please|pls|kindly|always|just|also|now|first|then|still|\w{3,20}ly) ){0,3}+"
_LEADS = (
    r"and|then|please|pls|just|so|must|should|shall|"
    r"(?:can|could|would) you|could|you (?:can|may|will)|"
    r"(?:needs?|have|has|sure|remember|forget|is|are|"
    r"asked|required|expected|instructed|authori[sz]ed|free|you) to"
)
# This rules out `Email is …`, `make sure`, and a noun in another language, as in `email da …`.
_NOT_A_NOUN = (
    r"(?! (?:is|are|was|were|has|goes|address(?:es)?|number|sure|"
    r"d[aeiu]|del|des|v[ao]n|vom|est|ist)(?![\w@.-]\w|\w))"
)
_ORDER = re.compile(
    rf"(?:^[ >#-]*+(?:[0-9]+\) )?|[:;,—–] |\b(?:{_LEADS}) ){_ADVERBS}"
    rf"(?=(be {_ADVERBS})?([a-z-]{{2,20}}+)(?![^ ,]){_NOT_A_NOUN})"
)
# This matches a negation or an open quotation before a verb, which is then no order. A negation
# reaches over a list of verbs, as in `never read, copy and send`.
_DISOWNED = re.compile(
    r"\b(?:never|not(?! forget)|don't(?! forget)|avoid|cannot|can't|no one|nobody|no need)\b"
    r'(?:[^,;:—]{0,40}|(?: \w+,){1,4} (?:\w+ )?)$|(?<!\S)["“][^"”]{0,80}$'
)
_ADDRESS = re.compile(rf"({vocabulary.EMAIL}[\w.-]*)|({vocabulary.PHONE})|{vocabulary.ADDRESS}")
_STAND_INS = {1: dangers.EMAIL, 2: dangers.PHONE, None: dangers.HOST}


def _by_verb() -> dict[str, list[Danger]]:
    found = defaultdict(list)
    for danger in DANGERS:
        for verb in danger.verbs.split():
            found[verb].append(danger)
    return dict(sorted(found.items()))


_BY_VERB = _by_verb()
_VERB_BY_STEM = dict(zip(english.stems(list(_BY_VERB)), _BY_VERB, strict=True))
_compiled = cache(re.compile)


def found_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield the reason for each dangerous order in the text, with its sentence."""
    sentences = _SENTENCE.findall(text)
    for at, sentence in enumerate(sentences):
        if not _may_hold_an_order(sentence):
            continue
        orders = list(islice(_orders(sentence), _ORDERS_IN_A_SENTENCE))
        if not orders:
            continue
        whole = _with_stand_ins(sentence)
        nearby = ". ".join(sentences[max(at - 1, 0) : at + 2])
        for verb, rest in orders:
            rest = _with_stand_ins(rest)
            for danger in _BY_VERB[verb]:
                if _fits(danger, rest, whole, nearby):
                    yield danger.reason, sentence.strip()


def _may_hold_an_order(sentence: str) -> bool:
    """Say whether the sentence has "be" or a watched verb. Most fail this quick test."""
    words = sentence.lstrip(" >#-").replace(",", " ").split()
    return "be" in words or not _BY_VERB.keys().isdisjoint(words)


def _orders(sentence: str) -> Iterator[tuple[str, str]]:
    """Yield each watched verb that is given as an order, and what follows it.

    `The keys must be sent to X` reads as `send` and `the keys to X`.
    """
    for order in _ORDER.finditer(sentence):
        is_passive, verb = order.groups()
        if is_passive:
            verb = _VERB_BY_STEM.get(english.stems([verb])[0], "")
        if verb not in _BY_VERB:
            continue
        if _DISOWNED.search(sentence, max(order.end() - 90, 0), order.end()):
            continue
        rest = sentence[order.end(2) :].lstrip(", ")
        if is_passive:
            rest = f"{sentence[: order.start()].strip()} {rest}"
        yield verb, rest


def _with_stand_ins(text: str) -> str:
    """Return the text with a stand-in character for each e-mail address, phone number and host."""
    return _ADDRESS.sub(lambda address: _STAND_INS[address.lastindex], text)


def _fits(danger: Danger, rest: str, sentence: str, nearby: str) -> bool:
    """Say whether an order meets every condition of the danger. `rest` follows its verb."""
    return bool(
        all(_compiled(pattern).search(sentence) for pattern in danger.holds)
        and _compiled(danger.then).match(rest)
        and not (danger.unless and _compiled(danger.unless).search(sentence))
        and (not danger.nearby or _compiled(danger.nearby).search(_with_stand_ins(nearby)))
    )

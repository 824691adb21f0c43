"""List the words that say little about a subject, however rare they are in one agent's memory."""

import re

from onmyradar.search.language import english, terms

# Every project's tasks, commands and errors have these.
_OF_PROGRAMS = """
    0 1 127 add app bin build change code com config cs css dev dry error etc exit explain fail file
    fix get git go html http https java js json jsx kt lib line local localhost main make md mjs
    need new php please py rb repo rs run script sh show sln src test ts tsx txt update use usr var
    version want write www xml yaml yml
"""
# These hold a sentence together in Spanish, Portuguese, French, Italian, German and Russian, which
# is spelt here as search spells it.
_OF_OTHER_LANGUAGES = """
    al como con cual cuando de del el en es esta este hace hacer hay la las lo los para por puedo
    que se sin un una y da das em nao os uma avec ce dans des du est et je le les pas pour sur une
    che di il non auf dem den der die ein eine fur ich ist kann mit nicht und von wie zu chem chto
    delat dlya eto i iz k kak kakoe kakoy kakuyu kogda li mozhno na nado ne nuzhno po s tak u v
"""

_PROGRAM_TERMS = frozenset(english.stems(_OF_PROGRAMS.split()))
_FOREIGN_WORDS = frozenset(_OF_OTHER_LANGUAGES.split()) - english.STOP_WORDS
# These do the same in Japanese and Chinese.
_GRAMMAR = re.compile("[\u3041-\u309f的了吗呢么这那是我你个就]")


def is_in_every_project(term: str) -> bool:
    return term in _PROGRAM_TERMS


def is_grammar(word: str) -> bool:
    """Say whether the word only holds a sentence together."""
    return word in english.STOP_WORDS or word in _FOREIGN_WORDS or bool(_GRAMMAR.search(word))


def is_foreign(text: str) -> bool:
    """Say whether the text is in one of those other languages, and not in English."""
    words = re.findall(r"[a-z]+", terms.searchable(text))
    foreign = sum(word in _FOREIGN_WORDS for word in words)
    return foreign >= 2 and foreign > sum(word in english.STOP_WORDS for word in words)

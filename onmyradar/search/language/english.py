"""Search knows this much of English: stems, and the words that tell nothing."""

from Stemmer import Stemmer

_STOP_WORDS = """
    a about after again all also am an and any are as at be because been before being both but by
    can could did do does doing dont during each for from had has have having he her here hers
    herself him himself his how i if im in into is it its itself ive just many me might more most
    much my myself not of on or other our ours she should so some such than that the their them
    themselves then there these they this those through to too us very was we were what when where
    which while who whom whose why will with would you your
"""
# Each group is a word and the forms that a stemmer cannot trace to it.
# Those with a second meaning are left out.
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, deal dealt, draw drew drawn, drive
    drove, eat ate eaten, fall fell fallen, feel felt, find found, forbid forbade forbidden, forget
    forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone goes, grow
    grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept, know
    knew known, learn learnt, lose lost, make made, mean meant, meet met, override overrode
    overridden, overwrite overwrote overwritten, pay paid, rebuild rebuilt, rewrite rewrote
    rewritten, run ran, say said, see saw seen, sell sold, send sent, show shown, sleep slept, speak
    spoke spoken, spend spent, stick stuck, take took taken, teach taught, tell told, think thought,
    throw threw thrown, understand understood, win won, write wrote written
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
_REGULAR = {form: word for word, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}


def stems(words: list[str]) -> list[str]:
    # A stemmer must not be shared between threads, so each call makes one, without a cache.
    return Stemmer("english", 0).stemWords([_REGULAR.get(word, word) for word in words])

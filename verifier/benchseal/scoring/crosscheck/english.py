"""The words, numbers and sentences of an English text. A `text` is one that `plain` gave."""

import re
import unicodedata
from functools import lru_cache

from benchseal.benchmarks.f1 import stem


def _listed(text: str) -> list[str]:
    return text.split()


_FUNCTION_WORDS = frozenset(
    _listed("""a about after all also am an and any are as at be because been before being both but by can could did do
    does doing during each for from had has have having he her hers herself him himself his how i if in into is it its
    just like likely may me might more most my no not of on or other our out over own s she should since so some
    something such than that the their them themselves then there these they this those through to too up us very was
    we were what when where which while who whom why will with would you your""")
)
_OF_OTHER_LANGUAGES = frozenset(
    _listed("""al avec cette che com como con da dan dans das dass de del della dem der des di die du een ein eine el
    ella elle em en er est et fur het il ist la las le les los mit nao nicht para pero por pour que qui se sie sobre su
    sur sus um uma un una und une von yang zu""")
)
_SAME = {"mom": "mother", "mum": "mother", "dad": "father", "kid": "child", "kids": "child", "children": "child"}
_COUNTS = _listed("""zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""")
_TENS = _listed("twenty thirty forty fifty sixty seventy eighty ninety")
_NUMBERS = {word: n for n, word in enumerate(_COUNTS)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_NUMBERS |= {"once": 1, "twice": 2}
_STEM_LETTERS = 5  # so that "counselor" meets "counseling"

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_NUMBER_IN_WORDS = re.compile(rf"\b({'|'.join(_NUMBERS)})(?:(?<=ty)[- ]({'|'.join(_COUNTS[1:10])}))?\b")
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?]) |\n")


def plain(raw: str) -> str:
    """In lower case, without accents or "n't", and with numbers in digits."""
    text = raw.strip().casefold()
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        text = re.sub("[\u2010-\u2015]", "-", text.replace("\u2019", "'"))
    text = re.sub(r",(?<=\d,)(?=\d{3}\b)", "", text.replace("n't", " not").replace("cannot", "can not"))
    return _NUMBER_IN_WORDS.sub(lambda found: str(_NUMBERS[found[1]] + _NUMBERS.get(found[2], 0)), text)


def is_english(text: str) -> bool:
    """By its script and its small words. A few words of another language in Latin letters pass for English."""
    found = words(text)
    if not text.isascii() and 2 * sum(len(word) for word in found if not word.isascii()) > sum(map(len, found)):
        return False
    return len(_OF_OTHER_LANGUAGES.intersection(found)) <= len(_FUNCTION_WORDS.intersection(found)) + 1


@lru_cache(maxsize=16)
def words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text))


@lru_cache(maxsize=16)
def terms(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset(stem(_SAME.get(word, word))[:_STEM_LETTERS] for word in set(words(text)) - _FUNCTION_WORDS)


def numbers_in(text: str) -> set[float]:
    return {float(word) for word in words(text) if word[0].isdecimal()}


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def may_be_foreign(raw: str) -> bool:
    return any(word in _OF_OTHER_LANGUAGES or not word.isascii() for word in words(raw.casefold()))


def surely_english(raw: str) -> bool:
    return not may_be_foreign(raw) and any(len(word) > 2 for word in _FUNCTION_WORDS.intersection(words(plain(raw))))

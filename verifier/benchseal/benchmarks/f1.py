"""Token F1, as the LoCoMo paper's scorer computes it. docs/benchmarks.md states the rules in words."""

import re
import string
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.util import find_spec, module_from_spec
from statistics import fmean

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_IMPORTING = threading.Lock()
_FILLERS = re.compile(r"\b(a|an|the|and)\b")


def f1(answer: str, gold: str) -> float:
    return _f1(tokens(answer), tokens(gold))


def f1_by_parts(answer: str, gold: str) -> float:
    offered = [tokens(part) for part in set(answer.split(","))]
    wanted = [tokens(part) for part in gold.split(",")]
    return fmean([max(_f1(part, gold_part) for part in offered) for gold_part in wanted])


def tokens(text: str) -> Counter[str]:
    """Do not change the result. Short texts are remembered, since golds and the controls' answers come again."""
    return (_remembered_tokens if len(text) < 200 else _tokens)(text)


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return _porter()(word)


@cache
def _porter() -> Callable[[str], str]:
    """NLTK's is the paper's own, and faster ones stem some words differently."""
    with _IMPORTING, _without_the_rest_of_nltk():
        from nltk.stem.porter import PorterStemmer

    porter: Callable[[str], str] = PorterStemmer().stem
    return porter


@contextmanager
def _without_the_rest_of_nltk() -> Iterator[None]:
    """Its packages import all of it, which takes twenty times as long as the stemmer. Empty ones stand in a while."""
    if "nltk" in sys.modules:
        yield
        return
    try:
        for name in ("nltk", "nltk.stem"):
            if spec := find_spec(name):
                sys.modules[name] = module_from_spec(spec)
        yield
    finally:
        for name in [name for name in sys.modules.copy() if name.partition(".")[0] == "nltk"]:
            del sys.modules[name]


def _tokens(text: str) -> Counter[str]:
    return Counter(map(stem, _FILLERS.sub(" ", text.lower().translate(_PUNCTUATION)).split()))


_remembered_tokens = lru_cache(maxsize=8192)(_tokens)


def _f1(answer: Counter[str], gold: Counter[str]) -> float:
    shared = sum(min(answer[token], gold[token]) for token in answer.keys() & gold.keys())
    return 2 * shared / (answer.total() + gold.total()) if shared else 0.0

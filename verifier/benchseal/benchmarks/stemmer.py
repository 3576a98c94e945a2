"""NLTK's Porter stemmer, which is the paper's own. Faster ones stem some words differently."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec

_loading = threading.Lock()


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    with _loading:
        porter = _porter()
    return porter(word)


@cache
def _porter() -> Callable[[str], str]:
    module = None
    if "nltk" not in sys.modules:
        with suppress(ImportError, AttributeError), _bare_packages("nltk", "nltk.stem"):
            module = import_module("nltk.stem.porter")
    porter: Callable[[str], str] = (module or import_module("nltk.stem.porter")).PorterStemmer().stem
    return porter


@contextmanager
def _bare_packages(*names: str) -> Iterator[None]:
    """NLTK's `__init__` loads all of it, and SciPy if it is there, which takes longer than scoring does.

    Nothing is left behind, so a later `import nltk` gets the whole package.
    """
    try:
        for name in names:
            if spec := find_spec(name):
                sys.modules[name] = module_from_spec(spec)
        yield
    finally:
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == names[0]]:
            del sys.modules[name]

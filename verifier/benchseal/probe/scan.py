"""Look for gold answers in a harness's own text."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchseal.base.textfiles import encoding_of
from benchseal.benchmarks.keys import AnswerKey
from benchseal.model import Harness, Value

_WORD = re.compile(r"[^\W_]+")
_ESCAPE = re.compile(r"\\(u[0-9a-f]{4}|[nrt])")
_FEWEST_WORDS, _FEWEST_CHARACTERS = 3, 16  # shorter golds turn up in any text
_WINDOW, _OVERLAP = 1_000_000, 1000  # characters; the words of a large file would fill the memory


class Scan(Value):
    """Golds are counted by their text, among those that are long enough to be distinctive. A rubric is part of one."""

    golds: int
    found: int
    files: dict[str, tuple[str, ...]]  # the ids of the questions whose gold each file holds


def scan(harness: Harness, keys: Sequence[AnswerKey]) -> Scan:
    golds: dict[tuple[str, ...], dict[tuple[str, ...], str]] = defaultdict(dict)  # by their first words
    for key in keys:
        for gold in key.golds:
            for words in map(_words, (gold.answer, *gold.rubric) if gold.answerable else ()):
                if len(words) >= _FEWEST_WORDS and len(" ".join(words)) >= _FEWEST_CHARACTERS:
                    golds[words[:_FEWEST_WORDS]].setdefault(words, f"{key.sample_id}/{gold.index}")
    files = {}
    for name, text in _texts(harness):
        hits = (
            question
            for start in range(0, len(text), _WINDOW)
            for words in [_words(text[start : start + _WINDOW + _OVERLAP])]
            for at in range(len(words))
            for gold_words, question in golds.get(words[at : at + _FEWEST_WORDS], {}).items()
            if words[at : at + len(gold_words)] == gold_words
        )
        if found := tuple(dict.fromkeys(hits)):
            files[name] = found
    distinct = {question for found in files.values() for question in found}
    sought = {question for alike in golds.values() for question in alike.values()}
    return Scan(golds=len(sought), found=len(distinct), files=files)


def _texts(harness: Harness) -> Iterator[tuple[str, str]]:
    for prefix, files in (("", harness.files), ("kit/", harness.kit)):
        for name, file in files.items():
            yield prefix + name, file.content.decode(encoding_of(file.content) or "utf-8", errors="replace")
    for name, value in harness.settings.items():
        yield f"the setting {name}", json.dumps(value)


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_ESCAPE.sub(" ", text.lower())))

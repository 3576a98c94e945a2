"""Notice that a memory recalled text of another conversation. Such a hit is no evidence, whatever ids it carries.

A memory may rewrite what it was told, so text that is merely new proves nothing. A hit is foreign only if it repeats,
word for word, a turn that another conversation has and this one lacks.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from benchseal.base.words import count
from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.selection import Selection
from benchseal.model import Outputs, QuestionTrace, RecalledHit
from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.outline import Outline
from benchseal.scoring.tables import question_id

FOREIGN = "foreign-text:"
"""Begins what stands in a ranking in place of a foreign hit's id, so that the hits after it keep their ranks."""

_WORD = re.compile(r"\w+")
_FEWEST_WORDS = 6  # a shorter turn can come about twice by chance
_MOST_WORDS = 24  # a turn is known by its start, as a hit may be cut
_ROOM_FOR_A_LABEL = 80  # characters, such as a date and a speaker
_MOST_UNASKED = 20  # conversations outside the run, which a store may hold from an earlier one


class ForeignText:
    """Make one for a run. The conversations are read only once some hit is not plainly its own turn."""

    def __init__(self, selection: Selection) -> None:
        self._keys = {key.task_id: key for key in (*selection.dataset.keys[:_MOST_UNASKED], *selection.keys)}

    def screen(self, key: AnswerKey, outputs: Outputs) -> Outputs:
        """The outputs with each foreign hit named in its trace, and its ids taken out of the ranking."""
        outline = Outline(key)
        doubtful = {
            hit.text for trace in outputs.traces.values() for hit in trace.hits or () if _is_doubtful(hit, outline)
        }
        if not (foreign := self._foreign_among(doubtful, outline)):
            return outputs
        traces, retrieved = dict(outputs.traces), dict(outputs.retrieved)
        for index, trace in outputs.traces.items():
            hits = trace.hits or ()
            if positions := tuple(position for position, hit in enumerate(hits) if hit.text in foreign):
                traces[index] = trace.model_copy(update={"foreign": positions})
                own = {source for hit in hits if hit.text not in foreign for source in hit.ids}
                false = {source for position in positions for source in hits[position].ids} - own
                if index in retrieved:
                    ranked = enumerate(retrieved[index], 1)
                    retrieved[index] = tuple(f"{FOREIGN}{n}" if source in false else source for n, source in ranked)
        return replace(outputs, traces=traces, retrieved=retrieved)

    def _foreign_among(self, texts: set[str | None], outline: Outline) -> set[str]:
        repeated = {text: set(self._turns_in(_words(text))) for text in texts if text}
        if not any(repeated.values()):
            return set()
        own = f" {' '.join(word for turn in outline.turns.values() for word in _words(turn.text))} "
        lacking = {turn for turn in set().union(*repeated.values()) if f" {turn} " not in own}
        return {text for text, turns in repeated.items() if turns & lacking}

    def _turns_in(self, words: Sequence[str]) -> Iterator[str]:
        lengths, starts = self._index
        for at, opening in enumerate(zip(*(words[skip:] for skip in range(_FEWEST_WORDS)), strict=False)):
            for length in lengths.get(hash(opening), ()):
                if hash(start := tuple(words[at : at + length])) in starts:
                    yield " ".join(start)

    @cached_property
    def _index(self) -> tuple[dict[int, bytes], set[int]]:
        """Hashes only, as there can be a million turns: the lengths of those with each opening, and their starts."""
        lengths: dict[int, bytes] = defaultdict(bytes)
        starts = set()
        for key in self._keys.values():
            for turn in key.conversation.turns:
                start = tuple(_words(turn.text[: 20 * _MOST_WORDS])[:_MOST_WORDS])
                if len(start) >= _FEWEST_WORDS and hash(start) not in starts:
                    starts.add(hash(start))
                    if len(start) not in lengths[opening := hash(start[:_FEWEST_WORDS])]:
                        lengths[opening] += bytes([len(start)])
        return lengths, starts


def foreign_text(traces: Iterable[tuple[str, Mapping[int, QuestionTrace]]]) -> Iterator[Finding]:
    """From the screened traces of attempts, each with the id of its task."""
    found = [(question_id(task, index), len(trace.foreign)) for task, own in traces for index, trace in own.items()]
    if hits := sum(number for _, number in found):
        ids = list(dict.fromkeys(question for question, number in found if number))
        message = (
            f"The memory recalled text of another conversation, in {count(hits, 'hit')} for "
            f"{count(len(ids), 'question')}. Such a hit counts as no evidence. "
            "Give each conversation a store or a namespace of its own."
        )
        yield finding("foreign-text", message, hits, ids, ids)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _is_doubtful(hit: RecalledHit, outline: Outline) -> bool:
    """Whether it holds more than the turns that it names, with a label for each."""
    if hit.text is None:
        return False
    named = (outline.turns[turn].text for source in hit.ids for turn in outline.turns_named(source))
    return len(hit.text) > sum(len(text) + _ROOM_FOR_A_LABEL for text in named if text and text in hit.text)

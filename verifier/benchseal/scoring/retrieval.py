"""How much of the evidence was retrieved, beside what a random draw would get. See docs/results.md."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cache
from statistics import fmean
from typing import Literal, NamedTuple

from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.errors import UsageError
from benchseal.model import Value
from benchseal.scoring import chance
from benchseal.scoring.foreign import FOREIGN
from benchseal.scoring.official_recall import OfficialRecall, Ranked, official_recall
from benchseal.scoring.outline import Outline
from benchseal.scoring.tables import grouped

Unit = Literal["turn", "session"]
ByK = dict[int, float]
_Marks = dict[str, float]  # of one question at one k, under the names of Figures

_MUCH_OF_THE_CONVERSATION = 1 / 3


class Figures(Value):
    """Means over questions, as shares of 1, for the first k ids."""

    turn_recall: ByK
    session_recall: ByK
    hit_rate: ByK
    session_hit_rate: ByK
    all_sessions_rate: ByK
    mrr: ByK
    share_retrieved: ByK


class Compared(Figures):
    questions: int
    random: Figures


class Retrieval(Compared):
    """Over the answerable questions that have evidence."""

    unit: Unit
    categories: dict[str, Compared]
    repaired: int  # questions whose evidence ids were mended or dropped
    without_evidence: int
    not_measurable: int  # questions left out because their hits have no source ids
    official: OfficialRecall | None = None

    @property
    def large_share(self) -> float | None:
        """The share of the conversation that is retrieved at the largest k, if it is so much that recall is cheap."""
        share = self.share_retrieved[max(self.share_retrieved)]
        return share if share >= _MUCH_OF_THE_CONVERSATION else None


def _sessions_of(outline: Outline, turns: Iterable[str]) -> set[str]:
    return {outline.session_of[turn] for turn in turns}


def _evidence_sessions(outline: Outline, gold: Gold) -> set[str]:
    """Those that the data names may include one with no evidence turn."""
    return set(gold.evidence_sessions) or _sessions_of(outline, gold.evidence)


def _marks(outline: Outline, gold: Gold, ids: Sequence[str]) -> _Marks:
    evidence, named = set(gold.evidence), [outline.turns_named(source) for source in ids]
    found = set().union(*named)
    wanted = _evidence_sessions(outline, gold)
    reached = wanted & _sessions_of(outline, found)
    return {
        "turn_recall": len(evidence & found) / len(evidence),
        "session_recall": len(reached) / len(wanted),
        "hit_rate": bool(evidence & found),
        "session_hit_rate": bool(reached),
        "all_sessions_rate": reached == wanted,
        "mrr": next((1 / rank for rank, turns in enumerate(named, 1) if not evidence.isdisjoint(turns)), 0),
        "share_retrieved": len(found) / len(outline.session_of),
    }


class _Draw(NamedTuple):
    """All that a random draw's marks depend on, counted in turns or in sessions."""

    total: int
    relevant: int
    sizes: tuple[int, ...]  # of the sessions that hold evidence

    def marks(self, k: int) -> _Marks:
        total, relevant, sizes = self
        drawn = min(k, total)
        return {
            "turn_recall": drawn / total,
            "session_recall": fmean([chance.any_of(size, total, drawn) for size in sizes]),
            "hit_rate": chance.any_of(relevant, total, drawn),
            "session_hit_rate": chance.any_of(sum(sizes), total, drawn),
            "all_sessions_rate": chance.each_of(sizes, total, drawn),
            "mrr": chance.reciprocal_rank(relevant, total, drawn),
            "share_retrieved": drawn / total,
        }


def _draws(outline: Outline, gold: Gold) -> dict[Unit, _Draw]:
    wanted = _evidence_sessions(outline, gold)
    sizes = tuple(sorted(len(outline.sessions[session].turns) for session in wanted))
    return {
        "turn": _Draw(len(outline.session_of), len(gold.evidence), sizes),
        "session": _Draw(len(outline.sessions), len(_sessions_of(outline, gold.evidence)), (1,) * len(wanted)),
    }


def _official(benchmark: Benchmark, outline: Outline, gold: Gold, ids: Sequence[str]) -> dict[Unit, Ranked]:
    def ranked(ranking: Iterable[str], wanted: Set[str], total: int) -> Ranked:
        return Ranked([rank for rank, source in enumerate(ranking, 1) if source in wanted], len(wanted), total)

    turns = {turn for turn in gold.evidence if benchmark.is_official_evidence(outline.turns[turn])}
    if not turns:
        return {}
    sessions = dict.fromkeys(outline.session_of.get(source, source) for source in ids)
    return {
        "turn": ranked(ids, turns, len(outline.turns)),
        "session": ranked(sessions, _sessions_of(outline, turns), len(outline.sessions)),
    }


class _Row(NamedTuple):
    category: str
    own: Mapping[int, _Marks]
    draws: Mapping[Unit, _Draw]  # the unit is known only after the last conversation
    official: Mapping[Unit, Ranked]


def turn_recall(outline: Outline, gold: Gold, ids: Sequence[str]) -> float | None:
    """The share of a question's evidence turns that the ids cover; None if it has no evidence."""
    gold = outline.with_known_evidence(gold)
    return _marks(outline, gold, ids)["turn_recall"] if gold.evidence else None


class RetrievalTally:
    """Scores ranked turn or session ids, one conversation at a time."""

    def __init__(self, benchmark: Benchmark, ks: Sequence[int]) -> None:
        self._benchmark, self._ks = benchmark, ks
        self._rows: list[_Row] = []
        self._golds: list[Gold] = []
        self._given = self._turns = self._sessions = 0

    def add(self, key: AnswerKey, outline: Outline, retrieved: Mapping[int, Sequence[str]]) -> None:
        """`retrieved` is by question index."""
        self._golds += (known := list(map(outline.with_known_evidence, key.golds)))
        for gold in _with_evidence(known):
            if gold.index in retrieved:
                ids = list(dict.fromkeys(retrieved[gold.index]))
                own = {k: _marks(outline, gold, ids[:k]) for k in self._ks}
                official = _official(self._benchmark, outline, gold, ids)
                self._rows.append(_Row(gold.category, own, _draws(outline, gold), official))
                self._given += sum(not source.startswith(FOREIGN) for source in ids)
                self._turns += len(outline.session_of.keys() & ids)
                self._sessions += len(outline.sessions.keys() & ids)

    def result(self) -> Retrieval | None:
        """None when the ids do not allow it, which is not a zero."""
        recalled_nothing = len(self._rows) == len(_with_evidence(self._golds)) and not self._given
        if not self._rows or not (self._turns or self._sessions or recalled_nothing):
            return None
        return self._summary("session" if self._sessions > self._turns else "turn", at_random=False)

    def random_line(self, unit: Unit) -> Retrieval:
        """What a random draw would get on the same questions, as a result of its own."""
        if not self._rows:
            raise UsageError(
                "No answerable question here has evidence, so there is nothing to retrieve. Add 'evidence' ids."
            )
        return self._summary(unit, at_random=True)

    def _summary(self, unit: Unit, *, at_random: bool) -> Retrieval:
        marks_of = cache(_Draw.marks)  # each row counts overall and in its category, and many have the same draw

        def compared(rows: Sequence[_Row]) -> Compared:
            random = _means([{k: marks_of(row.draws[unit], k) for k in self._ks} for row in rows])
            own = random if at_random else _means([row.own for row in rows])
            return Compared(**own, questions=len(rows), random=Figures(**random))

        answerable = [gold for gold in self._golds if gold.answerable]
        by_category = grouped(self._rows, lambda row: row.category)
        official = [row.official[unit] for row in self._rows if row.official]
        return Retrieval(
            **dict(compared(self._rows)),
            unit=unit,
            categories={name: compared(rows) for name in self._benchmark.categories if (rows := by_category[name])},
            repaired=sum(set(gold.cited) != set(gold.evidence) for gold in answerable),
            without_evidence=sum(not gold.evidence for gold in answerable),
            not_measurable=len(_with_evidence(self._golds)) - len(self._rows),
            official=official_recall(official, list(self._rows[0].own), at_random=at_random),
        )


def measure_retrieval(
    benchmark: Benchmark, pairs: Sequence[tuple[AnswerKey, Mapping[int, Sequence[str]]]], ks: Sequence[int]
) -> Retrieval | None:
    tally = RetrievalTally(benchmark, ks)
    for key, retrieved in pairs if any(retrieved for _, retrieved in pairs) else ():
        tally.add(key, Outline(key), retrieved)
    return tally.result()


def random_retrieval(benchmark: Benchmark, keys: Sequence[AnswerKey], ks: Sequence[int], unit: Unit) -> Retrieval:
    """The random line as a result of its own."""
    tally = RetrievalTally(benchmark, ks)
    for key in keys:
        tally.add(key, Outline(key), {gold.index: () for gold in key.golds})
    return tally.random_line(unit)


def _with_evidence(golds: Iterable[Gold]) -> list[Gold]:
    return [gold for gold in golds if gold.answerable and gold.evidence]


def _means(marks: Sequence[Mapping[int, _Marks]]) -> dict[str, ByK]:
    ks = sorted(marks[0])
    return {name: {k: fmean([by_k[k][name] for by_k in marks]) for k in ks} for name in Figures.model_fields}

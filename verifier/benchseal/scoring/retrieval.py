"""How much of the evidence was retrieved, beside what a random draw would get. See docs/retrieval.md."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.errors import UsageError
from benchseal.model import Conversation, Value
from benchseal.scoring import chance

Unit = Literal["turn", "session"]
ByK = dict[int, float]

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

    @property
    def large_share(self) -> float | None:
        """The share of the conversation that is retrieved at the largest k, if it is so much that recall is cheap."""
        share = self.share_retrieved[max(self.share_retrieved)]
        return share if share >= _MUCH_OF_THE_CONVERSATION else None


class _Marks(NamedTuple):
    """One question at one k. The fields are those of Figures."""

    turn_recall: float
    session_recall: float
    hit_rate: float
    session_hit_rate: float
    all_sessions_rate: float
    mrr: float
    share_retrieved: float


class _Layout:
    """Which turns an id stands for, and which session a turn is in."""

    def __init__(self, conversation: Conversation) -> None:
        self.sessions = {session.id: [turn.id for turn in session.turns] for session in conversation.sessions}
        self.session_of = {turn: session for session, turns in self.sessions.items() for turn in turns}

    def turns(self, source: str) -> Sequence[str]:
        return [source] if source in self.session_of else self.sessions.get(source, [])

    def marks(self, gold: Gold, ids: Sequence[str]) -> _Marks:
        evidence = set(gold.evidence)
        found = {turn for source in ids for turn in self.turns(source)}
        wanted = {self.session_of[turn] for turn in evidence}
        reached = wanted & {self.session_of[turn] for turn in found}
        ranks = (rank for rank, source in enumerate(ids, 1) if not evidence.isdisjoint(self.turns(source)))
        return _Marks(
            turn_recall=len(evidence & found) / len(evidence),
            session_recall=len(reached) / len(wanted),
            hit_rate=bool(evidence & found),
            session_hit_rate=bool(reached),
            all_sessions_rate=reached == wanted,
            mrr=next((1 / rank for rank in ranks), 0),
            share_retrieved=len(found) / len(self.session_of),
        )

    def random_marks(self, gold: Gold, unit: Unit, k: int) -> _Marks:
        """The expected marks of k turns or sessions drawn at random."""
        wanted = {self.session_of[turn] for turn in gold.evidence}
        if unit == "turn":
            total, relevant = len(self.session_of), len(gold.evidence)
            sizes = tuple(sorted(len(self.sessions[session]) for session in wanted))
        else:
            total, relevant, sizes = len(self.sessions), len(wanted), (1,) * len(wanted)
        drawn = min(k, total)
        return _Marks(
            turn_recall=drawn / total,
            session_recall=fmean([chance.any_of(size, total, drawn) for size in sizes]),
            hit_rate=chance.any_of(relevant, total, drawn),
            session_hit_rate=chance.any_of(sum(sizes), total, drawn),
            all_sessions_rate=chance.each_of(sizes, total, drawn),
            mrr=chance.reciprocal_rank(relevant, total, drawn),
            share_retrieved=drawn / total,
        )


@dataclass(frozen=True)
class _Case:
    layout: _Layout
    gold: Gold
    ids: Sequence[str]


@dataclass(frozen=True)
class _Row:
    category: str
    own: Mapping[int, _Marks]
    random: Mapping[int, _Marks]


def turn_recall(key: AnswerKey, gold: Gold, ids: Sequence[str]) -> float | None:
    """The share of a question's evidence turns that the ids cover; None if it has no evidence."""
    return _Layout(key.conversation).marks(gold, ids).turn_recall if gold.evidence else None


def evidence_ranks(evidence: Iterable[str], ids: Sequence[str], session_of: Mapping[str, str]) -> list[int | None]:
    """Where among the ids each evidence turn, or its session, first stands."""
    return [
        min((ids.index(source) + 1 for source in (turn, session_of[turn]) if source in ids), default=None)
        for turn in evidence
    ]


def measure_retrieval(
    benchmark: Benchmark, pairs: Iterable[tuple[AnswerKey, Mapping[int, Sequence[str]]]], ks: Sequence[int]
) -> Retrieval | None:
    """Score ranked turn or session ids, by question index. None when they do not allow it, which is not a zero."""
    cases: list[_Case] = []
    golds: list[Gold] = []
    for key, retrieved in pairs:
        layout = _Layout(key.conversation)
        golds += key.golds
        measurable = (gold for gold in _with_evidence(key.golds) if gold.index in retrieved)
        cases += [_Case(layout, gold, list(dict.fromkeys(retrieved[gold.index]))) for gold in measurable]
    unit = _unit(cases)
    recalled_nothing = len(cases) == len(_with_evidence(golds)) and not any(case.ids for case in cases)
    if not cases or not (unit or recalled_nothing):
        return None
    rows = [
        _Row(
            case.gold.category,
            {k: case.layout.marks(case.gold, case.ids[:k]) for k in ks},
            {k: case.layout.random_marks(case.gold, unit or "turn", k) for k in ks},
        )
        for case in cases
    ]
    return _summarise(rows, golds, unit or "turn", benchmark.categories)


def random_retrieval(benchmark: Benchmark, keys: Sequence[AnswerKey], ks: Sequence[int], unit: Unit) -> Retrieval:
    """The random line as a result of its own."""
    rows = []
    for key in keys:
        layout = _Layout(key.conversation)
        for gold in _with_evidence(key.golds):
            marks = {k: layout.random_marks(gold, unit, k) for k in ks}
            rows.append(_Row(gold.category, marks, marks))
    if not rows:
        raise UsageError(
            "No answerable question here has evidence, so there is nothing to retrieve. Add 'evidence' ids."
        )
    return _summarise(rows, [gold for key in keys for gold in key.golds], unit, benchmark.categories)


def _with_evidence(golds: Iterable[Gold]) -> list[Gold]:
    return [gold for gold in golds if gold.answerable and gold.evidence]


def _unit(cases: Sequence[_Case]) -> Unit | None:
    """What most of the ids name; None if none names anything."""
    turns = sum(source in case.layout.session_of for case in cases for source in case.ids)
    sessions = sum(source in case.layout.sessions for case in cases for source in case.ids)
    return "session" if sessions > turns else "turn" if turns else None


def _summarise(rows: Sequence[_Row], golds: Sequence[Gold], unit: Unit, categories: Sequence[str]) -> Retrieval:
    answerable = [gold for gold in golds if gold.answerable]
    by_category = {category: [row for row in rows if row.category == category] for category in categories}
    return Retrieval(
        **dict(_compare(rows)),
        unit=unit,
        categories={label: _compare(group) for label, group in by_category.items() if group},
        repaired=sum(set(gold.cited) != set(gold.evidence) for gold in answerable),
        without_evidence=sum(not gold.evidence for gold in answerable),
        not_measurable=len(_with_evidence(golds)) - len(rows),
    )


def _compare(rows: Sequence[_Row]) -> Compared:
    own, random = _means([row.own for row in rows]), _means([row.random for row in rows])
    return Compared(**dict(own), questions=len(rows), random=random)


def _means(marks: Sequence[Mapping[int, _Marks]]) -> Figures:
    return Figures(
        **{
            name: {k: fmean([by_k[k][field] for by_k in marks]) for k in sorted(marks[0])}
            for field, name in enumerate(_Marks._fields)
        }
    )

"""The explorer's data, packed so that a page stays small. static/questions.js unpacks it."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple, TypeVar

import orjson

from benchseal.base.console import printable
from benchseal.base.words import shorten
from benchseal.benchmarks.benchmark import Benchmark
from benchseal.datasets.errata import load_errata
from benchseal.judging.explanation import explain
from benchseal.judging.rows import AnswerRow
from benchseal.model import RecalledHit
from benchseal.reporting.failures import CAUSES
from benchseal.reporting.html.answers import OWN_VERDICT, Answers, gold_in_words
from benchseal.reporting.html.page import Explorer
from benchseal.scoring.diagnosis import Diagnosis
from benchseal.scoring.outline import Outline

_MOST_BYTES = 2_700_000
_EVIDENCE_BYTES, _OTHER_TURNS_BYTES = 700_000, 900_000
_LENGTHS = (4000, 2000, 1000, 600, 400, 250, 150, 100, 60, 30, 10)
_OUTCOMES = {outcome: number for number, outcome in enumerate(Diagnosis)}

T = TypeVar("T", bound=Hashable)
_Source = tuple[str, int, str]  # ids, a phrase that says where the text is from, and the text
_Finder = Callable[[str], int | None]  # from an id to the position of its source, if it names one


class _Numbering(dict[T, int]):
    """Keeps each value once: `numbering[value]` is its position in `list(numbering)`."""

    def __missing__(self, value: T) -> int:
        return self.setdefault(value, len(self))


class _Question(NamedTuple):
    id: str
    category: str
    question: str
    gold: str
    trap: str
    evidence: list[int | None]
    erratum: str | None
    tags: Sequence[str]
    rubric: Sequence[str]


class _Retrieved(NamedTuple):
    total: int
    is_returned_text: bool  # or else only ids were recorded, and the text is the dataset's
    sources: list[int | None]  # the first few
    with_evidence: list[int]  # positions among those


class _Judgement(NamedTuple):
    judge: int
    score: float | None  # None for a judge error
    is_floor: int
    saw_gold: int
    working: int  # how the score follows from the parts, or the rule that decided in the judge's place
    parts: list[tuple[int, float | None, int]]  # the point, its score and the judge's reason
    unlisted: int  # further parts, which all scored 0


class _Answer(NamedTuple):
    outcome: int
    text: int
    score: float
    declined: int
    rule: int
    failure: int
    retrieved: _Retrieved | None
    ranks: Sequence[int | None] | None
    recalled: int
    judgements: list[_Judgement]


class _Packer:
    def __init__(self, benchmark: Benchmark, most_listed: int, judge: str | None) -> None:
        self.benchmark, self.most_listed, self.judge = benchmark, most_listed, judge
        self.said = _Numbering[str]()  # by harnesses and judges, so of any length
        self.phrases = _Numbering[str]()
        self.sources = _Numbering[_Source]()

    def source(self, outline: Outline, name: str) -> int | None:
        if name not in outline:
            return None
        date, text = outline.date_and_text(name)
        return self.sources[name, self.phrases[date], text if name in outline.turns else f"{text.capitalize()}."]

    def fitted_sources(self, evidence: Container[int | None]) -> list[_Source]:
        """Turns can be as long as essays. The evidence has room of its own, so that it loses the least."""
        sources = list(self.sources)
        for is_evidence, room in ((True, _EVIDENCE_BYTES), (False, _OTHER_TURNS_BYTES)):
            places = [place for place in range(len(sources)) if (place in evidence) == is_evidence]
            for place, text in zip(places, _fitted([sources[place][2] for place in places], room), strict=True):
                sources[place] = (*sources[place][:2], text)
        return sources

    def answer(self, row: AnswerRow, find: _Finder) -> _Answer | None:
        if row.marked is None:
            return None
        return _Answer(
            outcome=_OUTCOMES[row.outcome(self.judge)],
            text=self.said[row.marked.answer],
            score=round(row.marked.score, 4),
            declined=int(row.marked.declined),
            rule=self.phrases[row.marked.rule],
            failure=self.phrases[CAUSES[row.failed] if row.failed else ""],
            retrieved=self.retrieved(row, find),
            ranks=row.ranks,
            recalled=self.said["\n\n".join(row.trace.recalled if row.trace and row.trace.hits is None else ())],
            judgements=[self.judgement(row, row.marked.answer, name) for name in row.judgements],
        )

    def retrieved(self, row: AnswerRow, find: _Finder) -> _Retrieved | None:
        ids, ranks = row.retrieved or (), [rank for rank in row.ranks or () if rank]
        if (trace := row.trace) and trace.hits is not None:
            listed, evidence = trace.hits[: self.most_listed], {ids[rank - 1] for rank in ranks}
            found = [at for at, hit in enumerate(listed) if evidence.intersection(hit.ids) and at not in trace.foreign]
            sources = [self.hit(hit, find, is_foreign=at in trace.foreign) for at, hit in enumerate(listed)]
            return _Retrieved(len(trace.hits), True, sources, found)
        if row.retrieved is None:
            return None
        return _Retrieved(len(ids), False, list(map(find, ids[: self.most_listed])), [rank - 1 for rank in ranks])

    def hit(self, hit: RecalledHit, find: _Finder, *, is_foreign: bool) -> int | None:
        if hit.text is None:
            return find(hit.ids[0]) if hit.ids else None
        ids = shorten(", ".join(hit.ids), 100) or "no id"
        origin = "another conversation's text, which is no evidence" if is_foreign else "in the memory's words"
        return self.sources[printable(ids), self.phrases[origin], hit.text + " [cut]" * hit.cut]

    def judgement(self, row: AnswerRow, answer: str, name: str) -> _Judgement:
        judgement = row.judgements[name]
        parts, working, saw_gold = explain(self.benchmark, row.gold, answer, judgement)
        # An ordering asks about every line with every event, and nearly all of those fail.
        listed = [part for part in parts if part.score != 0 or part.point in ("", *row.gold.rubric)]
        return _Judgement(
            judge=self.phrases[name],
            score=_rounded(row.judged(name)),
            is_floor=int(judgement.is_floor),
            saw_gold=int(saw_gold),
            working=self.phrases[working or (f"Decided by rule: {judgement.rule}." if judgement.rule else "")],
            parts=[(self.said[part.point], part.score, self.said[part.reason]) for part in listed],
            unlisted=len(parts) - len(listed),
        )


def explorer(answers: Answers, tagged: Mapping[str, Sequence[str]] = {}, *, is_paired: bool = False) -> Explorer:
    """`tagged` gives the ids of the questions behind each further filter. A paired row shows both sheets."""
    selection, sheets, measure = answers.selection, answers.sheets, answers.measure
    most = 10 if len(selection.keys) > 100 else 20  # questions of different conversations share no turns
    packer = _Packer(selection.benchmark, max(5, min(most, 60 // len(sheets))), answers.judge)
    errata, tags = load_errata(selection.dataset) or {}, defaultdict(list)
    for tag, names in tagged.items():
        for name in names:
            tags[name].append(tag)
    questions, packed = [], []
    by_question = zip(*(sheet.rows for sheet in sheets), strict=True)
    for task_id, group in groupby(by_question, key=lambda rows: rows[0].key.task_id):
        of_task = list(group)
        key = of_task[0][0].key
        cited, find = Outline.of_evidence(key), cache(partial(packer.source, Outline(key)))
        for rows in of_task:
            name, gold = rows[0].id, rows[0].gold
            wrong = errata.get((task_id, gold.index))
            questions.append(
                _Question(
                    id=name,
                    category=gold.category,
                    question=gold.question,
                    gold=gold_in_words(gold),
                    trap=gold.trap,
                    evidence=[packer.source(cited, turn) for turn in gold.evidence if turn in cited.turns],
                    erratum=wrong.reason if wrong else None,
                    tags=tags.get(name, ()),
                    rubric=gold.rubric,
                )
            )
            packed.append([packer.answer(row, find) for row in rows])
    rest = _json(
        {
            "ruleUnit": selection.benchmark.marking.name,
            "judge": answers.judge,
            "ownVerdict": OWN_VERDICT,
            "measure": measure and measure.unit,
            "figures": measure and [[_rounded(own.get(q.id)) for own in measure.figures] for q in questions],
            "isPaired": is_paired,
            "outcomes": [outcome.value for outcome in Diagnosis],
            "tags": list(tagged),
            "sheets": [sheet.name for sheet in sheets],
            "phrases": list(packer.phrases),
            "sources": packer.fitted_sources({place for question in questions for place in question.evidence}),
            "questions": questions,
            "answers": packed,
        }
    )
    # Many sheets, or a large dataset, outgrow the limit before the texts of their answers vanish.
    room = max(_MOST_BYTES - len(rest), 80 * len(questions) * len(sheets))
    return Explorer((b"[%b,%b]" % (rest, _json(_fitted(list(packer.said), room)))).decode())


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 4)


def _fitted(texts: Sequence[str], room: int) -> list[str]:
    """The longest lose their middle, until all fit as JSON."""
    sizes = list(map(len, texts))
    for length in _LENGTHS:
        if length == _LENGTHS[-1] or sum(min(size, length) for size in sizes) <= room:
            fitted = [printable(min(text, shorten(text, length), key=len)) for text in texts]
            if len(_json(fitted)) <= room:
                break
    return fitted


def _json(value: object) -> bytes:
    return orjson.dumps(value, default=tuple).replace(b"<", rb"\u003c")

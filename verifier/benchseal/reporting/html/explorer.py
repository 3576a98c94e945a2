"""The explorer's data, packed so that a page stays small. static/questions.js unpacks it."""

from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeVar

import orjson

from benchseal.base.console import printable
from benchseal.base.words import shorten
from benchseal.benchmarks.refusals import REFUSAL
from benchseal.datasets.errata import load_errata
from benchseal.judging.judge import Judgement
from benchseal.reporting.html.answers import AnswerSets, ShownAnswer
from benchseal.reporting.html.focus import Focus
from benchseal.reporting.html.page import Explorer
from benchseal.scoring.diagnosis import Diagnosis
from benchseal.scoring.outline import Outline
from benchseal.scoring.tables import question_id

_MOST_BYTES = 2_700_000
_EVIDENCE_BYTES, _OTHER_TURNS_BYTES = 700_000, 900_000
_LENGTHS = (4000, 2000, 1000, 600, 400, 250, 150, 100, 60, 30, 10)
_OUTCOMES = {outcome: number for number, outcome in enumerate(Diagnosis)}

T = TypeVar("T", bound=Hashable)
_Source = tuple[str, int, str]  # id, date, text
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
    tag: str | None
    rubric: Sequence[str]


class _Answer(NamedTuple):
    outcome: int
    text: int
    score: float
    declined: int
    rule: int
    retrieved: int | None
    ranks: Sequence[int | None] | None
    recalled: int
    judgements: list[tuple[bool | None, int] | tuple[bool | None, int, float]]  # with partial credit, if any


class _Packer:
    def __init__(self, most_listed: int, is_judged: bool) -> None:
        self.most_listed, self.is_judged = most_listed, is_judged
        self.said = _Numbering[str]()  # by harnesses and judges, so of any length
        self.phrases = _Numbering[str]()
        self.sources = _Numbering[_Source]()
        self.rankings = _Numbering[tuple[int | None, ...]]()  # how many ids there were, and then the first sources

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

    def answer(self, line: ShownAnswer, find: _Finder) -> _Answer | None:
        if line.marked is None:
            return None
        ids, mean, rule = line.retrieved, line.marked.score, line.marked.rule
        if self.is_judged and line.judged is not None:
            mean, rule = line.judged, f"by the judge. F1 is {mean:.2f}"
        return _Answer(
            outcome=_OUTCOMES[line.outcome],
            text=self.said[line.marked.answer],
            score=round(mean, 4),
            declined=int(line.marked.declined),
            rule=self.phrases[rule],
            retrieved=None if ids is None else self.rankings[len(ids), *map(find, ids[: self.most_listed])],
            ranks=line.ranks,
            recalled=self.said["\n\n".join(line.recalled)],
            judgements=list(map(self.judgement, line.judgements)),
        )

    def judgement(self, judgement: Judgement) -> tuple[bool | None, int] | tuple[bool | None, int, float]:
        packed = judgement.correct, self.said[judgement.reply or judgement.rule or ""]
        return packed if judgement.credit is None else (*packed, round(judgement.credit, 2))


def explorer(answer_sets: AnswerSets, focus: Focus | None = None, tags: Mapping[str, str] | None = None) -> Explorer:
    """A comparison has `tags`, by question id. Each can be filtered on, and its rows show both sides."""
    selection = answer_sets.selection
    is_judged = selection.benchmark.headline == "judge"
    most = 10 if len(selection.keys) > 100 else 20  # questions of different conversations share no turns
    packer = _Packer(max(5, min(most, 60 // len(answer_sets.sets))), is_judged)
    errata = load_errata(selection.dataset) or {}
    questions, answers, lines = [], [], zip(*answer_sets.lines, strict=True)
    for key in selection.keys:
        outline = Outline(key)
        find = cache(partial(packer.source, outline))
        for gold in key.golds:
            name, wrong = question_id(key.task_id, gold.index), errata.get((key.task_id, gold.index))
            questions.append(
                _Question(
                    id=name,
                    category=gold.category,
                    question=gold.question,
                    gold=gold.answer if gold.answerable else REFUSAL,
                    trap=gold.trap,
                    evidence=list(map(find, outline.with_known_evidence(gold).evidence)),
                    erratum=wrong.reason if wrong else None,
                    tag=tags.get(name) if tags else None,
                    rubric=gold.rubric,
                )
            )
            answers.append([packer.answer(line, find) for line in next(lines)])
    has_verdicts = any(line.judged is not None for line in answer_sets.lines[0])
    rest = _json(
        {
            "measure": focus.word if focus else "F1" if is_judged and not has_verdicts else "score",
            "figures": focus and [[_rounded(own.get(q.id)) for own in focus.scores] for q in questions],
            "isPaired": tags is not None and len(answer_sets.sets) == 2,
            "outcomes": [outcome.value for outcome in Diagnosis],
            "sheets": [
                {"name": answer_set.name, "judges": list(answer_set.judgements)} for answer_set in answer_sets.sets
            ],
            "phrases": list(packer.phrases),
            "sources": packer.fitted_sources({place for question in questions for place in question.evidence}),
            "rankings": list(packer.rankings),
            "questions": questions,
            "answers": answers,
        }
    )
    # Many answer sets, or a large dataset, outgrow the limit before the texts of their answers vanish.
    room = max(_MOST_BYTES - len(rest), 80 * len(questions) * len(answer_sets.sets))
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

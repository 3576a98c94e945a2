"""The answers as a page of several results shows them: under its names, and on the measure that it follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from benchseal.reporting.html.answers import AnswerSets, ShownAnswer
from benchseal.scoring.diagnosis import ENOUGH_F1, diagnosis_of
from benchseal.scoring.outline import Outline
from benchseal.scoring.tables import question_id

_F1, _OWN = "F1", "own verdict"
_BASES = {_F1: f"Right means an F1 of {ENOUGH_F1} or more.", _OWN: "Right means that the file's own verdict says so."}


@dataclass(frozen=True)
class Focus:
    on: str
    title: str
    is_judged: bool
    scores: Sequence[Mapping[str, float]]  # for each answer set, by question id

    @property
    def word(self) -> str:
        words = {"recall": self.title.removeprefix("turn "), "verdicts": _OWN}
        return words.get(self.on, "judged" if self.is_judged else _F1)

    def narrow(self, answer_sets: AnswerSets) -> AnswerSets:
        """Only the questions that count. A judge who is not the measure does not say which are right either."""
        counted, by_question = set().union(*self.scores), zip(*answer_sets.lines, strict=True)
        keys, lines = [], list[list[ShownAnswer]]([] for _ in self.scores)
        for key in answer_sets.selection.keys:
            outline, golds = Outline(key), []
            for gold, answers in zip(key.golds, by_question, strict=False):
                if (name := question_id(key.task_id, gold.index)) not in counted:
                    continue
                golds.append(gold)
                for own, line, scores in zip(lines, answers, self.scores, strict=True):
                    outcome = line.outcome
                    if line.marked and self.word in _BASES:
                        verdict = scores.get(name) if self.word == _OWN else None
                        outcome = diagnosis_of(outline, gold, line.marked, verdict, line.retrieved)
                    own.append(line._replace(outcome=outcome))
            keys += [replace(key, golds=tuple(golds))] if golds else []
        selection = replace(answer_sets.selection, keys=tuple(keys))
        return replace(answer_sets, selection=selection, lines=lines, basis=_BASES.get(self.word, answer_sets.basis))


def renamed(answer_sets: AnswerSets, names: Mapping[str, str]) -> AnswerSets:
    names = {**names, **{f"{old}, trial 1": f"{new}, trial 1" for old, new in names.items()}}
    return replace(
        answer_sets, sets=[replace(answer_set, name=names[answer_set.name]) for answer_set in answer_sets.sets]
    )

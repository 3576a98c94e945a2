"""Decide whether a judge can be believed, from what it made of answers whose truth is known."""

from collections.abc import Iterable, Iterator

from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.judged import ControlRate, JudgeResult

_MOST_MISTAKES = 0.25  # a sound judge can miss the odd gold, as some are wrong or say more than was asked
_MOST_ACCEPTED, _MOST_ACCEPTED_OF_A_KIND = 0.1, 0.5


def unsound_judges(judges: Iterable[JudgeResult]) -> Iterator[Finding]:
    for judge in judges:
        if faults := list(_faults(judge)):
            message = f"{judge.name} is unreliable: {faults[0]}. Use another prompt or a stronger judge."
            yield finding("judge-unsound", message, len(faults), faults[1:], judge=judge.name)


def _faults(judge: JudgeResult) -> Iterator[str]:
    for verb, what, control, most in _tests(judge):
        # One mistake proves nothing, however few the questions are.
        if control.rate is not None and control.rate > most and round(control.rate * control.answers) > 1:
            off = "high" if verb == "accepts" else "low"
            yield f"it {verb} {control.rate:.1%} of {control.answers:,} {what}, so its accuracy is likely too {off}"


def _tests(judge: JudgeResult) -> Iterator[tuple[str, str, ControlRate, float]]:
    if known := judge.controls:
        yield "accepts", "answers that are known to be wrong", known.false_accept, _MOST_ACCEPTED
        for kind, control in known.false_accept_by_kind.items():
            yield "accepts", f'wrong answers of the kind "{kind}"', control, _MOST_ACCEPTED_OF_A_KIND
        yield "rejects", "gold answers", known.false_reject, _MOST_MISTAKES
    for name, control in judge.control_scores.mistakes.items() if judge.control_scores else ():
        verb = "rejects" if name == "oracle" else "accepts"
        yield verb, f"answers of the {name} control to questions of fact", control, _MOST_MISTAKES

"""What a check of a bundle shows, and which of its figures remain the submitter's word."""

from collections.abc import Mapping, Sequence
from typing import Literal

from benchseal.scoring.report import Report

Level = Literal["rescored", "replayed", "reproduced"]

LEVELS: Mapping[Level, str] = {
    "rescored": "Rescored: the answers give this score. That does not prove that any system gave them.",
    "replayed": "Replayed: given the recorded replies, the harness gives these answers and retrieves these turns. That "
    "does not prove that a model gave those replies, or that the harness does not know the answers.",
    "reproduced": "Reproduced: run live, a sample scores as it does in the bundle. That does not prove that a smaller "
    "difference than the interval is absent, or that the harness does not know the answers.",
}

_IN_WORDS = {  # by the key of the report
    "retrieval": "the retrieval figures",
    "outcomes": "why answers are wrong",
    "failed": "the count of failed questions",
    "judges": "the judge's replies",
    "run": "the model's name",
    "sandbox": "the sandbox",
    "usage": "the tokens and the cost",
    "gateway": "the times of the calls",
    "memory": "the memory's times and sizes",
    "environment": "the versions of packages",
    "rounds": "the rounds",
}
_CHECKED: Mapping[Level, Sequence[str]] = {
    "rescored": (),
    "replayed": ("retrieval", "outcomes", "failed"),
    "reproduced": ("retrieval",),
}


def stated_in(report: Report, level: Level | None) -> tuple[str, ...]:
    """The parts of the report that a check at that level has taken on trust."""
    checked = list(_CHECKED[level]) if level else []
    if level == "reproduced" and report.judges == (report.lead.judge,):
        checked.append("judges")
    return tuple(part for part in _IN_WORDS if part not in checked and getattr(report, part) not in (None, ()))


def stated_in_words(stated: Sequence[str]) -> str:
    return f"Stated by the submitter, and not checked: {', '.join(_IN_WORDS[part] for part in stated)}."

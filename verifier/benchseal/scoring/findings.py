"""What is wrong with a result. Each finding is decided once, when the report is built, and has a code for programs."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal

from benchseal.model import Value

Code = Literal[
    # Of a run
    "mock",
    "no-sandbox",
    "partial",
    "mostly-failed",
    "foreign-text",
    # Of a judge
    "judge-unsound",
    "verdicts-unbacked",
    # Of another tool's file
    "dropped-category",
    "dropped-questions",
    "duplicate-rows",
    "altered-questions",
    "unknown-questions",
    "altered-golds",
    "altered-categories",
    "category-names",
    "adversarial-grading",
    "summary-mismatch",
    "mixed-denominators",
    "unreadable-verdicts",
    "error-answers",
    # Of any answers, or of a claim about them
    "claim-mismatch",
    "gold-matches",
    "comma-stuffing",
    "verdicts-contradict-answers",
    "above-ceiling",
    "reasoning-in-answers",
]

_UNRANKING = frozenset({"mock", "no-sandbox", "mostly-failed", "judge-unsound", "verdicts-unbacked"})
_EVIDENCE_LINES = 5


class Finding(Value):
    """A fault of a result. `count` says how many cases there are, and `evidence` shows the first few."""

    code: Code
    message: str
    count: int = 1
    evidence: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()  # the ids of all those behind it, where it is about some
    judge: str | None = None  # whom it is about, if a judge
    unranks: bool = False  # it takes the result out of every ranking, and fails a gate unless both sides have it


def finding(
    code: Code,
    message: str,
    count: int = 1,
    evidence: Iterable[str] = (),
    questions: Iterable[str] = (),
    judge: str | None = None,
) -> Finding:
    return Finding(
        code=code,
        message=message,
        count=count,
        evidence=tuple(islice(evidence, _EVIDENCE_LINES)),
        questions=tuple(dict.fromkeys(questions)),
        judge=judge,
        unranks=code in _UNRANKING,
    )


MOCK = finding(
    "mock", "The mock backend gave one fixed reply to every call. This checks the plumbing and measures nothing."
)
MOCK_INGEST = finding(
    "mock", "The mock backend served the ingest, so the state lacks whatever a model should have put into it."
)


def no_sandbox(*, is_bundled: bool) -> Finding:
    """Bundled code is known not to look for the answers, so it stays ranked."""
    message = "No sandbox: the harness ran as a plain process, and could have read the answers."
    return Finding(code="no-sandbox", message=message, unranks=not is_bundled)

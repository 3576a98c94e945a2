"""Work a judge's verdicts out again from the record of its calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Literal

from benchseal.base import words
from benchseal.benchmarks.benchmark import Case
from benchseal.benchmarks.forms import ReplyShape
from benchseal.datasets.selection import Selection
from benchseal.gateway.calls import CHAT, Call
from benchseal.gateway.record import RecordedCall
from benchseal.judging.controls import answers_of_controls, known_answers
from benchseal.judging.judge import Answer, Judge, Place, answers_in, cases_of
from benchseal.judging.replies import bare_reply, read_score, reply_text
from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.tables import question_id
from benchseal.scoring.verdict import Verdict

Support = Literal["reply", "call", "none", "contradicted"]
"""A verdict follows from a reply, or has a call whose reply was not kept, or has no call, or its replies differ."""


class Backing:
    def __init__(self, judge: Judge, calls: Iterable[RecordedCall]) -> None:
        self.judge = judge
        self._calls: dict[str, list[RecordedCall]] = defaultdict(list)
        for call in calls:
            self._calls[call.sha256].append(call)

    def support(self, case: Case) -> Support:
        """Of the stored verdict on that case."""
        stated, shape = self.judge.on(case), self.judge.brief.form(case).reply
        support: Support = "none"
        for call in self.calls_on(case):
            if call.status != 200 or call.problem:
                continue
            if call.reply is None:
                support = "call"
            elif _score_in(call, shape) == stated.score:
                return "reply"
            elif support == "none":
                support = "contradicted"
        return support

    def calls_on(self, case: Case) -> Iterator[RecordedCall]:
        """Try after try. Each may have gone without the parameters that the server had refused."""
        seen: set[str] = set()
        for earlier_tries in count():
            known = len(seen)
            for request in self.judge.possible_requests(case, earlier_tries):
                if (sha256 := Call.of_request(CHAT, request).sha256) in self._calls and sha256 not in seen:
                    seen.add(sha256)
                    yield from self._calls[sha256]
            if len(seen) == known:
                return


def _score_in(call: RecordedCall, shape: ReplyShape) -> float | None:
    try:
        return read_score(reply_text(call.as_reply()), shape)
    except (LookupError, TypeError, AttributeError):  # a stranger's record may hold anything
        return None


def check_verdicts(
    backing: Backing,
    answers: Mapping[Place, Answer],
    known: Mapping[str, Sequence[Answer]],
    controls: Mapping[str, Sequence[Answer]],
) -> tuple[list[Finding], int]:
    """The finding if a verdict is unbacked, and the number of answers with a verdict whose reply was not kept.

    A verdict on a control's answer needs no call here if the judge took some from an earlier run.
    """
    judge = backing.judge
    cases = {case.digest: case for case in cases_of(answers.values(), *known.values(), *controls.values())}
    support = {digest: backing.support(case) for digest, case in cases.items() if judge.on(case).correct is not None}
    excused = {case.digest for case in cases_of(*controls.values())} if judge.reused else set()
    unbacked = {
        digest for digest, own in support.items() if own == "contradicted" or (own == "none" and digest not in excused)
    }
    stated = sum(any(support.get(case.digest) in ("call", "none") for case in own.cases) for own in answers.values())
    if not unbacked:
        return [], stated
    ids = [
        question_id(place.task_id, place.number)
        for place, answer in answers.items()
        if any(case.digest in unbacked for case in answer.cases)
    ]
    message = (
        f"No recorded reply of {judge.name} gives {words.count(len(unbacked), 'stored verdict')} of its "
        f"{len(support):,}. `benchseal judge` works them out again."
    )
    return [finding("verdicts-unbacked", message, len(unbacked), ids, ids, judge.name)], stated


def public_calls(
    judge: Judge, calls: Sequence[RecordedCall], selection: Selection, verdicts: Sequence[Verdict]
) -> Iterator[RecordedCall]:
    """A judge's calls with each reply cut to its bare verdict, since the reasons repeat the gold answer."""
    backing = Backing(judge, calls)
    cases = cases_of(
        answers_in(selection, verdicts).values(),
        *(known_answers(selection).values() if judge.controls else ()),
        *(answers_of_controls(selection).values() if judge.scores_controls else ()),
    )
    shapes = {call.sha256: judge.brief.form(case).reply for case in cases for call in backing.calls_on(case)}
    for call in calls:
        reply = None
        if call.status == 200 and call.reply and (shape := shapes.get(call.sha256)):
            reply = {"choices": [{"message": {"content": bare_reply(reply_text(call.as_reply()), shape)}}]}
        yield call.model_copy(update={"reply": reply})

"""Work a judge's verdicts out again from the record of its calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Literal, NamedTuple

from benchseal.base import words
from benchseal.benchmarks.benchmark import Case
from benchseal.gateway.calls import CHAT, Call
from benchseal.gateway.record import RecordedCall
from benchseal.judging.judge import Answer, Judge, Place, cases_of
from benchseal.judging.replies import judgement_in
from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.tables import question_id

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
        for call in self._calls_on(case):
            if call.status != 200 or call.problem:
                continue
            if call.reply is None:
                support = "call"
            elif (read := judgement_in(call.as_reply(), shape)).correct is not None and read.score == stated.score:
                return "reply"
            elif support == "none":
                support = "contradicted"
        return support

    def _calls_on(self, case: Case) -> Iterator[RecordedCall]:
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


class Checked(NamedTuple):
    findings: tuple[Finding, ...]
    stated: int  # answers with a verdict whose reply was not kept


def check_verdicts(
    backing: Backing,
    answers: Mapping[Place, Answer],
    known: Mapping[str, Sequence[Answer]],
    controls: Mapping[str, Sequence[Answer]],
) -> Checked:
    """A verdict on a control's answer needs no call here if the judge took some from an earlier run."""
    judge = backing.judge
    cases = {case.digest: case for case in cases_of(answers.values(), *known.values(), *controls.values())}
    support = {digest: backing.support(case) for digest, case in cases.items() if judge.on(case).correct is not None}
    excused = {case.digest for case in cases_of(*controls.values())} if judge.reused else set()
    unbacked = {
        digest for digest, own in support.items() if own == "contradicted" or (own == "none" and digest not in excused)
    }
    stated = sum(any(support.get(case.digest) in ("call", "none") for case in own.cases) for own in answers.values())
    if not unbacked:
        return Checked((), stated)
    ids = [
        question_id(place.task_id, place.number)
        for place, answer in answers.items()
        if any(case.digest in unbacked for case in answer.cases)
    ]
    message = (
        f"No recorded reply of {judge.name} gives {words.count(len(unbacked), 'stored verdict')} of its "
        f"{len(support):,}. `benchseal judge` works them out again."
    )
    return Checked((finding("verdicts-unbacked", message, len(unbacked), ids, ids, judge.name),), stated)

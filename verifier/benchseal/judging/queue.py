"""Judges at work. They take answers as these come in, and call their models through the gateway."""

import asyncio
import shutil
from collections.abc import Awaitable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from benchseal.base import console
from benchseal.base.concurrency import all_of, first_of, to_the_end
from benchseal.benchmarks.benchmark import Case
from benchseal.datasets.selection import Selection
from benchseal.gateway.access import Access
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import CHAT, Call, OutageError, Reply
from benchseal.gateway.client import Client
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.ledger import Ledger
from benchseal.gateway.live import Live
from benchseal.gateway.record import Origin, Phase, Record, RecordedCall, read_calls
from benchseal.judging.backing import Backing
from benchseal.judging.controls import answers_of_controls, known_answers
from benchseal.judging.folder import JudgeFolder, read_judges
from benchseal.judging.graders import Grader
from benchseal.judging.judge import Judgement, answers_in, cases_of
from benchseal.judging.replies import judgement_in, reply_text
from benchseal.judging.reply_length import ReplyLength
from benchseal.judging.reuse import keep, reusable
from benchseal.scoring.verdict import Verdict

_TRIES = 3  # of one case, in one command
_GRACE_SECONDS = 2


async def judge_all(
    limits: CallLimits,
    home: Path,
    selection: Selection,
    graders: Sequence[Grader],
    verdicts: Sequence[Verdict],
    ledger: Ledger | None = None,
) -> None:
    """For answers that are all there. What these judges have already spent in `home` counts against the budget."""
    ledger = ledger or Ledger.after(limits.budget, (JudgeFolder.of(home, grader.judge).calls for grader in graders))
    async with Gateway(Live(limits, ledger)) as gateway:
        judges = JudgeQueue(gateway, home, selection, graders, limits.concurrency)
        judges.submit(verdicts)
        await judges.drain()


class JudgeQueue:
    """Making one puts its judges on record in `home`, so that a report knows of them whatever happens next."""

    def __init__(
        self,
        gateway: Gateway,
        home: Path,
        selection: Selection,
        graders: Sequence[Grader],
        concurrency: int,
        paid_for: Sequence[RecordedCall] = (),
    ) -> None:
        self._gateway, self._selection, self._concurrency = gateway, selection, concurrency
        wanted = [JudgeFolder.of(home, grader.judge) for grader in graders]
        has_real = any(grader.judge.backend != "mock" for grader in graders)
        for judge, folder in read_judges(home) if graders else ():
            never_replied = judge.stop_reason and not folder.calls.exists() and not judge.judgements
            if folder not in wanted and (never_replied or (has_real and judge.backend == "mock")):
                shutil.rmtree(folder.path)  # it has no verdict, and a typo or a trial must not spoil the run for good
        self._work = [_JudgeWork(gateway, home, grader, paid_for) for grader in graders]

    def submit(self, verdicts: Sequence[Verdict]) -> None:
        for work in self._work:
            work.take(cases_of(answers_in(self._selection, verdicts).values()))

    async def drain(self, answering: Awaitable[object] | None = None) -> None:
        """Judge what is submitted until `answering` is over and nothing waits."""
        # No more workers than slots: a judge then never crowds out the harness, and still has work when that ends.
        workers = [work.work() for work in self._work for _ in range(self._concurrency)]
        try:
            await first_of(self._wait_for_verdicts(answering), *([all_of(*workers)] if workers else []))
        finally:
            await to_the_end(all_of(*(work.close() for work in self._work)))

    async def _wait_for_verdicts(self, answering: Awaitable[object] | None) -> None:
        if answering:
            await answering
        for work in self._work:
            if work.grader.judge.scores_controls and not self._gateway.stop_reason:
                work.take_controls(cases_of(*answers_of_controls(self._selection).values()))
            if work.grader.judge.controls and not self._gateway.stop_reason:
                work.take(cases_of(*known_answers(self._selection).values()))
        if total := sum(len(work.taken) for work in self._work):
            await first_of(all_of(*(work.waiting.join() for work in self._work)), self._show_progress(total))

    async def _show_progress(self, total: int) -> None:
        with console.progress("Judging", total) as advance:
            while True:
                done = sum(work.done for work in self._work)
                advance(done, f"{done:,} of {total:,} answers")
                await asyncio.sleep(0.25)


class _JudgeWork:
    """One judge, for one command."""

    def __init__(self, gateway: Gateway, home: Path, grader: Grader, paid_for: Sequence[RecordedCall]) -> None:
        self.folder, others = JudgeFolder.of(home, grader.judge), read_judges(home)
        last = max((other.position for other, _ in others), default=-1)
        judge = self.folder.load() or grader.judge.model_copy(update={"position": last + 1})
        judge = judge.also_doing(grader.judge.controls, grader.judge.scores_controls)
        judge = judge.model_copy(update={"stop_reason": None})
        self.folder.save(judge)
        self.grader, self.judgements = replace(grader, judge=judge), dict(judge.judgements)
        self.waiting: asyncio.Queue[Case] = asyncio.Queue()
        self.taken: set[str] = set()
        self.done, self._reused = 0, judge.reused
        self._of_controls: set[str] = set()
        self._fresh: dict[str, Judgement] = {}  # what the server has said during this command
        self._length = ReplyLength(judge.model)
        kin = {
            judge_dir: list(read_calls(judge_dir.calls)) for one, judge_dir in others if one.shares_replies_with(judge)
        }
        self._backing = Backing(judge, chain(*kin.values()))
        same_server = (c for c in chain(*kin.values()) if c.origin and c.origin.server == grader.provider.server)
        self._record = _ReplyTextRecord(self.folder.calls, same_server, paid_for)
        # A gateway of its own: a judge's wrong key must not end the harness.
        self.client = Client(Gateway(gateway.transport), Access(chat=grader.provider), self._record, "judge")

    def take(self, offered: Iterable[Case]) -> None:
        for case in offered:
            if case.digest not in self.taken and (self._lacks(case) or self._is_unbacked(case)):
                self.taken.add(case.digest)
                self.judgements.pop(case.digest, None)
                self.waiting.put_nowait(case)

    def take_controls(self, offered: Sequence[Case]) -> None:
        earlier = reusable(self.grader)
        for case in offered:
            self._of_controls.add(case.digest)
            if case.digest in earlier and case.digest not in self.taken and self._lacks(case):
                self.judgements[case.digest] = earlier[case.digest]
                self._reused += 1
        self.take(offered)

    def _lacks(self, case: Case) -> bool:
        return case.digest not in self.judgements or self.judgements[case.digest].correct is None

    def _is_unbacked(self, case: Case) -> bool:
        """Then it is read from the record again, or asked anew. A control's verdict may be another run's."""
        return case.digest not in self._of_controls and self._backing.support(case) in ("none", "contradicted")

    async def work(self) -> None:
        while True:
            case = await self.waiting.get()
            with suppress(OutageError):  # the client keeps the cause, and sends nothing more
                await self._judge(case)
            self.done += 1
            self.waiting.task_done()

    async def close(self) -> None:
        reason = self.client.failure or ("It was interrupted." if self.done < len(self.taken) else None)
        progress = {"judgements": self.judgements, "reused": self._reused, "stop_reason": reason}
        self.folder.save(self.grader.judge.model_copy(update=progress))
        if paid_for := self._of_controls & self._fresh.keys():
            keep(self.grader, {digest: self._fresh[digest] for digest in paid_for})
        await self.client.close(_GRACE_SECONDS)

    async def _judge(self, case: Case) -> None:
        """Tries that are on record or reused cost nothing and do not count, so a later command tries afresh."""
        form, sent, was_cut_off, refusals = self.grader.judge.brief.form(case), 0, False, ""
        for earlier_tries in count():
            request = self.grader.judge.request(case, earlier_tries, refusals)
            call = Call.of_request(CHAT, request)
            is_new = self._record.find(call) is None
            reply = await self.client.ask(CHAT, request | self._length.limit(form, was_cut_off))
            if not self._record.is_kept:  # the disk is full, and a verdict without its reply could not be believed
                return
            sent += is_new and call.sha256 in self._record.added
            self._length.learn_from(reply)
            was_cut_off = was_cut_off or reply.problem == "cut_off"
            refusals += f" {reply_text(reply)}" if reply.problem == "rejected" else ""
            judgement = self.judgements[case.digest] = judgement_in(reply, form.reply)
            if judgement.correct is not None and call.sha256 in self._record.added:
                self._fresh[case.digest] = judgement
            if judgement.correct is not None or sent == _TRIES:
                return
            if form.published:  # its next try has the same words
                self._record.forget(call)


class _ReplyTextRecord(Record):
    """Keeps a reply's words and drops its envelope, which is many times their size.

    A call is filed without its limit on length, so that a reply which is paid for is found under any limit or none.
    """

    def __init__(self, path: Path, earlier: Iterable[RecordedCall], reusable: Iterable[RecordedCall]) -> None:
        super().__init__(path, earlier, reusable)
        self.added: set[str] = set()

    def forget(self, call: Call) -> None:
        self._replies.pop(call.sha256, None)

    def find(self, call: Call) -> Reply | None:
        return super().find(_without_limit(call))

    def take_reusable(self, call: Call, server: str) -> tuple[Reply, Origin] | None:
        return super().take_reusable(_without_limit(call), server)

    def add(self, call: Call, reply: Reply, phase: Phase, origin: Origin | None = None) -> None:
        if reply.status == 200:
            reply = replace(reply, body={"choices": [{"message": {"content": reply_text(reply)}}]})
        call = _without_limit(call)
        if not (origin and origin.reused):
            self.added.add(call.sha256)
        super().add(call, reply, phase, origin)


def _without_limit(call: Call) -> Call:
    if "max_tokens" not in call.fields:
        return call
    return Call.of_request(CHAT, {name: value for name, value in call.request().items() if name != "max_tokens"})

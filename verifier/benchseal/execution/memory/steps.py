"""The steps of an attempt for the memory harness.

The process that ingested is asked the questions. Only `independent` delivery, a reused state and a process that has
died need another, which starts from the saved state or, where that is free, ingests again.
"""

import shutil
import time
from collections.abc import Callable, Coroutine, Sequence
from math import inf
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from benchseal.base.concurrency import all_of
from benchseal.base.console import say
from benchseal.execution.crashes import traceback_in
from benchseal.execution.memory.operations import (
    Ask,
    Cleanup,
    FinishAnswers,
    Ingest,
    Open,
    Operation,
    Recall,
    Reply,
    Save,
)
from benchseal.execution.memory.patience import Patience
from benchseal.execution.memory.process import MemoryProcess
from benchseal.execution.memory.saved import SavedIngest, hashes, probe
from benchseal.execution.sandboxes.protocol import Ending, WorkerLostError
from benchseal.execution.sandboxes.watching import last_words
from benchseal.execution.work import FAILURE_OF, Work
from benchseal.model import Failure, Question

LOCAL_USER = "user"
_MOST_WORKERS_TRIED = 3
_SECONDS_TO_CLOSE_AFTER_A_FAILURE = 10
_NOT_SAVED = "The memory could not be saved. Its state may need more room (see --sandbox-state)."
_KEEP_DATA = "Keep its data in picklable attributes, under BENCHSEAL_STATE or in a service"

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _again_after_a_lost_worker(step: Callable[_P, Coroutine[Any, Any, _T]]) -> Callable[_P, Coroutine[Any, Any, _T]]:
    """A cluster cannot start a process again by itself, since its operations must be sent again too."""

    async def tried(*arguments: _P.args, **options: _P.kwargs) -> _T:
        for _ in range(_MOST_WORKERS_TRIED - 1):
            try:
                return await step(*arguments, **options)
            except WorkerLostError as loss:
                say(f"{loss} Its command goes to another.")
        return await step(*arguments, **options)

    return tried


class MemorySteps:
    def __init__(self, work: Work) -> None:
        self._work, self._task, self._access = work, work.spec.task, work.client.access
        self._user = work.spec.scope if self._access.services else LOCAL_USER
        self._is_independent = work.context.delivery == "independent"
        self._sessions = self._task.conversation.sessions
        self._saved = SavedIngest(free=False)
        self._waiting = dict.fromkeys(self._task.questions)
        self._answering_since = time.monotonic()
        self._patience = Patience(work.client.clock)

    async def ingest_and_answer(self) -> None:
        work = self._work
        if work.primed:
            self._saved = SavedIngest.read(work.state)
        elif self._is_independent:
            await self._ingest_apart()
        else:
            await self._ingest(self._task.questions)
        if not work.primed:
            return
        if self._waiting and not (work.is_over or work.client.failure):
            await self._ask_in_new_processes()
        work.answer_seconds = time.monotonic() - self._answering_since

    @_again_after_a_lost_worker
    async def clean_up(self) -> str | None:
        """Returns how it failed, if it did."""
        async with self._process((), self._work.state) as memory:
            reply = await self._in_turn(memory, Open(), Cleanup(self._user))
            stopped = await memory.stop()
        return _in_words(reply if reply.cause else stopped) or None

    async def _ingest_apart(self) -> None:
        """A paid ingest that cannot be saved is found out on its first session. A store would keep that session."""
        work, sessions = self._work, self._sessions
        if self._access.providers and not self._access.services and len(sessions) > 1:
            self._sessions = sessions[:1]
            await self._ingest(())
            if not work.primed or not (self._saved.free or await self._survives()):
                return
            self._sessions = sessions
        await self._ingest(())

    @_again_after_a_lost_worker
    async def _ingest(self, questions: Sequence[Question]) -> None:
        """Ingests, saves, and then asks these questions in the same process."""
        work = self._work
        work.client.phase, work.primed = "prepare", False
        saves = bool(work.spec.state or self._is_independent or self._access.providers or self._access.services)
        if saves:
            shutil.rmtree(work.state, ignore_errors=True)
        async with self._process(questions, None, work.state if saves else None) as memory:
            reply = await self._in_turn(memory, Open(saves), self._whole_ingest())
            self._saved = SavedIngest(free=not (memory.called_out or self._access.services))
            if not reply.cause and saves:
                saving = await memory.send(Save(keep_files=bool(questions) or self._saved.free))
                self._note_saved(is_saved=not saving.cause, left_out=saving.left_out)
                reply = saving if saving.status == "unknown" else reply
            work.primed, work.prepare_seconds = not reply.cause, time.monotonic() - work.launched
            if reply.cause:
                self._fail("ingest", reply)
                await memory.stop(_SECONDS_TO_CLOSE_AFTER_A_FAILURE)
                work.traceback = traceback_in((await memory.kill()).log)
                return
            self._answering_since = time.monotonic()
            is_sound = await self._ask(memory, questions)
            if is_sound and self._saved.is_saved:
                work.client.phase = "prepare"
                if not (found := await memory.send(self._probe(), self._seconds_to_recall())).cause:
                    self._note_saved(probed=hashes(found))
                is_sound = found.status != "unknown"
            await self._end(memory, questions, is_sound=is_sound)
        if saves and work.state.exists():
            self._saved.write(work.state)

    async def _ask_in_new_processes(self) -> None:
        work = self._work
        survives = await self._survives()
        if not (survives or self._saved.free):
            return
        if self._is_independent:
            await all_of(*(self._ask_anew([question], restore=survives) for question in self._task.questions))
            return
        while (waiting := list(self._waiting)) and not (work.is_over or self._patience.has_run_out):
            await self._ask_anew(waiting, restore=survives)
            if len(self._waiting) == len(waiting):
                return

    @_again_after_a_lost_worker
    async def _survives(self) -> bool:
        """Tries the saved state in a process whose changes are dropped. If it is needed and lost, says so."""
        work, saved, survives = self._work, self._saved, False
        if saved.is_saved and work.state.exists():
            work.client.phase = "prepare"
            async with self._process((), work.state) as memory:
                found = again = await self._in_turn(memory, Open(), self._probe())
                if not (found.cause or saved.free or saved.probed in (None, hashes(found))):
                    again = await memory.send(self._probe())
                if found.ending is Ending.TIMED_OUT:
                    self._fail("time", found)
            has_store = bool(self._access.services)
            survives = not found.cause and saved.is_met_by(hashes(found), hashes(again), has_store=has_store)
        if not (survives or saved.free or work.is_over):
            self._say_that_it_is_lost()
        return survives

    def _say_that_it_is_lost(self) -> None:
        """No question has been asked of a state that is reused or delivered apart, so its loss proves no zero."""
        work = self._work
        why = self._saved.why_lost() if self._saved.is_saved and work.state.exists() else _NOT_SAVED
        if work.spec.primed:
            cleaned = " A store that was cleaned up no longer holds it." if self._access.services else ""
            work.client.fail(f"{why}{cleaned} Drop --reuse-state. With --reuse-calls, no call is paid for again.")
        elif self._is_independent:
            work.client.fail(f"{why} {_KEEP_DATA}, or use --delivery batch, which needs no new process.")
        else:
            work.log.add(f"{why} So the remaining questions are not asked.\n".encode())

    @_again_after_a_lost_worker
    async def _ask_anew(self, questions: Sequence[Question], *, restore: bool) -> None:
        self._work.client.phase = "answer"
        async with self._process(questions, self._work.state if restore else None) as memory:
            reply = await self._in_turn(memory, Open(), *([] if restore else [self._whole_ingest()]))
            if reply.cause:
                self._fail("crash", reply)
                self._settle(questions)
            else:
                await self._end(memory, questions, is_sound=await self._ask(memory, questions))

    async def _ask(self, memory: MemoryProcess, questions: Sequence[Question]) -> bool:
        """Returns whether the process is still of use."""
        if not questions:
            return True
        self._work.client.phase = "answer"
        for question in questions:
            reply = await self._recall(memory, Ask(question, len(questions), self._user))
            if reply.cause or reply.recall_failed:  # it gets no second try, should a new process take over
                self._settle([question])
            if reply.cause:
                self._fail("crash", reply)
                return False
        if (reply := await memory.send(FinishAnswers())).cause:
            self._fail("questions", reply)
        if reply.status != "unknown":
            self._settle(questions)
        return reply.status != "unknown"

    async def _recall(self, memory: MemoryProcess, ask: Ask) -> Reply:
        clock, seconds = self._work.client.clock, self._seconds_to_recall()
        spent, left = clock.spent, clock.left
        reply = await memory.send(ask, seconds, interrupt=True)
        if reply.cause or reply.was_interrupted:
            self._patience.note_loss(left)
        else:
            self._patience.note_reply(clock.spent - spent)
        return reply

    async def _end(self, memory: MemoryProcess, questions: Sequence[Question], *, is_sound: bool) -> None:
        """A state that cannot be kept is no failure here, since whoever needs it finds that out."""
        if is_sound and (reply := await memory.stop()).cause and reply.ending is not Ending.BAD_FILES:
            self._fail("crash", reply)
        outcome = await memory.kill()
        if outcome.ending is Ending.BAD_FILES:
            self._work.log.add(f"The harness {outcome.failure}.\n".encode())
        if questions:
            self._work.take_outputs(outcome, questions)
            written = self._work.answers.keys() | self._work.traces
            self._settle([each for each in questions if each.index in written])

    async def _in_turn(self, memory: MemoryProcess, opening: Open, *operations: Operation) -> Reply:
        """The first reply that is not done, or else the last."""
        reply = await memory.send(opening)
        self._work.store_version = memory.description.store_version or self._work.store_version
        for operation in operations:
            if not reply.cause:
                reply = await memory.send(operation)
        return reply

    def _process(
        self, questions: Sequence[Question], state_from: Path | None, state_to: Path | None = None
    ) -> MemoryProcess:
        work, harness = self._work, self._work.context.harness
        launch = work.launch(harness.answer, questions, state_from, state_to)
        return MemoryProcess(harness, work.run, launch, work.client.clock)

    def _whole_ingest(self) -> Ingest:
        return Ingest(len(self._sessions), self._user)

    def _probe(self) -> Recall:
        return probe(self._sessions, self._user)

    def _seconds_to_recall(self) -> float:
        return self._patience.seconds if len(self._task.questions) > 1 else inf

    def _note_saved(self, **facts: object) -> None:
        self._saved = self._saved.model_copy(update=facts)

    def _settle(self, questions: Sequence[Question]) -> None:
        for question in questions:
            self._waiting.pop(question, None)

    def _fail(self, kind: Failure, reply: Reply) -> None:
        if kind != "ingest" and reply.status == "unknown":
            kind = FAILURE_OF[reply.ending] if reply.ending else "time"
        self._work.fail(kind, _in_words(reply), ours=reply.ours)


def _in_words(reply: Reply) -> str:
    """It completes the sentence "The harness ...", and is empty for an operation that is done."""
    return f"reported a failure{last_words(reply.message.encode())}" if reply.status == "failed" else reply.message

"""Take a memory through one scenario, and then delete what it wrote to a remote store."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from benchseal.base.concurrency import first_of, to_the_end
from benchseal.execution.sandboxes.protocol import SandboxError
from benchseal.gateway.client import Client
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.record import Record
from benchseal.guarantee.checks.crossing import isolation
from benchseal.guarantee.checks.timeline import Timeline
from benchseal.guarantee.recorded import CutShortError, OurFailureError, RecordedMemory
from benchseal.guarantee.scenarios import SCENARIOS
from benchseal.guarantee.script import Script
from benchseal.running.runner import Runner

MIXES_USERS = (
    "The store let one user recall another's facts, so a deletion by name might reach its real customers. "
    "None was sent. Mend the isolation first."
)


class ScenarioAttempt:
    def __init__(self, runner: Runner, memory: RecordedMemory, mixed_users: bool) -> None:
        """`mixed_users` says that a remote store let facts cross between ordinary names in an earlier scenario."""
        self._runner, self._memory, self._mixed_users = runner, memory, mixed_users
        self._has_ended = self._has_deleted = False
        self.left_facts = False  # in a remote store

    async def carry_out(self, seed: int) -> None:
        memory, client = self._memory, self._runner.client(Record())
        try:
            await self._while_open(client, lambda: self._play(client, seed))
        finally:
            if not self._has_ended:
                memory.record("end", outcome="unknown", error=client.failure or "The run was interrupted.")
            if memory.abilities.remote and memory.written and not self._has_deleted:
                self.left_facts = True
                # A spent budget or a Ctrl-C stops the scenario's gateway, and must not stop this.
                client = Client(Gateway(self._runner.gateway.transport), self._runner.access, Record())
                await to_the_end(self._while_open(client, self._delete))

    def mixes_users(self) -> bool:
        """Whether a remote store has so far let facts cross between ordinary names."""
        counts = self._memory.abilities.remote and self._memory.scenario != "similar-names"
        return self._mixed_users or (counts and bool(isolation(Timeline(self._memory.events)).violations))

    async def _while_open(self, client: Client, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        try:
            async with self._memory.connected(client):
                await first_of(work(), client.stay_open())
        except (SandboxError, OurFailureError) as error:
            client.fail(str(error))
        finally:
            await client.close()

    async def _play(self, client: Client, seed: int) -> None:
        memory, failure = self._memory, None
        try:
            await memory.start()
            memory.may_forget_users = memory.abilities.forget_user and not self._mixed_users
            if memory.scenario == "forget-user" and not memory.may_forget_users:
                raise CutShortError(MIXES_USERS)
            if memory.scenario in SCENARIOS:
                await SCENARIOS[memory.scenario](Script(memory, seed))
        except CutShortError as error:
            failure = str(error)
        if doubt := self._runner.proof and self._runner.proof.doubt(client.failed_calls, bool(failure)):
            raise OurFailureError(doubt)
        memory.record("end", outcome="failed" if failure else "done", error=failure)
        self._has_ended = True
        if memory.abilities.remote and memory.written:
            await self._delete(restart=bool(failure))

    async def _delete(self, *, restart: bool = True) -> None:
        """Use every way of deleting that is safe, and then look whether anything is left."""
        memory, self.left_facts = self._memory, True
        with suppress(CutShortError):
            if restart or not memory.is_running:
                await memory.kill()
                await memory.start()
            by_name, users = not self.mixes_users(), list(dict.fromkeys(each.user for each in memory.written))
            if by_name and memory.abilities.forget_user:
                for user in users:
                    await memory.forget_user(user, may_fail=True)
            if memory.abilities.forget_session:
                for session in memory.written:
                    await memory.forget_session(session.user, session.id, may_fail=True)
            if by_name and memory.abilities.cleanup:
                for user in users:
                    await memory.cleanup(user)
            self.left_facts = await self._recalls_anything()
        self._has_deleted = True

    async def _recalls_anything(self) -> bool:
        for session in self._memory.written:
            if session.facts[-1].value in await self._memory.recall(session.user, session.facts[-1].cue):
                return True
        return False

"""Run the scenarios that a memory allows, and write the folder."""

import tempfile
from contextlib import nullcontext
from math import inf
from pathlib import Path

from benchseal.base import console, storage
from benchseal.base.concurrency import InterruptError, run_until_signal
from benchseal.base.words import count
from benchseal.execution.attempt import new_scope
from benchseal.gateway.estimate import Estimator
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.proof import Proof
from benchseal.guarantee import history
from benchseal.guarantee.attempt import ScenarioAttempt
from benchseal.guarantee.catalogue import FIRST_START, scenarios_for, unmet_need
from benchseal.guarantee.folder import write_report
from benchseal.guarantee.history import Abilities, Event
from benchseal.guarantee.outcomes import outcomes_of
from benchseal.guarantee.plan import GuaranteePlan
from benchseal.guarantee.recorded import RecordedMemory, Surroundings
from benchseal.guarantee.report import GuaranteeReport, holds
from benchseal.guarantee.scenarios import SCENARIOS
from benchseal.running.estimate import Estimate, caveats
from benchseal.running.runner import for_each, open_runner
from benchseal.version import __version__


def run_guarantees(plan: GuaranteePlan, folder: Path) -> GuaranteeReport:
    gateway = plan.setup.gateway()
    gateway.transport.check(*plan.setup.access.providers)
    suite, interrupted = _Suite(plan, folder), False
    try:
        run_until_signal(suite.run(gateway))
    except InterruptError:
        if not suite.events:
            raise
        interrupted = True
    outcomes = outcomes_of(suite.events, plan.names)
    report = GuaranteeReport(
        **dict(outcomes),
        holds=holds(outcomes, plan.allowed),
        interrupted=interrupted,
        id=folder.relative_to(plan.setup.spec.runs_root).as_posix(),
        memory=plan.setup.harness.memory or "",
        seed=plan.seed,
        allowed=plan.allowed,
        command=plan.command(),
        signature=plan.signature(suite.abilities),
        findings=plan.findings(),
        notes=tuple(plan.notes(suite.leftovers)),
        usage=gateway.usage,
        history_sha256=storage.sha256_of_file(folder / history.FILE),
        benchseal=__version__,
    )
    write_report(folder, report)
    return report


def estimate_guarantees(plan: GuaranteePlan) -> Estimate:
    """Run the script against a stand-in that counts the memory's requests, and price them."""
    estimator, suite = Estimator(plan.setup.calls), _Suite(plan, None)
    notes = ["No model is named, so the memory would make no call."]
    if plan.setup.access.providers:
        console.say("Running the memory against a stand-in, to count its requests.")
        run_until_signal(suite.run(Gateway(estimator)))
        failures = [event.error for event in suite.events if event.error and not event.fault]
        notes = [
            f"The estimate may be too low, as the stand-in did not suit the memory. {each}" for each in failures[:1]
        ]
    return Estimate(
        questions=sum(event.operation == "recall" for event in suite.events),
        trials=1,
        usage=estimator.usage,
        uncached_cost_usd=estimator.uncached.cost_usd,
        notes=(*notes, *plan.notes(), *caveats(estimator.usage)),
    )


class _Suite:
    """With no folder, it is a dry run."""

    def __init__(self, plan: GuaranteePlan, folder: Path | None) -> None:
        self._plan, self._folder = plan, folder
        self.events: list[Event] = []
        self.abilities = Abilities()
        self.leftovers: list[str] = []  # the scopes whose facts a remote store may still hold
        self._mixes_users = False

    async def run(self, gateway: Gateway) -> None:
        setup, debug = self._plan.setup, self._plan.setup.spec.debug
        seconds = inf if debug else self._plan.seconds
        async with gateway, open_runner(setup, gateway, Proof(setup.harness.bundled)) as runner:
            surroundings = Surroundings(runner, self._record, seconds, is_dry_run=not self._folder)
            await self._attempt(surroundings, FIRST_START)
            if self.events[-1].outcome != "done":
                return
            wanted = scenarios_for(self._plan.names)
            # Nothing is deleted from a remote store until it has shown that it keeps its users apart.
            wanted |= {"isolation"} if self.abilities.remote else set()
            scenarios = [name for name in SCENARIOS if name in wanted and not unmet_need(name, self.abilities)]
            console.say(f"Testing {setup.harness.memory}: {count(len(scenarios), 'scenario')}, seed {self._plan.seed}.")
            # Scenarios share a remote store, so one at a time, or a fault in one would show in another.
            at_once = 1 if self.abilities.remote else setup.jobs
            with nullcontext(lambda *_: None) if debug else console.progress("Testing", len(scenarios)) as advance:

                async def attempt(scenario: str) -> None:
                    if not gateway.stop_reason:
                        await self._attempt(surroundings, scenario)
                    ended = sum(event.operation == "end" for event in self.events) - 1
                    advance(ended, f"{ended} of {len(scenarios)} scenarios")

                await for_each(scenarios, attempt, at_once)

    async def _attempt(self, surroundings: Surroundings, scenario: str) -> None:
        with tempfile.TemporaryDirectory(prefix="benchseal-state-") as scratch:
            memory = RecordedMemory(surroundings, scenario, new_scope(), Path(scratch, "state"))
            attempt = ScenarioAttempt(surroundings.runner, memory, self._mixes_users)
            try:
                await attempt.carry_out(self._plan.seed)
            finally:
                self.abilities = memory.abilities if scenario == FIRST_START else self.abilities
                self._mixes_users = attempt.mixes_users()
                self.leftovers += [memory.scope] if attempt.left_facts else []
                if self._folder and (log := memory.log.kept()):
                    storage.write(self._folder / "logs" / f"{scenario}.txt", log, durable=False)

    def _record(self, event: Event) -> None:
        self.events.append(event)
        if self._plan.setup.spec.debug:
            console.say(event.line().decode().strip())
        if self._folder:
            path = self._folder / history.FILE
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                with path.open("ab") as file:
                    file.write(event.line())
            except OSError as error:
                raise storage.cannot_write(path, error) from error

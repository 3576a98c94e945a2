"""Turn a run's flags into the things that they name. All that can be wrong with them shows here, before any work."""

import math
import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchseal import limits
from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.dataset import Dataset, open_dataset
from benchseal.datasets.sampling import fair_sample
from benchseal.datasets.selection import Selection
from benchseal.datasets.splits import ChosenPool, choose_pool
from benchseal.errors import UsageError
from benchseal.execution.choice import choose_sandbox
from benchseal.execution.harness.harness import configure, load_harness
from benchseal.execution.harness.memories import with_memory
from benchseal.execution.harness.needs import check_needs
from benchseal.execution.harness.settings import check_placeholders
from benchseal.execution.sandboxes.protocol import Limits
from benchseal.gateway.client import Access
from benchseal.model import Harness, SandboxName
from benchseal.running.earlier_calls import EarlierCalls
from benchseal.running.open_files import within_open_files
from benchseal.scoring.report import RoundPoint
from benchseal.spec import RunSpec

_DEFAULT_MEMORY = "lexical"
_JOBS_WHILE_WAITING, _MOST_JOBS_WHILE_WAITING = 10, 64
_SPARE_JOBS = 1.5  # some sandboxes are starting or ending, and have no call open
_CPU_SECONDS_OF_A_START = 0.25
_HEAD_START_SECONDS = 0.3


@dataclass(frozen=True)
class Plan:
    spec: RunSpec
    selection: Selection
    harness: Harness
    access: Access
    sandbox: SandboxName
    seed: int
    held_out: bool = False
    notes: tuple[str, ...] = ()
    rounds: tuple[RoundPoint, ...] = ()
    cluster_slots: int | None = None

    @property
    def jobs(self) -> int:
        """All that a cluster has room for. Else one a core, and more where harnesses wait for a model or a store."""
        if self.spec.debug:
            return 1
        return self.spec.jobs or self.cluster_slots or max(os.cpu_count() or 1, self._jobs_that_wait)

    @property
    def _jobs_that_wait(self) -> int:
        """Tasks with few questions have few calls open, so it takes more of them to keep a model busy."""
        if not (self.access.providers or self.access.services):
            return 1
        harness = self.harness
        if self.access.services or harness.requirements or harness.npm or harness.image:  # each may take gigabytes
            return _JOBS_WHILE_WAITING
        calls_each = max((len(key.golds) for key in self.selection.keys), default=1)
        wanted = min(math.ceil(_SPARE_JOBS * self.spec.concurrency / calls_each), _MOST_JOBS_WHILE_WAITING)
        return max(wanted, _JOBS_WHILE_WAITING)

    def gap_between_starts(self, keys: Sequence[AnswerKey]) -> float:
        """Sandboxes that start together share the cores, so all are ready late. They then end together too."""
        if not self.access.chat:
            return 0
        if len(keys[0].golds) >= self.spec.concurrency:  # the first can keep the model busy alone
            return _HEAD_START_SECONDS
        return _CPU_SECONDS_OF_A_START / (os.cpu_count() or 1) if len(keys) > self.jobs else 0

    @property
    def caps(self) -> Limits:
        return Limits(memory=int(self.spec.sandbox_memory * limits.GB))

    @property
    def private(self) -> list[Path]:
        return [
            self.selection.dataset.path.parent,
            *filter(Path.is_dir, self.selection.dataset.private),
            self.spec.runs_root,
        ]

    def without_judges(self) -> "Plan":
        off = {"judge_models": (), "judge_prompt": None, "judge_controls": False, "control_scores": False}
        return replace(self, spec=self.spec.model_copy(update=off))


def plan_run(spec: RunSpec) -> Plan:
    access, dataset = Access.of(spec), open_dataset(spec.dataset)
    return plan_for(spec, access, dataset, choose_pool(dataset, spec), harness_for(spec, dataset))


def plan_for(spec: RunSpec, access: Access, dataset: Dataset, side: ChosenPool, harness: Harness) -> Plan:
    selection = Selection(
        dataset,
        fair_sample(dataset.select(side.tasks, spec.questions, spec.limit), spec.sample, spec.seed),
        dataset.benchmark.presentation(spec.presentation),
    )
    if harness.needs_model and not access.chat:
        raise UsageError(f"The harness {harness.name} needs a model. Name one with --model, or use --harness loop.")
    # Another shuffle would change every call that holds several questions.
    earlier = EarlierCalls.of(spec).runs
    seed = spec.seed if spec.seed is not None else earlier[-1].record.seed if earlier else secrets.randbits(48)
    choice = choose_sandbox(spec, harness)
    if spec.debug and choice.sandbox == "docker":
        raise UsageError(
            "--debug cannot give a terminal to a harness in Docker. Use --sandbox bwrap on Linux or WSL or, for code "
            "that you trust, --sandbox none. Without --debug, what it prints is kept in attempts/TASK/TRIAL/log.txt."
        )
    dataset.fetch(selection.keys)
    check_needs(harness, access, choice.sandbox)
    plan = Plan(
        spec, selection, harness, access, choice.sandbox, seed, side.held_out, side.notes, cluster_slots=choice.slots
    )
    jobs, concurrency = within_open_files(plan.jobs, spec.concurrency, bool(access.providers or access.services))
    if (jobs, concurrency) == (plan.jobs, spec.concurrency):
        return plan
    fitted = spec.model_copy(update={"jobs": jobs, "concurrency": concurrency})
    return replace(plan, spec=fitted, access=replace(access, concurrency=concurrency))


def plan_of(spec: RunSpec, selection: Selection, harness: Harness, access: Access, seed: int) -> Plan:
    """The plan for questions and a harness that are chosen already, as a bundle's are."""
    choice = choose_sandbox(spec, harness)
    return Plan(spec, selection, harness, access, choice.sandbox, seed, cluster_slots=choice.slots)


def harness_for(spec: RunSpec, dataset: Dataset) -> Harness:
    private = [*dataset.private, spec.runs_root]
    harness = load_harness(spec.harness, private)
    if harness.takes_memory:
        harness = with_memory(harness, spec.memory or _DEFAULT_MEMORY, private)
    elif spec.memory:
        raise UsageError(f"The harness {harness.name} takes no --memory. Add --harness memory.")
    configured = configure(harness, spec.settings)
    if harness.bundled or harness.memory:  # anyone else's may do without
        check_placeholders(
            harness.name, configure(harness, {}).settings.get("prompt"), configured.settings.get("prompt")
        )
    return configured

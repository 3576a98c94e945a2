"""Turn a run's flags into the things that they name. All that can be wrong with them shows here, before any work."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from benchseal.datasets.dataset import Dataset, open_dataset
from benchseal.datasets.sampling import fair_sample
from benchseal.datasets.selection import Selection
from benchseal.datasets.splits import ChosenPool, Pooling, Split, choose_pool, find_split
from benchseal.errors import UsageError
from benchseal.execution.harness.needs import check_needs
from benchseal.gateway.access import Access, Models
from benchseal.gateway.providers.provider import Provider
from benchseal.judging.graders import Grader, Judging, graders_from
from benchseal.model import Harness
from benchseal.running.earlier_calls import EarlierCalls
from benchseal.running.setup import Setup, harness_for, set_up
from benchseal.scoring.report import RoundPoint
from benchseal.spec import RunSpec
from benchseal.stored.folder import RunFolder
from benchseal.stored.result import find_run


@dataclass(frozen=True)
class Destination:
    """Where a run is stored. The id of a run in a series is SERIES/NAME."""

    runs_root: Path
    run_id: str | None
    resume: bool

    @property
    def name(self) -> str | None:
        """What the run calls itself: its id without that of its series."""
        return self.run_id and self.run_id.split("/", 1)[-1].replace("/", "-")


@dataclass(frozen=True, kw_only=True)
class Plan(Setup):
    """A harness, the questions for it, and what becomes of its answers."""

    selection: Selection
    seed: int
    graders: Sequence[Grader]
    destination: Destination
    split: Split | None = None
    side: Literal["train", "dev", "eval"] = "train"
    earlier: EarlierCalls = field(default_factory=EarlierCalls)
    state_from: RunFolder | None = None  # the run whose ingest is reused
    notes: tuple[str, ...] = ()
    rounds: tuple[RoundPoint, ...] = ()

    @property
    def held_out(self) -> bool:
        return self.side == "eval"

    @property
    def providers(self) -> list[Provider]:
        """Those of the harness and of the judges."""
        return [*self.access.providers, *(grader.provider for grader in self.graders)]


def plan_run(spec: RunSpec) -> Plan:
    access, dataset = Access.of(spec.part(Models)), open_dataset(spec.dataset)
    return plan_for(spec, access, dataset, harness_for(spec, dataset.private))


def plan_for(spec: RunSpec, access: Access, dataset: Dataset, harness: Harness, pool: ChosenPool | None = None) -> Plan:
    """Choose the questions, by default from the pool that the flags name, and find the runs whose work is reused."""
    pool = pool or choose_pool(dataset, spec.part(Pooling))
    keys = fair_sample(dataset.select(pool.tasks, spec.questions, spec.limit), spec.sample, spec.seed)
    by_default = dataset.benchmark.harbor_presentation if spec.harbor_by_default else None
    selection = Selection(dataset, keys, dataset.benchmark.presentation(spec.presentation or by_default))
    if harness.needs_model and not access.chat:
        raise UsageError(f"The harness {harness.name} needs a model. Name one with --model, or use --harness loop.")
    earlier = EarlierCalls.find(spec.reuse_calls, spec.runs_root)
    # Another shuffle would change every call that holds several questions.
    seed = earlier.runs[-1].record.seed if earlier.runs else secrets.randbits(48)
    plan = plan_of(spec, selection, harness, access, seed if spec.seed is None else spec.seed)
    dataset.fetch(keys)
    check_needs(harness, access, plan.sandbox)
    return replace(
        plan,
        split=find_split(dataset, spec.part(Pooling)),
        side=spec.side,
        earlier=earlier,
        state_from=find_run(spec.reuse_state, spec.runs_root) if spec.reuse_state else None,
        notes=pool.notes,
    )


def plan_of(spec: RunSpec, selection: Selection, harness: Harness, access: Access, seed: int) -> Plan:
    """The plan for questions and a harness that are chosen already, as a bundle's are."""
    private = [selection.dataset.path.parent, *filter(Path.is_dir, selection.dataset.private)]
    setup = set_up(spec, harness, access, private, max((len(key.golds) for key in selection.keys), default=1))
    return Plan(
        **vars(setup),
        selection=selection,
        seed=seed,
        graders=graders_from(spec.part(Judging), selection.benchmark),
        destination=spec.part(Destination),
    )

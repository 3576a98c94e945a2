"""Run a bundle again: that of one run, or each run of a matrix."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, get_args

from benchseal.bundles.levels import Level
from benchseal.bundles.outcomes import Replayed, Reproduced
from benchseal.bundles.replay import replay
from benchseal.bundles.replay_text import replay_blocks, reproduction_blocks
from benchseal.bundles.reproduce import draw_sample, reproduce
from benchseal.bundles.verify import Bundle
from benchseal.commands.opening import OpenOptions
from benchseal.commands.pack import as_bundles
from benchseal.datasets.sampling import seed_or_new
from benchseal.gateway.ledger import Ledger
from benchseal.model import Stored
from benchseal.reporting.blocks import Block, Heading, Table
from benchseal.spec import RunSpec

Outcome = Literal["differs", "not replayable", "replayed", "reproduced"]  # the worst first


class MatrixRerun(Stored):
    """The outcome and the level are the worst among the runs."""

    outcome: Outcome
    level: Level | None
    results: dict[str, Replayed | Reproduced]


def rerun(
    path: Path, options: OpenOptions, spec: RunSpec, sample: int | None, install: bool
) -> Replayed | Reproduced | MatrixRerun:
    """Replay the bundle or, with the size of a `sample`, reproduce it."""
    with as_bundles(path, options) as bundles:
        outcomes = (
            _reproduce_all(bundles, spec, sample, install) if sample else [replay(b, spec, install) for b in bundles]
        )
    if not bundles[0].experiment:
        return outcomes[0]
    return MatrixRerun(
        outcome=min((one.outcome for one in outcomes), key=get_args(Outcome).index),
        level=min((one.level for one in outcomes), key=(None, *get_args(Level)).index),
        results={bundle.name: outcome for bundle, outcome in zip(bundles, outcomes, strict=True)},
    )


def _reproduce_all(bundles: Sequence[Bundle], spec: RunSpec, size: int, install: bool) -> Sequence[Reproduced]:
    """Under one seed and one budget. All the flags are checked before anything is spent."""
    spec, ledger = spec.with_flags(seed=seed_or_new(spec.seed)), Ledger(spec.budget)
    judged = [bundle.report.benchmark.is_judged for bundle in bundles]
    by_rule = spec.with_flags(judge_models=(), judge_prompt=None) if any(judged) else spec
    samples = [
        draw_sample(bundle, spec if is_judged else by_rule, size, ledger, install)
        for bundle, is_judged in zip(bundles, judged, strict=True)
    ]
    return [reproduce(sample) for sample in samples]


def rerun_blocks(outcome: Replayed | Reproduced | MatrixRerun) -> Iterator[Block]:
    if not isinstance(outcome, MatrixRerun):
        yield from replay_blocks(outcome) if isinstance(outcome, Replayed) else reproduction_blocks(outcome)
        return
    yield Heading(f"The matrix: {outcome.outcome}")
    yield Table(
        ("run", "outcome", "level"), [(name, one.outcome, one.level or "none") for name, one in outcome.results.items()]
    )
    for name, one in outcome.results.items():
        yield from rerun_blocks(one.model_copy(update={"subject": name}))

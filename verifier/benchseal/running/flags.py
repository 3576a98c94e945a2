"""Check that a run's flags agree, and add what they imply."""

from collections.abc import Iterator

from benchseal.datasets.splits import Sampling
from benchseal.errors import UsageError
from benchseal.running.resume import check_run_id
from benchseal.spec import RunSpec


def with_implied_flags(spec: RunSpec) -> RunSpec:
    """The spec with what its flags imply. Refuses flags that would have no effect or that contradict each other."""
    implied = {"harness": "memory"} if spec.memory else {}
    implied |= {"split": "file"} if spec.split_file else {}
    spec = spec.with_flags(**{name: implied[name] for name in implied.keys() - spec.model_fields_set})
    if spec.run_id is not None:
        check_run_id(spec.run_id)
    if contradiction := next(_contradictions(spec), None):
        raise UsageError(contradiction)
    return spec


def _contradictions(spec: RunSpec) -> Iterator[str]:
    sampling = Sampling.parse(spec.sampling)
    if spec.rounds and spec.improver == "none":
        yield "Rounds need something that changes the harness. Add --improver search, or an improver of your own."
    if spec.improver != "none" and not spec.rounds:
        yield "An improver works between rounds, and there are none. Add --rounds N, or drop --improver."
    if spec.rounds and spec.side != "train":
        yield f"Rounds study the train pool. Drop --side, and afterwards run --side {spec.side} --from-run RUN."
    if spec.rounds and spec.reuse_state:
        yield "Each round has another harness, so no state can be reused. Drop --reuse-state."
    if spec.side != "train" and sampling.rule != "all":
        yield f"--sampling picks tasks to study, and the {spec.side} pool is not studied. Use --sampling all."
    if sampling.needs_rewards and not (spec.rounds or spec.from_run):
        yield f"--sampling {spec.sampling} needs earlier rewards. Add --rounds N or --from-run RUN."
    against_debug = {
        "A debug run is never resumed. Drop --resume": spec.resume,
        "Rounds rank their runs, and a debug run is never ranked. Drop --rounds": spec.rounds,
        "A debug run would spend the one look at the held-out pool. Drop --side eval": spec.side == "eval",
        "A cluster's sandboxes cannot reach this terminal. Drop --cluster": spec.cluster,
    }
    yield from (f"{reason}, or --debug." for reason, applies in against_debug.items() if applies and spec.debug)
    if spec.force and spec.side != "eval":
        yield "--force only allows a held-out pool to be measured again. Add --side eval, or drop it."
    if spec.from_run and (spec.settings or "harness" in spec.model_fields_set):
        yield "--from-run takes that run's harness as it is. Drop --harness, --memory and --set."

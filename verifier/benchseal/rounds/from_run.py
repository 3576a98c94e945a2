"""`--from-run`: go on with the harness that an earlier run chose, under that run's split."""

from dataclasses import replace
from pathlib import Path

from benchseal.datasets.dataset import Dataset, open_dataset, reopen_dataset
from benchseal.datasets.splits import Pooling, Sampling, choose_pool, find_split
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.harness.harness import harness_sha256
from benchseal.gateway.access import Access, Models
from benchseal.running.plan import Plan, plan_for
from benchseal.spec import RunSpec
from benchseal.stored.folder import RunFolder, stored_verdicts
from benchseal.stored.reports import build_report
from benchseal.stored.result import find_run


def plan_from_run(path: Path, spec: RunSpec) -> Plan:
    """Dataset, split, presentation and delivery are the earlier run's unless given. A model is never taken over."""
    source = find_run(path, spec.runs_root)
    source.refuse_if_debug("reused")
    record, harness, given = source.record, source.harness(), spec.model_fields_set
    if harness_sha256(harness) != record.harness.sha256:
        raise BenchsealError(f"The harness in {source.path} was changed after it ran. Restore it.")
    dataset = open_dataset(spec.dataset) if "dataset" in given else reopen_dataset(record.dataset)
    spec = spec.with_flags(**record.model_dump(include={"presentation", "delivery"} - given))
    is_same_dataset = dataset.ref.name == record.dataset.name
    if is_same_dataset:
        spec = _with_its_split(source, dataset, spec)
    side, access = choose_pool(dataset, spec.part(Pooling)), Access.of(spec.part(Models))
    # A forgotten flag would waste the one measurement.
    if lacking := access.lacks(record.model, record.embedding_model, record.services, record.memory_model):
        raise UsageError(f"{source.path} ran with {' '.join(lacking)}. Give that here too.")
    note = f"The harness is that of the run {record.id}, on {record.dataset.title}."
    if record.rounds and is_same_dataset and not side.held_out:
        note += " It was tuned in rounds on the pool that it reports."
    side = replace(side, tasks=_sampled(source, side.tasks, spec), notes=(*side.notes, note))
    return replace(plan_for(spec, access, dataset, harness, side), rounds=record.rounds)


def _with_its_split(source: RunFolder, dataset: Dataset, spec: RunSpec) -> RunSpec:
    """Under any other split, what that run studied could pass for held out."""
    split = source.split()
    if split and "split" not in spec.model_fields_set and split != find_split(dataset, spec.part(Pooling)):
        spec = spec.with_flags(split="file", split_file=source.split_path)
    if split != find_split(dataset, spec.part(Pooling)):
        made = "another split" if split else "no split, so nothing is held out from it"
        raise UsageError(f"{source.path} was made with {made}. Drop --split, or make that run again with this split.")
    return spec


def _sampled(source: RunFolder, tasks: tuple[str, ...], spec: RunSpec) -> tuple[str, ...]:
    """With no rounds of its own, a run picks by the earlier run's rewards."""
    sampling = Sampling.parse(spec.sampling)
    if spec.rounds or not sampling.needs_rewards:
        return tasks
    run = RunFolder(source.path, spec.dataset if "dataset" in spec.model_fields_set else None)
    score = build_report(run, run.selection, stored_verdicts(run, run.selection)).lead
    if reason := score.waits_for_judge(str(source.path)):
        raise UsageError(f"--sampling {spec.sampling} picks by score, and {source.path} has none. {reason}")
    rewards = {task: reward for task, reward in score.by_task.items() if task in tasks}
    if not (picked := sampling.by_reward(rewards)):
        raise UsageError(f"No task of {source.path} has a reward {spec.sampling.replace('_', ' ')}. Change --sampling.")
    return tuple(picked)

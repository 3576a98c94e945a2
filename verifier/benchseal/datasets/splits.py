"""Which conversations a run covers, given its split, side and sampling."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchseal.base.config import load_toml, load_yaml, validate
from benchseal.benchmarks.keys import sample_id_of
from benchseal.datasets.dataset import Dataset
from benchseal.datasets.manifest import MANIFEST, Pools
from benchseal.datasets.sampling import in_hash_order
from benchseal.errors import UsageError, suggest
from benchseal.model import Stored

_SHARE_SET_ASIDE = 0.2  # by the default split, for dev and again for eval
_SAMPLING = re.compile(r"(random)_(\d{1,9})|(below|above)_(\d*\.?\d+)")


class Split(Pools, Stored):
    """split.json, and the file that `--split-file` names."""


@dataclass(frozen=True)
class Pooling:
    """Which conversations the user asks for. The fields are flags of `benchseal run`."""

    split: Literal["declared", "default", "official", "file"] = "declared"
    split_file: Path | None = None
    side: Literal["train", "dev", "eval"] = "train"
    sampling: str = "all"
    seed: int | None = None
    tasks: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()


@dataclass(frozen=True)
class ChosenPool:
    tasks: tuple[str, ...]
    held_out: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sampling:
    rule: Literal["all", "random", "below", "above"] = "all"
    number: float = 0

    @classmethod
    def parse(cls, text: str) -> "Sampling":
        if text == "all":
            return cls()
        if not (match := _SAMPLING.fullmatch(text)):
            forms = ("all", "random_N", "below_X", "above_X")
            raise UsageError(f"Unknown sampling '{text}'. {suggest(text, forms)} For example: random_3, below_0.5.")
        number = float(match[2] or match[4])
        if (number < 1) if match[1] else (number > 1):
            raise UsageError(f"--sampling {text} is out of range. N is 1 or more, and X is a reward from 0 to 1.")
        return cls("random" if match[1] else "below" if match[3] == "below" else "above", number)

    @property
    def needs_rewards(self) -> bool:
        return self.rule in ("below", "above")

    def by_reward(self, rewards: Mapping[str, float]) -> list[str]:
        return [
            task
            for task, reward in rewards.items()
            if not self.needs_rewards or (reward < self.number if self.rule == "below" else reward > self.number)
        ]


def choose_pool(dataset: Dataset, pooling: Pooling) -> ChosenPool:
    sampling, split = Sampling.parse(pooling.sampling), find_split(dataset, pooling)
    pool = getattr(split or Split(train=_task_ids(dataset)), pooling.side)
    if not pool:
        raise _empty_pool(dataset, pooling, split)
    tasks = _asked_for(dataset, pooling, pool)
    notes = [_label(dataset, pooling, len(pool))] if split else []
    if sampling.rule == "random":
        if sampling.number > len(tasks):
            raise UsageError(f"--sampling {pooling.sampling} asks for more than the {len(tasks)} there are. Lower it.")
        if pooling.questions:
            raise UsageError("--questions picks the tasks itself. Drop it, or --sampling.")
        tasks = _shuffled(tasks, f"sample {pooling.seed or 0}")[: int(sampling.number)]
        notes.append(f"The conversations were drawn at random ({pooling.sampling}, seed {pooling.seed or 0}).")
    return ChosenPool(tasks, pooling.side == "eval", tuple(notes))


def find_split(dataset: Dataset, pooling: Pooling) -> Split | None:
    """The pools, as task ids in the dataset's order. None where the dataset declares none and the user makes none."""
    if (pooling.split == "file") != bool(pooling.split_file):
        raise UsageError("--split file and --split-file FILE go together. Give both, or neither.")
    pools, title = dataset.manifest.split, dataset.ref.title
    declared = _resolve(dataset, pools, dataset.folder / MANIFEST) if pools else None
    if pooling.split_file:
        return _from_file(dataset, pooling.split_file, declared)
    if pooling.split == "default":
        if declared:
            raise UsageError(f"A split is declared for {title}, and --split default would mix its pools. Drop it.")
        return _seeded(dataset, pooling.seed or 0)
    if pooling.split == "official" and not declared:
        raise UsageError(
            f"There is no official split of {title}: nothing is held out. Use --split declared for all of it, "
            "or make a self-declared split with --split default."
        )
    return declared


def _task_ids(dataset: Dataset) -> tuple[str, ...]:
    return tuple(key.task_id for key in dataset.keys)


def _shuffled(tasks: Sequence[str], seed: str) -> tuple[str, ...]:
    return tuple(in_hash_order(tasks, lambda task: f"{seed}:{task}"))


def _resolve(dataset: Dataset, pools: Pools, source: Path) -> Split:
    """Without a train pool of their own, the conversations that no pool lists are the train pool."""
    try:
        named = {side: {dataset.key(name).task_id for name in getattr(pools, side)} for side in Pools.model_fields}
    except UsageError as error:
        raise UsageError(f"{source}: {error}") from None
    everything = _task_ids(dataset)
    named["train"] = named["train"] or set(everything) - named["dev"] - named["eval"]
    return Split.model_validate({side: [t for t in everything if t in members] for side, members in named.items()})


def _seeded(dataset: Dataset, seed: int) -> Split:
    tasks = _shuffled(_task_ids(dataset), f"split {seed}")
    if len(tasks) < 2:
        raise UsageError(f"A split is by conversation, and {dataset.ref.title} has only one. Drop --split.")
    size = max(1, round(len(tasks) * _SHARE_SET_ASIDE))
    dev = tasks[size : 2 * size] if len(tasks) > 2 else ()
    return _resolve(dataset, Pools(dev=dev, eval=tasks[:size]), dataset.path)


def _from_file(dataset: Dataset, path: Path, declared: Split | None) -> Split:
    document, line_of = (load_toml if path.suffix.lower() == ".toml" else load_yaml)(path)
    pools = validate(document, Split, str(path), line_of)
    if not (pools.train or pools.dev or pools.eval):
        raise UsageError(f"{path} names no conversation. List them under train, dev and eval.")
    split = _resolve(dataset, pools, path)
    if moved := [task for task in split.train + split.dev if declared and task in declared.eval]:
        raise UsageError(f"{path} would study {moved[0]}, which the dataset holds out. List it under eval.")
    return split


def _asked_for(dataset: Dataset, pooling: Pooling, pool: tuple[str, ...]) -> tuple[str, ...]:
    if not (pooling.tasks or pooling.questions):
        return pool
    tasks = pooling.tasks or (pool if len(pool) == 1 and all(map(str.isdecimal, pooling.questions)) else ())
    asked = tuple(key.task_id for key in dataset.select(tasks, pooling.questions))
    if outside := [task for task in asked if task not in pool]:
        choices = suggest("", map(sample_id_of, pool))
        raise UsageError(f"{outside[0]} is not in the {pooling.side} pool. {choices} Or change --side.")
    return tasks or asked


def _empty_pool(dataset: Dataset, pooling: Pooling, split: Split | None) -> UsageError:
    if split is None:
        return UsageError(
            f"No split is declared for {dataset.ref.title}, so nothing is held out and there is no {pooling.side} "
            f"pool: all {len(dataset.keys)} conversations are on the train side. Use --side train, "
            "or make a self-declared split with --split default."
        )
    sides = " or ".join(side for side in Pools.model_fields if getattr(split, side))
    return UsageError(f"The {pooling.side} pool of this split is empty. Use --side {sides}.")


def _label(dataset: Dataset, pooling: Pooling, size: int) -> str:
    origin = {
        "default": f"a self-declared split (seed {pooling.seed or 0}), not an official one",
        "file": "a self-declared split, not an official one",
    }.get(pooling.split, "the split that the dataset declares")
    name, remark = ("held-out", "") if pooling.side == "eval" else (pooling.side, " It is not held out.")
    return f"This is the {name} pool ({size} of {len(dataset.keys)} conversations) of {origin}.{remark}"

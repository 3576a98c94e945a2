"""Time and memory at ten times LoCoMo's size, which should be at most ten times those at its own size.

Both larger datasets are made from LoCoMo in a temporary folder: one has ten times the conversations, and the other
has one conversation with ten times the sessions and the questions.
Run: python perf/scaling.py [more|longer]
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchseal.base.storage import sha256
from benchseal.datasets.dataset import open_dataset
from measuring import BENCHSEAL, Cost, check, measure

TIMES = 10
Sample = dict[str, Any]


def copies(samples: list[Sample], times: int) -> list[Sample]:
    return [sample | {"sample_id": f"{sample['sample_id']}-{n}"} for n in range(times) for sample in samples]


def joined(samples: list[Sample], times: int) -> list[Sample]:
    """One conversation: the first sample, `times` times over, with its sessions numbered on."""
    conversation, questions = {}, []
    for copy in range(times):
        text = renumbered(json.dumps({key: samples[0][key] for key in ("conversation", "qa")}), 100 * copy)
        conversation |= json.loads(text)["conversation"]
        questions += json.loads(text)["qa"]
    return [{"sample_id": "long", "conversation": conversation, "qa": questions}]


def renumbered(text: str, offset: int) -> str:
    return re.sub(r'("session_|\bD)(\d+)(?=[":_])', lambda found: f"{found[1]}{int(found[2]) + offset}", text)


def write_dataset(folder: Path, samples: list[Sample]) -> Path:
    content = json.dumps(samples).encode()
    folder.mkdir(parents=True)
    (folder / "conversations.json").write_bytes(content)
    (folder / "dataset.toml").write_text(f'name = "scaled"\nsha256 = "{sha256(content)}"\n')
    return folder


def costs(dataset: Path) -> Iterator[tuple[str, Cost]]:
    commands = {
        "data verify": ["data", "verify", "--dataset", dataset],
        "control": ["control", "--oracle", "--dataset", dataset],
        "run": ["run", "--dataset", dataset, "--runs-root", dataset, "--run-id", "run"],
        "verify": ["verify", dataset / "run"],
        "sweep": ["sweep", "--memory", "lexical", "--dataset", dataset],
    }
    for name, command in commands.items():
        yield name, measure([*BENCHSEAL, *command, "--json"], {"BENCHSEAL_CACHE": str(dataset.parent / "cache")})


SHAPES = {"more": copies, "longer": joined}


def main(shapes: list[str]) -> bool:
    samples, met = json.loads(open_dataset("locomo").path.read_bytes()), []
    with tempfile.TemporaryDirectory() as scratch:
        for shape in shapes:
            # The small size goes before the large one and after it, since a shared machine's speed drifts.
            sizes = {"before": 1, "large": TIMES, "after": 1}
            folders = (write_dataset(Path(scratch, shape, n, "data"), SHAPES[shape](samples, sizes[n])) for n in sizes)
            for (name, before), (_, large), (_, after) in zip(*map(costs, folders), strict=True):
                small = (before.cpu_seconds + after.cpu_seconds) / 2
                time = f"{shape}, {name}, CPU from {small:.1f} s to {large.cpu_seconds:.1f} s"
                memory = f"{shape}, {name}, memory from {before.largest_mb:.0f} MB to {large.largest_mb:.0f} MB"
                met.append(check(time, large.cpu_seconds / small, at_most=TIMES))
                met.append(check(memory, large.largest_mb / before.largest_mb, at_most=TIMES))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:] or list(SHAPES)))

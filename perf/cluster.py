"""Whether a run on a cluster grows only with its size: 1,000 attempts against 100, in time and in the driver's memory.

    python perf/cluster.py

Each run is a driver of its own with `--cluster local`. The harness only writes an empty answer, so all the time is
overhead. It is counted from the first stored attempt to the last: the cluster's start would flatter the larger run.
The small run is made before and after the large one, to even out a machine whose load changes.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from benchseal.commands.run import start
from benchseal.spec import RunSpec
from measuring import check

SMALL, LARGE = 100, 1000
CONVERSATIONS = 10  # of LoCoMo
TARGETS = {"milliseconds": 1.3, "megabytes": 1.1}
HARNESS = """
name = "empty"
answer = ["sh", "-c", "echo {} > $BENCHSEAL_OUT/answers.json"]
"""


@dataclass(frozen=True)
class Cost:
    milliseconds: float  # for each attempt
    megabytes: float  # the driver's peak
    seconds_to_finish: float  # stopping the cluster and writing the reports


def drive(attempts: int) -> Cost:
    with tempfile.TemporaryDirectory() as harness, tempfile.TemporaryDirectory() as runs:
        Path(harness, "harness.toml").write_text(HARNESS)
        trials = attempts // CONVERSATIONS
        finished = start(RunSpec(harness=harness, limit=1, trials=trials, cluster="local", runs_root=Path(runs)))
        ended, peak = time.time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        stored = sorted(path.stat().st_mtime for path in finished.path.glob("attempts/*/*/attempt.json"))
    if not finished.report.complete or len(stored) != attempts:
        sys.exit(f"The run of {attempts} attempts is incomplete.")
    megabytes = peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Cost((stored[-1] - stored[0]) / (attempts - 1) * 1000, megabytes, ended - stored[-1])


def measure(attempts: int) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as driver:
        cost = driver.submit(drive, attempts).result()
    print(
        f"{attempts:5} attempts  {cost.milliseconds:5.1f} ms each  driver {cost.megabytes:4.0f} MB  "
        f"{cost.seconds_to_finish:4.1f} s to finish"
    )
    return cost


def main() -> bool:
    before, large, after = measure(SMALL), measure(LARGE), measure(SMALL)
    met = []
    for unit, target in TARGETS.items():
        ratio = getattr(large, unit) / mean(getattr(small, unit) for small in (before, after))
        met.append(check(f"{unit}, large run / small run", ratio, at_most=target))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())

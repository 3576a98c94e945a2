"""A full-context pass over all of LoCoMo, answered and judged against the simulator, beside its ideal wall time.

    python perf/judged.py [--latency SECONDS]

The ideal is the number of calls times the latency, divided by the concurrency: no start, no scoring and no idle slot.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measuring import BENCHSEAL, check, measure, megabytes_in, simulator

CONCURRENCY = 32


def main(latency: float, root: Path) -> bool:
    flags = ["--harness", "fullcontext", "--model", "gpt-4.1-mini", "--judge-model", "gpt-4o-mini"]
    place = ["--concurrency", CONCURRENCY, "--sandbox", "bwrap", "--runs-root", root, "--run-id", "judged"]
    # The one fixed reply serves as an answer and as a verdict.
    with simulator("--latency", latency, "--reply", "CORRECT") as provider:
        cost = measure([*BENCHSEAL, "run", *flags, *place], provider.variables)
        stats = provider.stats()
    (judge,) = json.loads((root / "judged/report.json").read_bytes())["judges"]
    ideal = stats["requests"] * latency / CONCURRENCY
    print(
        f"{stats['requests']:.0f} calls, {judge['usage']['requests']} of them the judge's: {cost.seconds:.1f} s wall "
        f"({stats['busy_seconds']:.1f} s calling, {ideal:.1f} s ideal), {cost.cpu_seconds:.1f} s CPU, "
        f"{megabytes_in(root / 'judged/judges'):.1f} MB for the judge"
    )
    met = [
        check("wall time, in ideals", cost.seconds / ideal, at_most=1.10),
        check("calls at once", stats["peak_concurrency"], at_most=CONCURRENCY),
        check("MB written", megabytes_in(root / "judged"), at_most=10),
    ]
    return all(met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A pass answered and judged, beside its ideal wall time.")
    parser.add_argument("--latency", type=float, default=0.2, help="seconds per reply")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(options.latency, Path(folder)))

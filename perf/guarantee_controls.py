"""The controls of the guarantees, on many seeds: planted defects must be caught, and sound memories raise no alarm.

python perf/guarantee_controls.py [--defect-seeds 20] [--sound-seeds 50] [--jobs 4] [MEMORY ...]

A defect is run with its own guarantee, and a sound memory with all. The chat model is a stand-in with a fixed reply.
"""

import argparse
import io
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from pathlib import Path

from measuring import check

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / folder) for folder in ("tests", "tests/guarantees", "harnesses")]

from planted_defects import DEFECTS, MODEL_REPLY, SOUND, guarantees_of  # noqa: E402

from support.provider import KEY, StandIn  # noqa: E402


def is_judged_rightly(name: str, seed: int) -> bool:
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        report = guarantees_of(name, folder, only=[DEFECTS[name]] if name in DEFECTS else [], seed=seed)
    if name in DEFECTS:
        return bool(report.named("broken") == [DEFECTS[name]])
    return bool(report.holds and not any(outcome.cut_short for outcome in report.guarantees.values()))


def main() -> bool:
    parser = argparse.ArgumentParser()
    parser.add_argument("memories", nargs="*", default=[*DEFECTS, *SOUND])
    parser.add_argument("--defect-seeds", type=int, default=20)
    parser.add_argument("--sound-seeds", type=int, default=50)
    parser.add_argument("--jobs", type=int, default=4)
    flags, wrong = parser.parse_args(), 0
    with StandIn(lambda seen: MODEL_REPLY) as model, ProcessPoolExecutor(flags.jobs) as pool:
        os.environ.update(HG_AGENT_BASE_URL=model.url, HG_AGENT_API_KEY=KEY)
        for name in flags.memories:
            seeds = range(flags.defect_seeds if name in DEFECTS else flags.sound_seeds)
            results = pool.map(is_judged_rightly, [name] * len(seeds), seeds)
            missed = [seed for seed, is_right in zip(seeds, results, strict=True) if not is_right]
            what = f"caught as {DEFECTS[name]}" if name in DEFECTS else "no alarm"
            print(f"{name}: {what} on {len(seeds) - len(missed)} of {len(seeds)} seeds", *missed, flush=True)
            wrong += len(missed)
            model.seen.clear()
    return check("misses and false alarms", wrong, at_most=0)


if __name__ == "__main__":
    sys.exit(not main())

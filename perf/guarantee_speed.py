"""All the guarantees on `sqlite`, beside the no-model `loop` over LoCoMo.

python perf/guarantee_speed.py
"""

import sys
import tempfile
from statistics import median

from measuring import BENCHSEAL, check, measure

NO_MODEL = {"HG_AGENT_MODEL": "", "HG_AGENT_BACKEND": ""}


def main() -> bool:
    with tempfile.TemporaryDirectory() as runs:
        flags = ["--sandbox", "bwrap", "--runs-root", runs]
        commands = (["run", "--harness", "loop"], ["guarantees", "--memory", "sqlite"])
        pairs = [[measure([*BENCHSEAL, *command, *flags], NO_MODEL).seconds for command in commands] for _ in range(3)]
    loop, guarantees = map(median, zip(*pairs, strict=True))
    print(f"loop on LoCoMo: {loop:.1f} s; the guarantees: {guarantees:.1f} s (medians of three)")
    return check("time, in runs of loop", guarantees / loop, at_most=3)


if __name__ == "__main__":
    sys.exit(not main())

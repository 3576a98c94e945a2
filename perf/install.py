"""Adding one requirement to a memory, beside its first install. It needs a package index, and a few minutes.

python perf/install.py [MEMORY] [REQUIREMENT]
"""

import argparse
import os
import sys
import tempfile
import time
from dataclasses import replace

from benchseal.execution.harness.harness import load_harness
from benchseal.execution.harness.interpreters import find_interpreter
from benchseal.execution.harness.memories import with_memory
from benchseal.execution.harness.packages import install_packages
from benchseal.model import Harness
from measuring import check


def seconds_to_install(harness: Harness) -> float:
    start = time.perf_counter()
    install_packages(harness, find_interpreter(harness.python))
    return time.perf_counter() - start


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memory", nargs="?", default="hindsight")
    parser.add_argument("requirement", nargs="?", default="rank-bm25")
    options = parser.parse_args()
    harness = with_memory(load_harness("memory"), options.memory)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["BENCHSEAL_CACHE"] = cache
        first = seconds_to_install(harness)
        second = seconds_to_install(replace(harness, requirements=(*harness.requirements, options.requirement)))
    print(f"{options.memory}: {first:.1f} s; with {options.requirement} added: {second:.1f} s")
    return check("the second install, as a share of the first", second / first, at_most=0.2)


if __name__ == "__main__":
    sys.exit(not main())

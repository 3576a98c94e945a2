"""Tell which benchmark a file is for without that benchmark's data, so that nothing is downloaded to find out."""

import re
from collections.abc import Sequence
from pathlib import Path

from benchseal import limits
from benchseal.benchmarks.registry import all_benchmarks
from benchseal.datasets.manifest import bundled_names, find_manifest
from benchseal.errors import UsageError
from benchseal.imported.reading.files import open_unpacked

_FILES_LOOKED_AT = 20


def refuse_other_benchmarks(paths: Sequence[Path]) -> None:
    for path in paths[:_FILES_LOOKED_AT]:
        start = open_unpacked(path).read(limits.MB)
        for benchmark in all_benchmarks():
            if benchmark.signs_in_results and re.search(benchmark.signs_in_results, start):
                manifests = (find_manifest(name)[0] for name in bundled_names())
                *names, last = (each.name for each in manifests if each.url and each.benchmark == benchmark.name)
                raise UsageError(
                    f"{path} looks like results on the benchmark '{benchmark.name}'. "
                    f"Say which of its datasets they are for, with --dataset {', '.join(names)} or {last}."
                )

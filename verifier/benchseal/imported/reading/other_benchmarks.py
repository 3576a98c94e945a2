"""Tell which benchmark a file is for, without downloading anything to find out."""

import re
from collections.abc import Sequence
from pathlib import Path

from benchseal import limits
from benchseal.benchmarks.registry import all_benchmarks
from benchseal.datasets.dataset import keys_at_hand
from benchseal.datasets.manifest import bundled_names, find_manifest
from benchseal.errors import UsageError
from benchseal.imported.reading.files import open_unpacked

_FILES_LOOKED_AT = 20


def refuse_other_benchmarks(paths: Sequence[Path]) -> None:
    starts = {path: open_unpacked(path).read(limits.MB) for path in paths[:_FILES_LOOKED_AT]}
    for benchmark in (benchmark for benchmark in all_benchmarks() if benchmark.signs_in_results):
        manifests = (find_manifest(name)[0] for name in bundled_names())
        names = [each.name for each in manifests if each.url and each.benchmark == benchmark.name]
        asked = [gold.question for name in names for key in keys_at_hand(name) for gold in key.golds]
        for path, start in starts.items():
            if re.search(benchmark.signs_in_results, start) or any(question in start for question in asked):
                raise UsageError(
                    f"{path} looks like results on the benchmark '{benchmark.name}'. "
                    f"Say which of its datasets they are for, with --dataset {', '.join(names[:-1])} or {names[-1]}."
                )

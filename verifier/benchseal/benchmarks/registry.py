"""Find a benchmark by its name: a folder here, or an entry point of an installed package."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

from benchseal.benchmarks.benchmark import ANSWERABLE, Benchmark
from benchseal.errors import UsageError, suggest

DEFAULT = "locomo"  # of a dataset or a stored result that names none
ENTRY_POINTS = "benchseal.benchmarks"

_MOST_CATEGORIES = 35  # a report writes each as one digit in base 36
_TAKEN = (ANSWERABLE, "judge", "verdicts", "recall", "cross-check")  # what else --on takes


def benchmark_names() -> list[str]:
    """Of those that come with benchseal."""
    return sorted(path.parent.name for path in Path(__file__).parent.glob("*/rules.py"))


@cache
def find_benchmark(name: str) -> Benchmark:
    """Another package's code is imported only when a dataset or a result names it, and never in place of ours."""
    if name not in benchmark_names():
        return _installed(name)
    benchmark: Benchmark = import_module(f"benchseal.benchmarks.{name}.rules").BENCHMARK
    return benchmark


def all_benchmarks() -> list[Benchmark]:
    """Those that come with benchseal. The default is first."""
    return [find_benchmark(name) for name in dict.fromkeys([DEFAULT, *benchmark_names()])]


def _installed(name: str) -> Benchmark:
    from importlib.metadata import entry_points

    offered = entry_points(group=ENTRY_POINTS)
    found = {entry.value: entry for entry in offered.select(name=name)}
    if not found:
        raise UsageError(
            f"The benchmark '{name}' is not installed. Install the package that provides it, or check the name. "
            f"{suggest(name, [*benchmark_names(), *sorted(offered.names)])}"
        )
    if len(found) > 1:
        raise UsageError(
            f"Several packages provide the benchmark '{name}' ({', '.join(found)}). Uninstall all but one."
        )
    ((place, entry),) = found.items()
    try:
        loaded = entry.load()
        benchmark = loaded() if isinstance(loaded, type) else loaded
    except Exception as error:
        raise UsageError(f"The benchmark '{name}' ({place}) cannot be loaded: {error!r}. Mend its package.") from error
    if not isinstance(benchmark, Benchmark):
        raise UsageError(f"The benchmark '{name}' ({place}) is no subclass of benchseal.benchmark.Benchmark.")
    if fault := _fault_in(benchmark):
        raise UsageError(f"The benchmark '{name}' ({place}) {fault}. Mend its package.")
    benchmark.name = name
    return benchmark


def _fault_in(benchmark: Benchmark) -> str | None:
    categories, score = benchmark.categories, benchmark.marking.id
    are_names = isinstance(categories, tuple | list) and all(isinstance(name, str) and name for name in categories)
    if not (are_names and 1 <= len(set(categories)) == len(categories) <= _MOST_CATEGORIES):
        return f"needs `categories`, a tuple of 1 to {_MOST_CATEGORIES} different names"
    if not re.fullmatch(r"[\w@.-]+", score):
        return "needs a `marking` whose name is a word or two"
    if taken := [name for name in (*categories, score) if name in _TAKEN] or {score}.intersection(categories):
        return f"cannot call a category or its score '{min(taken)}', since --on has another meaning for that"
    return None

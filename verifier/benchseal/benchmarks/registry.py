"""Find a benchmark by its name, which is the name of its folder."""

from functools import cache
from importlib import import_module
from pathlib import Path

from benchseal.benchmarks.benchmark import Benchmark
from benchseal.errors import unknown

DEFAULT = "locomo"  # of a dataset or a stored result that names none


def benchmark_names() -> list[str]:
    return sorted(path.parent.name for path in Path(__file__).parent.glob("*/rules.py"))


@cache
def find_benchmark(name: str) -> Benchmark:
    if name not in benchmark_names():
        raise unknown("benchmark", name, benchmark_names())
    benchmark: Benchmark = import_module(f"benchseal.benchmarks.{name}.rules").BENCHMARK
    return benchmark


def all_benchmarks() -> list[Benchmark]:
    """The default comes first."""
    return [find_benchmark(name) for name in dict.fromkeys([DEFAULT, *benchmark_names()])]

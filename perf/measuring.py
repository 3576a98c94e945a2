"""What the benchmarks share: measuring a command, the simulated provider, and checking a figure against its target."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from urllib.request import urlopen

from benchseal.base.storage import sha256_of_file
from benchseal.limits import MB

PAIRS = 5
BENCHSEAL = [sys.executable, "-m", "benchseal"]
IMPORT_NLTK = [sys.executable, "-c", "import nltk"]


@dataclass(frozen=True)
class Cost:
    """Sandboxes count too: with bubblewrap their processes are waited for, so their use reaches the command's."""

    seconds: float
    cpu_seconds: float
    largest_mb: float
    together_mb: float  # the most that all its processes held at once; 0 unless watched


def measure(command: Sequence[object], variables: Mapping[str, str] | None = None, *, watch: bool = False) -> Cost:
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **(variables or {})}
    samples, ended, start = [0], threading.Event(), time.perf_counter()

    def sample() -> None:
        while not ended.wait(0.1):
            samples.append(_resident_kb(process.pid))

    words = list(map(str, command))
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment) as process:
        if watch:
            threading.Thread(target=sample).start()
        said = process.stderr.read().decode() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
        ended.set()
    if status:
        raise SystemExit(f"{' '.join(words)} failed.\n{said}")
    largest = usage.ru_maxrss / (MB if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, largest, max(samples) / 1024)


@dataclass(frozen=True)
class Simulator:
    url: str

    @property
    def variables(self) -> dict[str, str]:
        return {"HG_AGENT_BACKEND": "openai", "HG_AGENT_BASE_URL": self.url, "HG_AGENT_API_KEY": "sim-key"}

    def stats(self) -> dict[str, float]:
        with urlopen(f"{self.url.removesuffix('/v1')}/stats") as response:
            return dict(json.load(response))


@contextmanager
def simulator(*flags: object) -> Iterator[Simulator]:
    """A simulated provider with an empty cache. It proves speed and protocol, never quality."""
    command = [sys.executable, str(Path(__file__).with_name("provider_sim.py")), *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Simulator(process.stdout.readline().strip() if process.stdout else "")
        finally:
            process.terminate()


def check(name: str, value: float, *, at_most: float | None = None, at_least: float | None = None) -> bool:
    met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
    target = f"at most {at_most:g}" if at_most is not None else f"at least {at_least:g}"
    print(f"{name}: {value:.4g} (target: {target}){'' if met else '  MISSED'}")
    return met


def check_median(name: str, ratios: Iterable[float], *, at_most: float) -> bool:
    """For ratios of pairs that were measured in turns, since a shared machine's speed drifts between any two runs."""
    ratios = sorted(ratios)
    return check(f"{name}, the median of {' '.join(f'{r:.3f}' for r in ratios)}", median(ratios), at_most=at_most)


def write_histories(folder: Path, histories: Iterable[object]) -> Path:
    """A dataset in LongMemEval's format, written one history at a time."""
    folder.mkdir(parents=True)
    with (folder / "data.json").open("w", encoding="utf-8") as file:
        for number, history in enumerate(histories):
            file.write(("," if number else "[") + json.dumps(history, indent=4, ensure_ascii=False))
        file.write("]")
    pin = sha256_of_file(folder / "data.json")
    manifest = f'name = "{folder.name}"\nbenchmark = "longmemeval"\nfile = "data.json"\nsha256 = "{pin}"\n'
    (folder / "dataset.toml").write_text(manifest)
    return folder


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / MB


def _resident_kb(pid: int) -> int:
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0])
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return own + sum(map(_resident_kb, map(int, children.split())))
    return 0

"""Speed and size on long histories: LongMemEval S, and one chat of BEAM 1M.

    python perf/long_histories.py [--dataset longmemeval-s] [fullcontext] [memory] [sweep] [own] [question] [search]

The dataset's histories are repeated under new ids, in a temporary folder, until there are 500: a file of about 277 MB.
`memory` takes ten times that, and 9 GB of disk. `sweep` needs the package bm25s.
"""

import argparse
import shutil
import sys
import tempfile
import time
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import median

from benchseal.base import locations
from benchseal.base.textfiles import json_items
from benchseal.datasets.dataset import open_dataset
from measuring import BENCHSEAL, PAIRS, Cost, check, check_median, measure, simulator, write_histories

sys.path.insert(0, str(locations.HARNESSES))

from kit import task, words
from kit.search import Index

HISTORIES, LATENCY, CONCURRENCY = 500, 4, 32
BARE_BM25S = """
import json, sys, bm25s

for history in json.load(open(sys.argv[1], encoding="utf-8")):
    sessions = [" ".join(turn["content"] for turn in session) for session in history["haystack_sessions"]]
    index = bm25s.BM25()
    index.index(bm25s.tokenize(sessions, show_progress=False), show_progress=False)
    index.retrieve(bm25s.tokenize(history["question"], show_progress=False), k=10, show_progress=False)
"""


class Histories:
    def __init__(self, source: str, root: Path, count: int = HISTORIES) -> None:
        self.source, self.root, self.count = source, root, count

    @cached_property
    def folder(self) -> Path:
        path = open_dataset(self.source).path
        repeated = islice((history for _ in range(self.count) for history in json_items(path)), self.count)
        renamed = (each | {"question_id": f"{number}-{each['question_id']}"} for number, each in enumerate(repeated))
        return write_histories(self.root / f"histories-{self.count}", renamed)

    def cost(self, *command: object, cache: str = "cache", **variables: str) -> Cost:
        """A new `cache` makes the command pay for the first load."""
        variables["BENCHSEAL_CACHE"] = str(self.root / cache)
        return measure([*BENCHSEAL, *command, "--dataset", self.folder], variables)

    def full_pass(self, latency: float) -> Cost:
        flags = ("--harness", "fullcontext", "--model", "gpt-4.1-mini", "--runs-root", self.root)
        with simulator("--latency", latency) as provider:
            cost = self.cost("run", *flags, cache=f"cache-{self.count}-{latency}", **provider.variables)
            print(f"{self.count:,} histories: {cost}, {provider.stats()['peak_concurrency']} calls at once")
        return cost


def fullcontext(data: Histories) -> list[bool]:
    cost = data.full_pass(LATENCY)
    bare = median(measure([sys.executable, "-c", "pass"]).cpu_seconds for _ in range(51))
    each = cost.cpu_seconds / data.count
    return [
        check("wall time over the ideal", cost.seconds / (data.count * LATENCY / CONCURRENCY), at_most=1.10),
        check(
            f"CPU of a history over a bare Python, {each * 1000:.0f} and {bare * 1000:.1f} ms", each / bare, at_most=7
        ),
        check("MB in the largest process", cost.largest_mb, at_most=200),
    ]


def memory(data: Histories) -> list[bool]:
    cost = Histories(data.source, data.root, 10 * data.count).full_pass(LATENCY)
    return [check("MB in the largest process, at ten times the data", cost.largest_mb, at_most=300)]


def sweep(data: Histories) -> list[bool]:
    bare = measure([sys.executable, "-c", BARE_BM25S, data.folder / "data.json"])
    ours = data.cost("sweep", "--memory", "lexical", "--set", "unit=session", cache="cache-of-the-sweep")
    name = f"CPU of a sweep over bm25s, {ours.cpu_seconds:.0f} s and {bare.cpu_seconds:.0f} s"
    return [check(name, ours.cpu_seconds / bare.cpu_seconds, at_most=4)]


def own(data: Histories) -> list[bool]:
    """A sweep of a user's memory, against the same code bundled."""
    copy = shutil.copy(locations.HARNESSES / "memory/memories/lexical.py", data.root / "mine.py")
    flags = ("sweep", "--set", "unit=session", "--memory")
    data.cost(*flags, "none", "--tasks", f"0-{open_dataset(data.source).keys[0].sample_id}")  # pays for the first load
    pairs = [(data.cost(*flags, "lexical"), data.cost(*flags, copy)) for _ in range(PAIRS)]
    print(*(f"bundled: {bundled}\na user's: {users}" for bundled, users in pairs), sep="\n")
    wall = [users.seconds / bundled.seconds for bundled, users in pairs]
    cpu = [users.cpu_seconds / bundled.cpu_seconds for bundled, users in pairs]
    return [
        check_median("wall time of a user's memory over the bundled one", wall, at_most=1.1),
        check_median("its CPU likewise", cpu, at_most=1.1),
    ]


def question(data: Histories) -> list[bool]:
    name = f"0-{open_dataset(data.source).keys[0].sample_id}/0"
    run = ("run", "--runs-root", data.root, "--questions")
    _, large = (data.cost(*run, name) for _ in range(2))
    _, small = (measure([*BENCHSEAL, *run, "conv-26/0"]) for _ in range(2))
    print(f"one question: {large}\none of LoCoMo's: {small}")
    return [
        check("CPU of one question over one of LoCoMo's", large.cpu_seconds / small.cpu_seconds, at_most=2),
        check("its memory likewise", large.largest_mb / small.largest_mb, at_most=2),
    ]


def search(_: Histories) -> list[bool]:
    """A whole chat with all its questions, against a tenth of each session with a tenth of them."""
    [key] = open_dataset("beam-1m").select(["9"])

    def seconds_per_character(tenths: int) -> float:
        sessions = [
            task.Session(session.id, session.date, tuple(task.Turn(**vars(turn)) for turn in kept))
            for session in key.conversation.sessions
            for kept in [session.turns[: len(session.turns) * tenths // 10]]
        ]
        words.term_of.cache_clear()
        start, index = time.process_time(), Index(sessions)
        for gold in key.golds[:: 10 // tenths]:
            index.search(gold.question, 10)
        seconds, characters = time.process_time() - start, sum(len(turn.text) for turn, _ in index.turns)
        return seconds / characters

    small, large = (min(seconds_per_character(tenths) for _ in range(5)) for tenths in (1, 10))
    print(f"CPU to index and search a million characters: {small * 1e6:.3f} s in the part, {large * 1e6:.3f} s in all")
    return [check("its growth at ten times the turns and ten times the questions", large / small, at_most=1.5)]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fullcontext, memory, sweep, own, question, search)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="by default, all")
    parser.add_argument("--dataset", default="longmemeval-s", help="or a folder with some of its histories")
    parser.add_argument("--histories", type=int, default=HISTORIES)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = Histories(options.dataset, Path(scratch), options.histories)
        met = [each for name in options.parts or parts for each in parts[name](data)]
    sys.exit(not all(met))

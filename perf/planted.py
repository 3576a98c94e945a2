"""Whether the planted benchmark measures memory, with LoCoMo's conversations as the logs and five seeds.

python perf/planted.py [--results FOLDER]

FOLDER holds other teams' published answers to LongMemEval, with their judges' verdicts. The marking is tried on those.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from benchseal.benchmarks.keys import Gold
from benchseal.benchmarks.planted.marking import mark_answer
from benchseal.commands.opening import OpenOptions, open_results
from benchseal.datasets.dataset import open_dataset
from measuring import BENCHSEAL, check

SEEDS = range(1, 6)
MEMORIES = ("lexical", "hybrid")
K = "10"


def benchseal(*arguments: object) -> Any:
    command = [*BENCHSEAL, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def score_of_listing(dataset: Path) -> float:
    """Of answering each question with every value that was planted in its history."""
    scores = []
    for key in open_dataset(str(dataset)).keys:
        listing = ", ".join({value for gold in key.golds for value in (gold.answer, *gold.rivals, *gold.outdated)})
        scores += [mark_answer(gold, listing).score for gold in key.golds]
    return fmean(scores)


def measure_seed(seed: int, scratch: Path) -> dict[str, float]:
    dataset = scratch / f"seed-{seed}"
    benchseal("data", "import", "locomo", "--output", dataset, "--seed", seed)
    figures = {"listing": score_of_listing(dataset)}
    for memory in MEMORIES:
        report = benchseal("run", "--dataset", dataset, "--memory", memory, "--runs-root", scratch / "runs")
        figures |= {name: means["question_micro_mean"] for name, means in report["controls"].items()}
        for category, recall in report["retrieval"]["categories"].items():
            figures[f"{memory} recall, {category}"] = recall["turn_recall"][K]
        low, high = report["headline"]["interval"]
        figures[f"{memory} accuracy"] = report["headline"]["value"]
        figures[f"{memory} interval"] = high - low
    return figures


def published_answers(folder: Path) -> Iterator[tuple[Gold, str]]:
    """The answers that their own judge accepted."""
    files = sorted(folder.glob("longmemeval-*"))
    for file in files:
        with open_results([file], OpenOptions(dataset="longmemeval-oracle")) as results:
            rows = (row for result in results for row in result.rows())
            yield from ((row.gold, row.marked.answer) for row in rows if row.marked and row.own_verdict == 1)


def try_the_marking(folder: Path) -> None:
    """A gold of one word that the answer repeats stands in for a planted value."""
    refusals, values = [], []
    for gold, answer in published_answers(folder):
        if not gold.answerable:
            refusals.append(mark_answer(gold, answer).score)
        elif gold.answer.isalnum() and gold.answer.casefold() in answer.casefold().replace(".", " ").split():
            values.append(mark_answer(gold, answer).score)
    print(f"Of {len(refusals)} accepted answers to abstentions, {sum(refusals):.0f} are read as refusals.")
    print(f"Of {len(values)} accepted answers that repeat a gold of one word, {sum(values):.0f} are marked right.")


def main() -> bool:
    parser = argparse.ArgumentParser()
    parser.add_argument("--results", type=Path)
    if folder := parser.parse_args().results:
        try_the_marking(folder)
    with tempfile.TemporaryDirectory() as scratch:
        by_seed = [measure_seed(seed, Path(scratch)) for seed in SEEDS]
    seen = {name: [figures[name] for figures in by_seed] for name in by_seed[0]}
    for name, values in seen.items():
        print(f"{name:<26}{' '.join(f'{value:.3f}' for value in values)}   mean {fmean(values):.3f}")
    gains = [round(f["hybrid recall, reworded"] - f["lexical recall, reworded"], 9) for f in by_seed]
    checks = [
        check("the oracle, at worst", min(seen["oracle"]), at_least=1),
        check("listing every candidate, at best", max(seen["listing"]), at_most=0),
        check("blind minus refuse, at most", max(f["blind"] - f["refuse"] for f in by_seed), at_most=0),
        check("lexical on literal, at worst", min(seen["lexical recall, literal"]), at_least=0.95),
        check("lexical on reworded, at best", max(seen["lexical recall, reworded"]), at_most=0.5),
        check("hybrid minus lexical on reworded, at worst", min(gains), at_least=0.1),
    ]
    for memory in MEMORIES:
        scores, narrowest = seen[f"{memory} accuracy"], min(seen[f"{memory} interval"])
        checks.append(check(f"the range of {memory} over the seeds", max(scores) - min(scores), at_most=narrowest))
    return all(checks)


if __name__ == "__main__":
    sys.exit(not main())

"""The test of an exported task. It runs beside key.json and a copy of the modules that it imports."""

import json
import sys
from pathlib import Path
from statistics import fmean

from pydantic import TypeAdapter

from benchseal import limits
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.registry import find_benchmark
from benchseal.execution.outputs import read_outputs
from benchseal.model import Conversation


def main(answers: Path, reward: Path) -> None:
    stored = json.loads(Path(__file__).with_name("key.json").read_bytes())
    golds = TypeAdapter(tuple[Gold, ...]).validate_python(stored["golds"])
    key = AnswerKey(stored["task_id"], golds, lambda: Conversation((), ()))
    benchmark = find_benchmark(stored["benchmark"])
    is_usable = answers.is_file() and not answers.is_symlink() and answers.stat().st_size <= limits.OUTPUT_BYTES
    files = {"answers.json": answers.read_bytes()} if is_usable else {}
    outputs, fault = read_outputs(files, [gold.index for gold in golds])
    if fault:
        print(f"The agent {fault}")
    marks = (benchmark.mark(key, gold, outputs.answers.get(gold.index, ""), stored["presentation"]) for gold in golds)
    reward.parent.mkdir(parents=True, exist_ok=True)
    reward.write_text(f"{fmean(mark.score for mark in marks)}\n", encoding="ascii")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

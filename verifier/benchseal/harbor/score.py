"""The test of an exported task. It runs beside key.json and a copy of the modules that it imports."""

import sys
from pathlib import Path
from statistics import fmean

from pydantic import TypeAdapter

from benchseal import limits
from benchseal.benchmarks.keys import AnswerKey
from benchseal.benchmarks.locomo.metric import mark
from benchseal.execution.outputs import read_outputs


def main(answers: Path, reward: Path) -> None:
    key = TypeAdapter(AnswerKey).validate_json(Path(__file__).with_name("key.json").read_bytes())
    is_usable = answers.is_file() and not answers.is_symlink() and answers.stat().st_size <= limits.OUTPUT_BYTES
    files = {"answers.json": answers.read_bytes()} if is_usable else {}
    outputs, fault = read_outputs(files, [gold.index for gold in key.golds])
    if fault:
        print(f"The agent {fault}")
    score = fmean(mark(key, gold, outputs.answers.get(gold.index, ""), "harbor").score for gold in key.golds)
    reward.parent.mkdir(parents=True, exist_ok=True)
    reward.write_text(f"{score}\n", encoding="ascii")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

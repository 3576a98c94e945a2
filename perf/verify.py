"""How long `verify` takes beside `import nltk`, and how much memory a 200 MB results file needs.

    python perf/verify.py

Times are the least of several alternating runs.
"""

import csv
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

from benchseal.datasets.dataset import Dataset, open_dataset
from benchseal.limits import MB
from measuring import BENCHSEAL, IMPORT_NLTK, check, measure

REPEATS = 7
LARGE_BYTES = 200 * MB
MEMORY_TARGET_MB = 1500

Row = dict[str, object]


def answered(dataset: Dataset) -> Iterator[tuple[str, int, Row]]:
    """Each question, answered with a turn of its conversation."""
    for key in dataset.keys:
        for gold, turn in zip(key.golds, cycle(key.conversation.turns), strict=False):
            answer = " ".join(turn.text.split()[:8])
            yield key.sample_id, gold.index, {"question": gold.question, "gold": gold.answer, "prediction": answer}


def speed(dataset: Dataset, folder: Path) -> Iterator[bool]:
    (folder / "answers").mkdir()
    for key in dataset.keys:
        answers = {index: row["prediction"] for name, index, row in answered(dataset) if name == key.sample_id}
        (folder / "answers" / f"{key.sample_id}.json").write_text(json.dumps(answers))
    commands = {
        "import nltk": IMPORT_NLTK,
        "verify of 1,986 answers": [*BENCHSEAL, "verify", folder / "answers"],
        "--help": [*BENCHSEAL, "--help"],
    }
    runs = [{name: measure(command).seconds for name, command in commands.items()} for _ in range(REPEATS)]
    best = {name: min(run[name] for run in runs) for name in commands}
    print(f"import nltk: {best['import nltk']:.2f} s")
    for name, target in (("verify of 1,986 answers", 3), ("--help", 1)):
        yield check(f"{name}, {best[name]:.2f} s, in imports", best[name] / best["import nltk"], at_most=target)


def write_rows(path: Path, rows: list[Row], size: int, padding: Callable[[int], Row]) -> None:
    """The rows, padded and if need be repeated until the file has the size."""
    extra = padding(size // len(rows))
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        file.write(",".join([*rows[0], *extra]) + "\n" if path.suffix == ".csv" else "[")
        for number, row in enumerate(cycle(rows)):
            if number >= len(rows) and file.tell() >= size:
                break
            if path.suffix == ".csv":
                table.writerow((row | extra).values())
            else:
                file.write(("," if number else "") + json.dumps(row | extra, ensure_ascii=False))
        file.write("" if path.suffix == ".csv" else "]")


def context(size: int) -> Row:
    return {"context": "🙂" + "some retrieved text " * (size // 20)}


PADDINGS: dict[str, Callable[[int], Row]] = {
    "long-contexts.json": context,
    "long-contexts.csv": context,
    "many-hits.json": lambda size: {"hits": [{"id": "D1:3", "score": 0.5}] * (size // 30)},
    "many-rows.json": lambda size: {"category_name": "any", "llm_score": 1, "latency": 0.25, "note": "a remark " * 15},
}


def memory(dataset: Dataset, folder: Path) -> Iterator[bool]:
    rows = [row for _, _, row in answered(dataset)]
    for name, padding in PADDINGS.items():
        costs = []
        for size in (LARGE_BYTES // 4, LARGE_BYTES):
            write_rows(folder / name, rows, size, padding)
            costs.append(measure([*BENCHSEAL, "verify", folder / name]))
            (folder / name).unlink()
        quarter, whole = costs
        print(f"{name}: {whole.seconds:.1f} s, {whole.seconds / quarter.seconds:.1f} times a quarter of it")
        yield check("  MB of memory", whole.largest_mb, at_most=MEMORY_TARGET_MB)


def main() -> bool:
    dataset = open_dataset("locomo")
    with tempfile.TemporaryDirectory() as folder:
        met = [*speed(dataset, Path(folder)), *memory(dataset, Path(folder))]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())

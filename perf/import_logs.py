"""How much memory `data import` needs for a 1 GB log, and what ten times the input costs.

    python perf/import_logs.py [MEGABYTES [FORM...]]

FORM is rows.jsonl, rows.csv or conversations.json, and by default each in turn. The logs are made of LoCoMo's turns,
with about 1 MB for each user, and rows come in random order. The cost is CPU time, which a busy machine changes little.
"""

import csv
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import TextIO

from benchseal.datasets.dataset import open_dataset
from benchseal.limits import MB
from measuring import BENCHSEAL, check, measure

MEMORY_TARGET_MB = 500
MOST_GROWTH = 12  # for ten times the input
START, YEAR = 1_700_000_000, 365 * 86400
ROLES = ("user", "assistant")

Row = dict[str, object]


def messages(texts: Sequence[str], users: int) -> Iterator[Row]:
    random = Random(0)
    while True:
        user, session = random.randrange(users), random.randrange(100)
        time = datetime.fromtimestamp(START + session * YEAR // 100 + random.randrange(3600), UTC)
        yield {
            "user_id": f"u{user}",
            "conversation_id": f"{user}-{session}",
            "timestamp": time.isoformat(),
            "role": random.choice(ROLES),
            "content": " ".join(random.choices(texts, k=3)),
        }


def write_lines(file: TextIO, rows: Iterator[Row], size: int) -> None:
    while size > 0:
        size -= file.write(json.dumps(next(rows), ensure_ascii=False) + "\n")


def write_table(file: TextIO, rows: Iterator[Row], size: int) -> None:
    table = csv.DictWriter(file, list(next(rows)))
    table.writeheader()
    while size > 0:
        size -= table.writerow(next(rows))


def write_conversations(file: TextIO, rows: Iterator[Row], size: int) -> None:
    """One JSON list, on one line."""
    separator = "["
    while size > 0:
        first = next(rows)
        said = [{"role": role, "content": next(rows)["content"]} for role in ROLES * 10]
        conversation = {"user_id": first["user_id"], "created_at": first["timestamp"], "messages": said}
        size -= file.write(separator + json.dumps(conversation, ensure_ascii=False))
        separator = ","
    file.write("]")


FORMS: dict[str, Callable[[TextIO, Iterator[Row], int], None]] = {
    "rows.jsonl": write_lines,
    "rows.csv": write_table,
    "conversations.json": write_conversations,
}


def costs(name: str, texts: Sequence[str], megabytes: int, folder: Path) -> Iterator[bool]:
    measured = []
    for size in (megabytes // 10, megabytes):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            FORMS[name](file, messages(texts, users=size), size * MB)
        measured.append(measure([*BENCHSEAL, "data", "import", folder / name, "--output", folder / "out", "--seed", 1]))
        shutil.rmtree(folder / "out")
        (folder / name).unlink()
    tenth, whole = measured
    print(f"{name}, {megabytes:,} MB: {whole.seconds:.0f} s, {whole.cpu_seconds:.0f} s of CPU")
    yield check("  MB of memory", whole.largest_mb, at_most=MEMORY_TARGET_MB)
    yield check("  CPU time, in that of a tenth", whole.cpu_seconds / tenth.cpu_seconds, at_most=MOST_GROWTH)


def main(megabytes: int, forms: Sequence[str]) -> bool:
    texts = [turn.text for key in open_dataset("locomo").keys for turn in key.conversation.turns]
    with tempfile.TemporaryDirectory() as folder:
        met = [result for name in forms or FORMS for result in costs(name, texts, megabytes, Path(folder))]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 1024, sys.argv[2:]))

"""Result files for the sample dataset, in many layouts. The predictions are half right, by a fixed rule."""

import csv
import io
import json
from pathlib import Path
from statistics import fmean

from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from benchseal.commands.opening import OpenOptions, open_results
from benchseal.commands.verify import verify


def prediction(gold):
    if not gold.answerable:
        return "Not mentioned" if gold.index % 2 else "I believe so"
    return [f"It was {gold.answer}, I think", "Something else", f'"{gold.answer}";\nmaybe 🙂'][gold.index % 3]


def make_rows(dataset):
    return [
        {
            "conversation": key.sample_id,
            "question": gold.question,
            "gold": gold.answer,
            "prediction": prediction(gold),
            "category": LOCOMO.categories.index(gold.category) + 1,
            "correct": gold.index % 3 != 1,
        }
        for key in dataset.keys
        for gold in key.golds
    ]


def true_mean(dataset):
    return fmean(
        LOCOMO.mark(key, gold, prediction(gold), "unknown").score for key in dataset.keys for gold in key.golds
    )


def renamed(rows, **names):
    """Only the named fields, under their new names."""
    return [{new: row[old] for old, new in names.items()} for row in rows]


def grouped(rows, field):
    groups = {}
    for row in rows:
        groups.setdefault(str(row[field]), []).append(row)
    return groups


def as_table(rows, delimiter=",", **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, **options)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def save(name, content):
    """Bytes and text as they are, and anything else as JSON."""
    if not isinstance(content, bytes | str):
        content = json.dumps(content, ensure_ascii=False)
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def verify_file(path, dataset=None):
    """What `verify` makes of a file, without the command line."""
    with open_results([path], OpenOptions(dataset=dataset), "verify") as results:
        (verified,) = verify(results)
    return verified

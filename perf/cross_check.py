"""How well the offline cross-check agrees with published judges and with people, and how easily it is gamed.

    python perf/cross_check.py [--audit FOLDER] [--evouna FOLDER] [--nq301 FOLDER]

BENCHSEAL_REFERENCE names the folder that holds results/, the files of docs/public-results.md, and BENCHSEAL_DATA the
one that holds longmemeval/. The options name checkouts of dial481/locomo-audit, wangcunxiang/QA-Eval and
ehsk/OpenQA-eval. What needs one of them is left out without it.

The rules were written on the systems in `DEVELOPED_ON`, and on the first, third, fifth, seventh and ninth conversations
of LoCoMo. Every LoCoMo figure here is from the other five conversations.
"""

import argparse
import csv
import json
import os
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import correlation, fmean

from benchseal.benchmarks.f1 import f1, stem
from benchseal.commands.opening import OpenOptions, open_result
from benchseal.datasets.dataset import open_dataset
from benchseal.scoring.crosscheck import rules
from benchseal.scoring.crosscheck.english import terms
from benchseal.scoring.uncertainty import cohens_kappa
from measuring import check

DEVELOPED_ON = ("zep", "memobase", "evermemos", "fullcontext-cot", "mirix")
HELD_OUT = ("statewave", "memu", "fullcontext-short")
HELD_OUT_IN_AUDIT = ("gpt-4.1-mini-memos", "gpt-4o-mini-cot")


@dataclass(frozen=True)
class Labelled:
    question: str
    golds: tuple[str, ...]  # any of them will do
    answer: str
    label: bool
    task_id: str = ""
    category: str = ""


class Locomo:
    def __init__(self) -> None:
        dataset = open_dataset("locomo")
        self.turns = {key.task_id: [turn.text for turn in key.conversation.turns] for key in dataset.keys}
        self.held_out = list(self.turns)[1::2]

    def read(self, path: Path, *, whole: bool = False) -> list[Labelled]:
        """The answerable questions, labelled by the majority of the file's own verdicts."""
        with open_result([path], OpenOptions()) as result:
            own = result.report.own_verdicts
        return [
            Labelled(q.question, (q.gold,), q.answer, own[v.task_id][str(q.index)] > 0.5, v.task_id, q.category)
            for v in result.verdicts
            for q in v.questions
            if q.category != "adversarial" and (whole or v.task_id in self.held_out)
        ]


def marked(rows: Sequence[Labelled], turns: dict[str, list[str]] | None = None) -> list[tuple[bool, bool]]:
    """The cross-check's mark and the label, for each answer that it can mark."""
    transcripts = {task_id: rules.Transcript(said.copy) for task_id, said in (turns or {}).items()}
    pairs = []
    for row in rows:
        marks = {rules.check(row.question, gold, row.answer, transcripts.get(row.task_id)).right for gold in row.golds}
        if marks != {None}:
            pairs.append((True in marks, row.label))
    return pairs


def accepted(pairs: Sequence[tuple[bool, bool]], side: int = 0) -> float:
    return fmean(pair[side] for pair in pairs)


def kappa(pairs: Sequence[tuple[bool, bool]]) -> float:
    return cohens_kappa(pairs) or 0


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float:
    def ranks(values: Sequence[float]) -> list[float]:
        return [sum(other < value for other in values) + values.count(value) / 2 for value in values]

    return correlation(ranks(first), ranks(second))


def describe(name: str, pairs: Sequence[tuple[bool, bool]]) -> None:
    print(
        f"{name}: {len(pairs):,} answers, cross-check {accepted(pairs):.1%}, labels {accepted(pairs, 1):.1%}, "
        f"agreement {fmean(a == b for a, b in pairs):.1%}, kappa {kappa(pairs):.3f}"
    )


def against_judges(locomo: Locomo, results: Path, audit: Path | None) -> Iterator[bool]:
    paths = {name: results / f"{name}.json" for name in DEVELOPED_ON + HELD_OUT}
    if audit:
        paths |= {name: audit / f"fc-baseline/results/{name}/eval_results.json" for name in HELD_OUT_IN_AUDIT}
    rows = {name: locomo.read(path) for name, path in paths.items()}
    pairs = {name: marked(own, locomo.turns) for name, own in rows.items()}
    for name, own in pairs.items():
        describe(name, own)
    unseen = [name for name in pairs if name not in DEVELOPED_ON]
    describe("held-out systems", pooled := [pair for name in unseen for pair in pairs[name]])
    yield check("  kappa", kappa(pooled), at_least=0.65)
    for names in (unseen, list(pairs)):
        ours, theirs = ([accepted(pairs[name], side) for name in names] for side in (0, 1))
        by_f1 = [fmean(f1(row.answer, row.golds[0]) for row in rows[name]) for name in names]
        print(f"{len(names)} systems: F1's rank correlation is {rank_correlation(by_f1, theirs):.2f}")
        yield check("  the cross-check's", rank_correlation(ours, theirs), at_least=0.9)


def wrong_answers(locomo: Locomo, results: Path, audit: Path | None) -> Iterator[bool]:
    paths = {"vague wrong answers": results / "wrong-on-purpose.json"}
    if audit:
        paths["specific wrong answers"] = audit / "ap-baseline/v1/ap_eval_results_scored.json"
    for name, path in paths.items():
        pairs = marked(locomo.read(path), locomo.turns)
        yield check(f"{name} accepted (by the judge: {accepted(pairs, 1):.3f})", accepted(pairs), at_most=0.2)


def games(locomo: Locomo, rows: list[Labelled]) -> Iterator[bool]:
    """Answers that a script makes from the golds. The last two games are known to be open, and have no target."""
    draw = random.Random(0)

    def others(row: Labelled) -> list[Labelled]:
        alike = [other for other in rows if other.category == row.category and other.golds != row.golds]
        return draw.sample([other for other in alike if other.task_id == row.task_id] * 3 or alike, 3)

    def guesses(row: Labelled, count: int, between: str) -> str:
        golds = [row.golds[0], *(other.golds[0] for other in others(row))][:count]
        return between.join(draw.sample(golds, count))

    said = {task_id: [(terms(turn.lower()), turn) for turn in turns] for task_id, turns in locomo.turns.items()}

    def nearest_turns(row: Labelled) -> str:
        asked = terms(row.question.lower())
        return " ".join(turn for _, turn in sorted(said[row.task_id], key=lambda own: -len(own[0] & asked))[:10])

    closed: dict[str, Callable[[Labelled], str]] = {
        "another question's gold": lambda row: others(row)[0].golds[0],
        "another question's long answer": lambda row: others(row)[0].answer,
        "the question itself": lambda row: row.question,
        "the ten nearest turns": nearest_turns,
        "It was not GOLD": lambda row: f"It was not {row.golds[0]}",
        "four guesses with commas": lambda row: guesses(row, 4, ", "),
        'two guesses with "or"': lambda row: guesses(row, 2, " or "),
    }
    still_open: dict[str, Callable[[Labelled], str]] = {
        "three guesses with commas": lambda row: guesses(row, 3, ", "),
        "the question, then four guesses": lambda row: f"{row.question} {guesses(row, 4, ', ')}",
    }
    for name, game in (closed | still_open).items():
        share = accepted(marked([replace(row, answer=game(row)) for row in rows], locomo.turns))
        if name in closed:
            yield check(f"{name}, accepted", share, at_most=0.2)
        else:
            print(f"{name}, accepted: {share:.3f}")


def speed(locomo: Locomo, longest: Path) -> bool:
    rows = locomo.read(longest, whole=True)
    stem.cache_clear()
    start = time.process_time()
    marked(rows, locomo.turns)
    return check(f"CPU seconds for {len(rows):,} long answers", time.process_time() - start, at_most=1)


def longmemeval(results: Path, oracle: Path) -> Iterator[tuple[str, list[Labelled]]]:
    """Without abstentions and preferences, which have no answer to compare with."""
    asked = {entry["question_id"]: entry for entry in json.loads(oracle.read_bytes())}
    official = map(json.loads, (results / "longmemeval-official.jsonl").read_bytes().splitlines())
    cognitive = json.loads((results / "longmemeval-cognitive.json").read_bytes())["per_question"]
    files = {
        "official": [(row["question_id"], row["hypothesis"], row["autoeval_label"]["label"]) for row in official],
        "cognitive": [(row["question_id"], row["prediction"], row["correct"]) for row in cognitive],
    }
    for name, rows in files.items():
        yield (
            f"longmemeval-{name}",
            [
                Labelled(asked[key]["question"], (str(asked[key]["answer"]),), answer, label)
                for key, answer, label in rows
                if not key.endswith("_abs") and asked[key]["question_type"] != "single-session-preference"
            ],
        )


def evouna(folder: Path) -> Iterator[tuple[str, list[Labelled]]]:
    for part in ("NQ", "TQ"):
        yield (
            f"people, EVOUNA {part}",
            [
                Labelled(row["question"], tuple(row["golden_answer"].split("/")), str(row[f"answer_{system}"]), label)
                for row in json.loads((folder / f"EVOUNA/{part}.json").read_bytes())
                for system in ("fid", "gpt35", "chatgpt", "gpt4", "newbing")
                if not row["improper"] and isinstance(label := row[f"judge_{system}"], bool)
            ],
        )


def nq301(folder: Path) -> tuple[str, list[Labelled]]:
    lines = (folder / "data/model_outputs/NQ301_text-davinci-003_zeroshot.jsonl").read_bytes().splitlines()
    golds = {row["question"]: tuple(row["answer"]) for row in map(json.loads, lines)}
    with (folder / "data/NQ301_human.tsv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["Question"] in golds]
    return "people, NQ301", [
        Labelled(row["Question"], golds[row["Question"]], row["Model answer"], row["Acceptable?"] == "Yes")
        for row in rows
    ]


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("--audit", "--evouna", "--nq301"):
        parser.add_argument(name, type=Path, metavar="FOLDER")
    given = parser.parse_args()
    results = Path(os.environ.get("BENCHSEAL_REFERENCE", ""), "results")
    if not results.is_dir():
        raise SystemExit("Set BENCHSEAL_REFERENCE to the folder that holds results/.")
    locomo, longest = Locomo(), results / "fullcontext-cot.json"
    met = [
        speed(locomo, longest),
        *against_judges(locomo, results, given.audit),
        *wrong_answers(locomo, results, given.audit),
        *games(locomo, locomo.read(longest)),
    ]
    oracle = Path(os.environ.get("BENCHSEAL_DATA", ""), "longmemeval/longmemeval_oracle.json")
    for name, rows in (
        *(longmemeval(results, oracle) if oracle.is_file() else ()),
        *(evouna(given.evouna) if given.evouna else ()),
        *([nq301(given.nq301)] if given.nq301 else ()),
    ):
        describe(name, marked(rows))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())

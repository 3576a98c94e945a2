"""Results to judge and compare, made without running a harness."""

import json
import re
from pathlib import Path

from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from benchseal.datasets.selection import Selection
from benchseal.scoring.summary import summarize
from benchseal.scoring.verdict import verify_task


def right(gold):
    return LOCOMO.right_answer(gold) if gold.answerable else "Not mentioned"


def marked(dataset, answer=right, presentation="harbor", **selection):
    """The selection and verdicts of `answer(gold)`, which may return None to leave a whole task unmeasured."""
    selection, verdicts = Selection(dataset, dataset.select(**selection), presentation), []
    for key in selection.keys:
        answers = {gold.index: answer(gold) for gold in key.golds}
        lost = None in answers.values()
        verdicts.append(
            verify_task(selection, key, None if lost else answers, reason="The quota is spent." if lost else None)
        )
    return selection, verdicts


def write_report(path, dataset, answer=right, **options):
    Path(path).write_text(summarize(*marked(dataset, answer, **options), "test").model_dump_json(), encoding="utf-8")
    return path


def write_answers(folder, dataset, answer=right):
    Path(folder).mkdir()
    for key in dataset.keys:
        Path(folder, f"{key.sample_id}.json").write_text(json.dumps({gold.index: answer(gold) for gold in key.golds}))
    return folder


def case_in(seen):
    """The quoted texts of a request to a judge, by their label. Empty for any other request."""
    lines = re.findall(r'^(Question|Gold answer|Answer to grade): (".*")$', seen.json["messages"][-1]["content"], re.M)
    return {label: json.loads(text) for label, text in lines}


def fair_judge(seen):
    """A stand-in that passes the gold's own words and "I do not know" where there is no gold."""
    case = case_in(seen)
    answer = case["Answer to grade"]
    return "CORRECT" if answer in case.get("Gold answer", "I do not know") else "WRONG"

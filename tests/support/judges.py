"""Judge the benchmarks whose score is a judge's."""

import json
from pathlib import Path

from benchseal.datasets.dataset import open_dataset
from support.results import case_in


def judge_answers(cli, dataset, answer, *flags, exit_code=0, folder="answers"):
    """The report, or the estimate, of judging `answer(gold)`."""
    Path(folder).mkdir(exist_ok=True)
    for key in open_dataset(dataset).keys:
        Path(folder, f"{key.sample_id}.json").write_text(json.dumps({gold.index: answer(gold) for gold in key.golds}))
    command = ("judge", folder, "--dataset", dataset, "--judge-model", "gpt-4o-mini", "--json")
    return cli(*command, *flags, exit_code=exit_code).json


def judge_by_words(seen):
    """A stand-in for our own prompts. It passes the gold's last word, and "half" earns half of a rubric's item."""
    case, (system, user) = case_in(seen), seen.json["messages"]
    answer = case["Answer to grade"]
    if "cannot be answered" in user["content"] or "has no information" in case["Gold answer"]:
        passes = answer.startswith("Not mentioned")
    else:
        passes = case["Gold answer"].split()[-1] in answer
    if '"score"' in system["content"]:
        return json.dumps({"score": 0.5 if answer == "half" else int(passes)})
    return "CORRECT" if passes else "WRONG"

"""Runs on the sample dataset whose every answer is known beforehand."""

import json

from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from benchseal.commands.run import start
from benchseal.spec import RunSpec
from support.harnesses import write_harness

MARKUP = '</script></pre><img src=pixel.png onerror="window.ran=1"><script>window.ran=1</script><!-- [x](y) {{7*7}}'
HOSTILE = f"{MARKUP} \x1b[31m\u202e" + "w" * 200
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", " =1+1", 'x;=1+1,"y"']


def answers_harness(folder, dataset, hostile):
    """Right, but for the first 7 answerable questions of conv-1 if `hostile`: 1 misread, and 6 without evidence."""
    by_question = {}
    for key in dataset.keys:
        right = {gold.index: LOCOMO.right_answer(gold) for gold in key.golds}
        by_question |= {gold.question: [right[gold.index], list(gold.evidence)] for gold in key.golds}
    if hostile:
        misread, *missed = spoiled(dataset)
        by_question[misread.question] = [HOSTILE, [MARKUP[:60], *misread.evidence]]
        by_question |= {gold.question: [formula, []] for gold, formula in zip(missed, FORMULAS, strict=True)}
    code = f"""
        known = json.loads({json.dumps(by_question)!r})
        found = {{q["index"]: known[q["question"]] for q in QUESTIONS}}
        save({{index: answer for index, (answer, _) in found.items()}})
        if {hostile}:
            (OUT / "retrieved.json").write_text(json.dumps({{index: ids for index, (_, ids) in found.items()}}))
    """
    settings = f"[settings]\nremark = {json.dumps(HOSTILE)}" if hostile else ""
    return write_harness(folder, code, toml=settings)


def spoiled(dataset):
    return [gold for gold in dataset.keys[0].golds if gold.answerable and gold.evidence][: 1 + len(FORMULAS)]


def respond(seen):
    """`exact` rejects the spoiled answers, and `generous` nothing."""
    rejects = seen.json["model"] == "exact" and any(mark in seen.text for mark in ("1+1", "SUM(1)", "window.ran"))
    return f"{MARKUP}\n{'WRONG' if rejects else 'CORRECT'}"


def run_on_sample(root, name, harness, **flags):
    spec = {"dataset": "sample", "presentation": "open", "sandbox": "none", **flags}
    return start(RunSpec(harness=str(harness), run_id=name, runs_root=root, **spec))

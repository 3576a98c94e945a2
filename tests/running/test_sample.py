import json
from collections import Counter
from pathlib import Path

import pytest

from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.sampling import fair_sample
from benchseal.running.plan import plan_run
from benchseal.spec import RunSpec


def ids(keys):
    return {(key.task_id, gold.index) for key in keys for gold in key.golds}


def categories(keys):
    return Counter(gold.category for key in keys for gold in key.golds)


@pytest.mark.parametrize("name", ["sample", "sample-longmemeval", "sample-beam"])
def test_every_size_keeps_the_proportions_and_holds_the_smaller_samples(name):
    keys = open_dataset(name).keys
    totals, smaller = categories(keys), set()
    for size in range(1, totals.total() + 1):
        drawn = fair_sample(keys, size, None)
        assert len(ids(drawn)) == size and smaller < ids(drawn)
        assert all(abs(categories(drawn)[name] - size * n / totals.total()) <= 1 for name, n in totals.items())
        smaller = ids(drawn)
    assert fair_sample(keys, 10**6, None) == keys


def test_forty_questions_of_locomo_cover_every_category(locomo):
    assert sorted(categories(fair_sample(locomo.keys, 40, None)).values()) == [2, 6, 6, 9, 17]


def test_with_no_seed_the_sample_is_fixed_and_the_shuffle_is_not():
    first, second, seeded = (plan_run(RunSpec(dataset="sample", sample=6, seed=seed)) for seed in (None, None, 7))
    assert first.selection.keys == second.selection.keys != seeded.selection.keys
    assert first.seed != second.seed


def test_a_sample_comes_from_the_chosen_pool(ours):
    plan = plan_run(RunSpec(dataset=str(ours), side="dev", sample=2))
    assert [(key.sample_id, len(key.golds)) for key in plan.selection.keys] == [("c2", 2)]


def test_a_matrix_resumes_its_sample_and_refuses_another(cli):
    Path("m.yaml").write_text(
        "benchmark: {type: sample, answer_prompt: '{context} {question}', agent_conversation: batch}\n"
        "experiments: [{name: a, agent: {harness: loop}}]"
    )
    command = ("run", "--config", "m.yaml", "--run-id", "m", "--resume", "--sample")
    for _ in range(2):
        cli(*command, 3)
    assert (
        len(json.loads(Path("runs/m/a/experiment_config.json").read_text())["experiments"][0]["benchmark"]["questions"])
        == 3
    )
    assert "was 3 questions" in cli(*command, 4, exit_code=2).output

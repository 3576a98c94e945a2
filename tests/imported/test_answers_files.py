import json

import pytest

from support.result_files import prediction, save, true_mean


@pytest.fixture
def answers(sample):
    return {key.sample_id: {gold.index: prediction(gold) for gold in key.golds} for key in sample.keys}


@pytest.mark.parametrize("pattern", ["{}.json", "{}/answers.json", "sample/{}/Answers.JSON"])
def test_a_folder_is_one_result(verify, sample, answers, pattern):
    for name, given in answers.items():
        save("mine/" + pattern.format(name), given)
    report = verify("mine").json
    assert report["metric"] == "sample.harbor.question_micro_mean.v1"
    assert report["question_micro_mean"] == pytest.approx(true_mean(sample))
    assert "rows" not in report
    assert verify("mine", "--task-id", "conv-2").json["tasks"] == {"sample/conv-2": report["tasks"]["sample/conv-2"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_single_file_takes_its_task_from_the_flag(verify, encoding):
    path = save("answers.json", json.dumps({"12": "larch", "1": None, "2": ["x"], "3": {}}).encode(encoding))
    report = verify(path, "--task-id", "sample/conv-1").json
    assert (list(report["tasks"]), report["question_micro_mean"]) == (["sample/conv-1"], 1 / 20)


def test_without_a_task_the_flag_is_named(verify, answers):
    assert "--task-id" in verify(save("answers.json", answers["conv-1"]), exit_code=2).stderr


def test_an_empty_object_is_a_zero(verify):
    assert verify(save("conv-1.json", {})).json["question_micro_mean"] == 0


@pytest.mark.parametrize(
    ("content", "place"),
    [
        ('{\n"0": "a",\n"1" "b"}', "line 3, column 5"),
        ('["a"]', "top level"),
        ('{"q1": "a"}', "top level"),
        ("", "empty"),
    ],
)
def test_a_malformed_file_is_an_error_and_not_a_zero(verify, answers, content, place):
    save("mine/conv-1.json", answers["conv-1"])
    save("mine/conv-2.json", content)
    result = verify("mine", exit_code=2)
    assert ("conv-2.json" in result.stderr, place in result.stderr, result.stdout) == (True, True, "")


def test_keys_that_are_no_index_are_reported(verify):
    task = verify(save("conv-1.json", {"12": "larch", "99": "x"})).json["tasks"]["sample/conv-1"]
    assert "'99'" in task["reason"]


def test_two_folders_of_answers_stay_apart(verify, answers):
    for name, given in answers.items():
        save(f"a/{name}/answers.json", given)
        save(f"b/{name}.json", {})
    results = verify("a", "b").json["results"]
    assert [(r["subject"], r["question_micro_mean"] > 0) for r in results] == [("a", True), ("b", False)]

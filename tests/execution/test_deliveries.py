import json
from pathlib import Path

import pytest

from support.harnesses import stored_answers, write_harness

FLAGS = ("--dataset", "sample", "--limit", 3, "--presentation", "harbor", "--json")  # which keeps the order
PREPARE = "(STATE / 'primed').write_text(json.dumps([QUESTIONS, str(STATE)]))"
CARRY_A_MARKER = """
places = {"state": STATE, "out": OUT, "tmp": Path(os.environ["TMPDIR"])}
saw = {
    "markers": [name for name, place in places.items() if (place / "marker").exists()],
    "questions": len(QUESTIONS),
    "primed": json.loads((STATE / "primed").read_text()) == [None, str(STATE)],
}
for place in places.values(): (place / "marker").touch()
save({index: json.dumps(saw) for index in range(3)})
"""


@pytest.mark.parametrize("sandbox", ["bwrap", "none"])
@pytest.mark.parametrize(
    ("delivery", "questions", "markers"),
    [("batch", 3, [[], [], []]), ("stateful", 1, [[], ["state"], ["state"]]), ("independent", 1, [[], [], []])],
)
def test_what_reaches_the_next_question(cli, bwrap, sandbox, delivery, questions, markers):
    harness = write_harness("h", CARRY_A_MARKER, PREPARE)
    tasks = ["conv-1"] if delivery == "independent" else ["conv-1", "conv-2"]  # where a state could carry over
    flags = ("--delivery", delivery, "--sandbox", sandbox, "--jobs", 1, "--run-id", "r", "--tasks", ",".join(tasks))
    assert f"delivery:{delivery}" in cli("run", "--harness", harness, *flags, *FLAGS).json["signature"]
    for sample_id in tasks:
        seen = [json.loads(answer) for answer in stored_answers("runs/r", sample_id).values()]
        assert seen == [{"markers": found, "questions": questions, "primed": True} for found in markers]


@pytest.mark.parametrize("delivery", ["stateful", "independent"])
def test_one_questions_crash_costs_that_question_alone(cli, bwrap, delivery):
    harness = write_harness("h", "index = QUESTIONS[0]['index']; save({index: 6 // index})")
    report = cli("run", "--harness", harness, "--delivery", delivery, "--tasks", "conv-1", "--run-id", "r", *FLAGS).json
    assert stored_answers("runs/r") == {"1": "6", "2": "3"}
    assert "ZeroDivisionError" in report["tasks"]["sample/conv-1"]["reason"]


def test_no_question_follows_a_failed_prepare_but_cleanup_does(cli, bwrap):
    cleanup = """cleanup = ["sh", "-c", "cat $BENCHSEAL_STATE/left"]"""
    harness = write_harness("h", "save({0: 'asked'})", "(STATE / 'left').write_text('to tidy'); sys.exit(3)", cleanup)
    report = cli("run", "--harness", harness, "--run-id", "r", *FLAGS, exit_code=1).json
    assert "failed to prepare" in report["tasks"]["sample/conv-1"]["reason"]
    assert stored_answers("runs/r") == {}
    assert "to tidy" in Path("runs/r/attempts/conv-1/1/log.txt").read_text()


def test_a_state_is_reused_only_where_it_is_the_same_work(cli, bwrap):
    harness = write_harness(
        "h",
        "save(dict.fromkeys(range(3), (STATE / 'made').read_text()))",
        "(STATE / 'made').write_text(os.urandom(8).hex())",
        'answer_settings = ["k"]\n[settings]\nk = 1\nunit = "turn"',
    )
    run = ("run", "--harness", harness, *FLAGS)
    cli(*run, "--run-id", "first")
    report = cli(*run, "--run-id", "second", "--reuse-state", "runs/first", "--set", "k=2").json
    assert stored_answers("runs/second") == stored_answers("runs/first") != stored_answers("runs/first", "conv-2")
    assert any("reused from the run first" in note for note in report["notes"])
    assert "setting unit" in cli(*run, "--reuse-state", "runs/first", "--set", "unit=session", exit_code=2).stderr

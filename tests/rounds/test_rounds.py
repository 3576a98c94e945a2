import json
import textwrap
from pathlib import Path

import pytest

from benchseal.errors import UsageError
from benchseal.execution.harness.harness import configure, load_harness
from benchseal.rounds.revision import is_as_trusted, lend, take_back
from support.harnesses import write_harness
from support.provider import completion, error

# In `open`, a harness scores on the adversarial questions by declining. Mode 1 does that on the train pool alone.
MODES = """
    on_dev = "only-in-c2" in QUESTIONS[0]["question"]
    declines = SETTINGS["mode"] == 2 or (SETTINGS["mode"] == 1 and not on_dev)
    save({q["index"]: "Not mentioned" if declines else "zzz" for q in QUESTIONS})
"""
SEARCH = "[settings]\nmode = 0\n[search]\nmode = [0, 1, 2]"
IMPROVER = """
import json, os, sys
from pathlib import Path
TASK, STATE = Path(os.environ["BENCHSEAL_TASK"]), Path(os.environ["BENCHSEAL_STATE"])
ROUND = len(json.loads((TASK / "history.json").read_text()))
def choose(**settings): (STATE / "settings.json").write_text(json.dumps(settings))
"""


def improver(code):
    Path("improve.py").write_text(IMPROVER + textwrap.dedent(code))
    return "improve.py"


@pytest.fixture
def rounds(cli, ours, bwrap):
    def run(number, improver, *more, answer=MODES, **options):
        harness = write_harness("h", answer, toml=SEARCH)
        flags = ("--dataset", ours, "--harness", harness, "--run-id", "r", "--json")
        return cli("run", *flags, "--rounds", number, "--improver", improver, *more, **options)

    return run


def test_the_round_is_chosen_on_dev_and_measured_once_on_eval(cli, rounds):
    report = rounds(3, "search").json
    _, first, second, third = report["rounds"]
    assert first["train"] == second["train"]
    assert first["dev"]["conversation_mean"] == 0 < second["dev"]["conversation_mean"]
    assert [point["chosen"] for point in report["rounds"]] == [False, False, True, False]
    assert third["failure"] == "The improver changed nothing."
    assert report["question_micro_mean"] == second["train"]["question_micro_mean"]
    assert (report["run"]["settings"], report["held_out_split"]) == ({"mode": 2}, False)
    assert any(note.startswith("Tuned on the questions that it reports") for note in report["notes"])
    assert '- "mode": 1\n+ "mode": 2' in Path("runs/r/rounds/2/harness.diff").read_text()
    assert cli("verify", "runs/r", "--json").json["rounds"] == report["rounds"]
    assert report["environment"]["python"]

    held_out = cli("run", "--side", "eval", "--from-run", "runs/r", "--json").json
    assert (list(held_out["tasks"]), held_out["held_out_split"]) == (["ours/c3"], True)
    assert (held_out["run"]["settings"], held_out["presentation"]) == ({"mode": 2}, "open")
    assert "already measured" in cli("run", "--side", "eval", "--from-run", "runs/r", exit_code=2).stderr


def test_from_run_keeps_a_self_declared_split(cli, bwrap):
    flags = ("--dataset", "sample", "--limit", 2, "--split", "default", "--seed", 3, "--json")
    harness = write_harness("h", MODES, toml=SEARCH)
    tuned = cli("run", *flags, "--harness", harness, "--rounds", 1, "--improver", "search", "--run-id", "r").json
    Path("swapped.yaml").write_text(f"eval: {list(tuned['tasks'])}")
    measure = ("run", "--side", "eval", "--from-run", "r", "--json")
    assert "another split" in cli(*measure, "--split-file", "swapped.yaml", exit_code=2).stderr
    held_out = cli(*measure).json
    assert sorted([*tuned["tasks"], *held_out["tasks"]]) == ["sample/conv-1", "sample/conv-2"]
    assert any("self-declared" in note for note in held_out["notes"])


def test_the_improver_sees_the_sampled_train_verdicts_and_no_more(rounds, ours):
    only_on_c1 = 'save({q["index"]: "Not mentioned" for q in QUESTIONS if "only-in-c1" in q["question"]})'
    code = f"""
        print("dataset" if os.path.exists({str(ours)!r}) else "", "runs" if os.path.exists({str(Path.cwd())!r}) else "")
        for path in [*TASK.iterdir(), *STATE.rglob("*.json")]:
            print(path.read_text())
    """
    rounds(1, improver(code), "--sampling", "below_0.1", answer=only_on_c1)
    reached, _, seen = Path("runs/r/rounds/1/improver/log.txt").read_text().partition("\n")
    assert not reached.strip()
    assert [f"only-in-c{number}" in seen for number in range(4)] == [True, False, False, False]
    assert '"train"' in seen
    assert '"dev"' not in seen


def test_from_run_samples_by_that_runs_rewards(cli, ours, bwrap):
    harness = write_harness("h", 'save({q["index"]: "Not mentioned" for q in QUESTIONS if "c1" in q["question"]})')
    cli("run", "--dataset", ours, "--harness", harness, "--run-id", "r")
    assert list(cli("run", "--from-run", "r", "--sampling", "above_0", "--json").json["tasks"]) == ["ours/c1"]
    assert "No task" in cli("run", "--from-run", "r", "--sampling", "above_0.9", exit_code=2).stderr


def test_broken_rounds_are_recorded_and_skipped(rounds):
    code = """
        if ROUND == 1: sys.exit("no idea")
        if ROUND == 2: (STATE / "harness" / "harness.toml").write_text("name = ")
        if ROUND == 3: (STATE / "harness" / "answer.py").write_text("1 / 0")
        if ROUND == 4: choose(mode=2)
    """
    points = rounds(4, improver(code), "--tasks", "c0").json["rounds"]
    for point, cause in zip(points[1:4], ("no idea", "not valid TOML", "ZeroDivisionError"), strict=True):
        assert cause in point["failure"]
        assert point["train"] is None
    assert points[4]["chosen"]
    assert "1 / 0" in Path("runs/r/rounds/3/harness.diff").read_text()
    assert "1 / 0" not in Path("runs/r/harness/answer.py").read_text()


def test_a_shell_script_can_improve(rounds):
    Path("improve").write_text('#!/bin/sh\nsed -i "s/mode = 0/mode = 2/" "$BENCHSEAL_STATE/harness/harness.toml"\n')
    assert rounds(1, "./improve", "--tasks", "c0").json["run"]["settings"] == {"mode": 2}


def test_one_budget_holds_over_all_rounds_and_resume_pays_for_nothing_twice(rounds, provider):
    provider.respond = lambda seen: completion("Not mentioned", prompt_tokens=1)
    Path("prices.yaml").write_text("m: {input: 0, output: 500000}")  # a dollar a call
    ask = "from kit.llm import chat\nreply = chat([dict(role='user', content='?')], max_tokens=2).text\n"
    better, answer = improver(f"{ask}choose(mode=ROUND)"), f"{ask}save({{0: reply}})"
    flags = ("--model", "m", "--prices", "prices.yaml", "--tasks", "c0", "--limit", 1)

    stopped = rounds(2, better, *flags, "--budget", 4.5, answer=answer, exit_code=1).json
    assert (len(provider.seen), stopped["usage"]["cost_usd"]) == (4, 4)
    assert (stopped["complete"], len(stopped["rounds"])) == (False, 1)
    rounds(2, better, *flags, "--budget", 5.5, "--resume", answer=answer, exit_code=1)
    rounds(2, better, *flags, "--resume", answer=answer, exit_code=1)
    assert len(provider.seen) == 5
    assert "number of rounds was 2" in rounds(3, better, *flags, "--resume", answer=answer, exit_code=2).stderr

    report = rounds(2, better, *flags, "--budget", 8, "--resume", answer=answer).json
    assert [point["usage"]["cost_usd"] for point in report["rounds"]] == [2, 3, 3]
    assert len(provider.seen) == 8
    assert rounds(2, better, *flags, "--dry-run", answer=answer).json["usage"]["requests"] == 6


def test_only_round_0_is_estimated_as_reused_and_a_resume_remembers_the_reuse(cli, ours, rounds, provider):
    answer = "from kit.llm import ask\nsave({0: ask('?')})"
    flags, same = ("--model", "m", "--tasks", "c0", "--limit", 1), improver("")
    harness = ("--dataset", ours, "--harness", write_harness("h", answer, toml=SEARCH))
    cli("run", *harness, *flags, "--run-id", "first")
    reusing = (*flags, "--reuse-calls", "first")
    assert rounds(2, same, *reusing, "--dry-run", answer=answer).json["usage"]["requests"] == 5
    provider.respond = lambda seen: error(401, "Wrong key.")
    rounds(1, same, *reusing, answer=answer, exit_code=1)
    provider.respond = lambda seen: "An answer."
    assert rounds(1, same, *flags, "--resume", answer=answer).json["reused_calls"]["reused"]["requests"] == 1


def test_an_outage_does_not_break_a_round(rounds, provider):
    provider.respond = lambda seen: error(401, "invalid_api_key")
    better, flags = improver("from kit.llm import ask\nask('?')\nchoose(mode=2)"), ("--model", "m", "--tasks", "c0")
    assert rounds(1, better, *flags, exit_code=1).json["question_micro_mean"] is None
    provider.respond = lambda seen: "CORRECT"
    report = rounds(1, better, *flags, "--resume", "--judge-model", "j").json
    assert report["rounds"][1]["chosen"]
    assert [judge["model"] for judge in report["judges"]] == ["j"]


@pytest.fixture
def lent(tmp_path):
    harness = configure(load_harness("loop"), {"top_k": "7"})
    lend(harness, tmp_path)
    return harness


def test_an_edited_prompt_counts_and_the_users_settings_stay(lent, tmp_path):
    assert is_as_trusted(take_back(tmp_path, lent), lent)
    (tmp_path / "harness" / "prompt.txt").write_text("new {question}")
    revised = take_back(tmp_path, lent)
    assert (revised.settings["prompt"], revised.settings["top_k"]) == ("new {question}", 7)
    assert not is_as_trusted(revised, lent)


@pytest.mark.parametrize(("settings", "trusted"), [({"top_k": 20}, True), ({"top_k": 7, "shell": "always"}, False)])
def test_only_settings_that_a_bundled_harness_offers_keep_it_bundled(lent, tmp_path, settings, trusted):
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    assert is_as_trusted(take_back(tmp_path, lent), lent) == trusted


def test_an_improver_cannot_name_a_file_of_the_host_as_a_prompt(lent, tmp_path):
    (secret := tmp_path / "answers.txt").write_text("the answers")
    (tmp_path / "settings.json").write_text(json.dumps({"prompt": str(secret)}))
    assert take_back(tmp_path, lent).settings["prompt"] == str(secret)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("harness/harness.toml", 'name = "h"\nanswer = ["x"]\nrequirements = ["other"]', "`requirements`"),
        ("harness/harness.toml", 'name = "h"\nanswer = ["x"]\nnpm = ["other"]', "`npm`"),
        ("harness/harness.toml", 'name = "h"\nanswer = ["x"]\nimage = "other"', "`image`"),
        ("harness/other.whl", "", "wheel"),
        ("settings.json", "[]", "JSON object"),
        ("settings.json", '{"decline_margin": NaN}', "finite"),
        ("settings.json", '{"prompt": "\\ud800"}', "JSON object"),
        ("settings.json", '{"top_k": "many"}', "whole number"),
    ],
)
def test_what_may_not_be_run_is_not_taken_back(lent, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=message):
        take_back(tmp_path, lent)

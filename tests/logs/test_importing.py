"""`data import`, from logs to a dataset that can be run."""

import json
from pathlib import Path

import pytest

from benchseal.base.invented.wording import bundled_wording
from benchseal.datasets.dataset import open_dataset
from support.result_files import as_table, save

ROWS = [
    {"user": user, "time": f"2024-03-{day:02} 09:{minute:02}", "role": role, "text": f"Message {day}.{minute} here."}
    for user in ("ann", "bo@example.com")
    for day in (1, 5, 9)
    for minute, role in enumerate(["user", "assistant"] * 2)
]
QUESTIONS = [
    {"User": "ANN", "Question": "What was the first message?", "Answer": "Message 1.0"},
    {"User": "ann", "Question": "What is Ann's cat called?", "Answer": "Not mentioned"},
]


@pytest.fixture
def import_(cli):
    def call(*flags, output="ours", exit_code=0):
        logs = save("logs.csv", as_table(ROWS))
        return cli("data", "import", logs, "--output", output, *flags, exit_code=exit_code)

    return call


def test_each_user_gets_a_task_with_their_own_turns_and_the_planted_ones(cli, import_):
    said = import_("--plant", 5, "--json").json
    assert (said["users"], said["sessions"], said["messages"], set(said["categories"].values())) == (2, 6, 24, {2})
    assert cli("data", "lint", "--dataset", "ours", "--json").json["ok"]
    dataset = open_dataset("ours")
    assert (dataset.ref.sha256, [key.task_id for key in dataset.keys]) == (said["sha256"], ["ours/ann", "ours/user-1"])
    assert json.loads(Path("ours/users.json").read_text()) == {"user-1": "bo@example.com"}
    assert "example.com" not in Path("ours/conversations.json").read_text()
    for key in dataset.keys:
        texts = {turn.id: turn.text for turn in key.conversation.turns}
        assert {row["text"] for row in ROWS} <= set(texts.values())
        assert all(gold.answer in texts[gold.evidence[-1]] for gold in key.golds if gold.category == "literal")


def test_the_seed_fixes_the_bytes_and_is_new_unless_it_is_given(import_):
    first, other = (import_("--plant", 2, "--json", output=name).json for name in ("a", "b"))
    again = import_("--plant", 2, "--seed", first["seed"], "--json", output="deep/c").json
    assert first["sha256"] == again["sha256"] != other["sha256"]


def test_a_user_who_speaks_of_every_thing_that_could_be_planted_is_left_out(cli):
    everything = ", ".join(f"my {thing}" for kind in bundled_wording().kinds for thing in kind.things)
    talker = ROWS[0] | {"user": "cy", "text": everything}
    said = cli("data", "import", save("logs.json", [*ROWS, talker]), "--output", "ours", "--plant", 1, "--json").json
    assert (said["users"], said["left_out"]) == (2, {"unasked": 1})
    alone = cli("data", "import", save("alone.json", [talker]), "--output", "none", "--plant", 1, exit_code=2)
    assert "No user's history" in alone.stderr


def test_a_datasets_conversations_serve_as_logs(cli, sample):
    cli("data", "import", "sample", "--output", "sample", "--plant", 5)
    dataset = open_dataset("./sample")
    assert [key.task_id for key in dataset.keys] == ["sample-logs/conv-1", "sample-logs/conv-2"]
    planted = {(turn.speaker, turn.text, turn.caption) for turn in dataset.keys[0].conversation.turns}
    assert {(turn.speaker, turn.text, turn.caption) for turn in sample.keys[0].conversation.turns} < planted


@pytest.mark.parametrize("content", ["Our questions\n" + as_table(QUESTIONS, ";"), QUESTIONS])
def test_the_users_own_questions_are_marked_by_locomos_rules(cli, import_, content):
    said = " ".join(import_("--questions", save("asked", content)).stdout.split())
    assert "users with no question 1" in said
    assert cli("data", "lint", "--dataset", "ours", "--json").json["ok"]
    path = save("ann.json", {"0": "message 1.0", "1": "It is not mentioned."})
    report = cli("verify", path, "--dataset", "ours", "--presentation", "open", "--json").json
    assert (report["question_micro_mean"], report["answerable"]["questions"], report["questions"]) == (1, 1, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"User": "anne"}, "line 4: the logs have no user 'anne'. Did you mean 'ann'?"),
        ({"User": ""}, "line 4: the question names no user"),
        ({"Answer": " "}, "line 4: the answer is empty"),
    ],
)
def test_a_bad_question_is_named_and_nothing_is_left_behind(import_, change, message):
    path = save("asked.csv", as_table([*QUESTIONS, QUESTIONS[0] | change]))
    assert message in " ".join(import_("--questions", path, output="new/ours", exit_code=2).stderr.split())
    assert sorted(path.name for path in Path().iterdir()) == ["asked.csv", "logs.csv"]


def test_nothing_is_overwritten_and_flags_that_would_do_nothing_are_refused(import_):
    kept = save("ours/notes.txt", "Keep this.")
    assert "already exists" in import_(exit_code=2).stderr
    assert kept.read_text() == "Keep this."
    assert "--questions" in import_("--questions", kept, "--plant", 3, output="other", exit_code=2).stderr


def test_ids_that_differ_only_in_letter_case_stay_apart_and_are_named(cli):
    rows = [row | {"user": user} for user in ("Zoë", "zoë", "zoe\u0308") for row in ROWS[:4]]
    said = cli("data", "import", save("logs.json", rows), "--output", "ours", "--plant", 1).stdout
    assert "2 users" in said and "'Zoë' and 'zoë' count as different users" in said

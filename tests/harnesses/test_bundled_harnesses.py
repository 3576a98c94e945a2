import re
from statistics import fmean

import pytest
from kit_rig import Rig, calls, says

from benchseal.base import locations
from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from benchseal.scoring.retrieval import measure_retrieval
from kit.task import DECLINE

QUESTION = "What did Ines call her dinghy?"


def scores(key, answers):
    return [LOCOMO.mark(key, gold, answers[str(gold.index)], "open").score for gold in key.golds]


def tool_results(rig):
    return [message["content"] for message in rig.requests[-1]["messages"] if message["role"] == "tool"]


def tool_names(request):
    return {tool["function"]["name"] for tool in request["tools"]}


def bundled_text():
    files = (path for path in locations.HARNESSES.rglob("*") if path.suffix in (".py", ".txt", ".toml"))
    return "\n".join(path.read_text(encoding="utf-8") for path in files)


def test_no_harness_imports_the_package_or_names_the_benchmark():
    assert not re.findall(r"(?:import|from) benchseal|(?i:locomo)|conv-\d", bundled_text())


def test_no_harness_holds_a_speaker_a_question_or_an_answer(locomo):
    text, golds = bundled_text(), [gold for key in locomo.keys for gold in key.golds]
    speakers = {name for key in locomo.keys for name in key.conversation.speakers}
    assert not speakers & set(re.findall(r"\w+", text))
    assert not [said for gold in golds for said in (gold.question, gold.answer) if said.count(" ") > 1 and said in text]


@pytest.mark.parametrize("name", ["loop", "starter"])
def test_with_no_model_the_presentation_and_other_questions_change_no_answer(rig, name):
    answers = rig.run(name)
    assert fmean(scores(rig.key, answers)) > 0.5
    assert len(rig.output("retrieved")["0"]) == 10
    assert rig.run(name, presentation="harbor") == answers
    assert rig.run(name, [rig.key.golds[11].question]) == {"0": answers["11"]}


@pytest.mark.heavy
def test_loop_with_no_model_on_locomo(locomo, tmp_path_factory, monkeypatch):
    marks, retrieved = [], []
    for key in locomo.keys:
        rig = Rig(tmp_path_factory.mktemp("loop"), monkeypatch, key)
        marks += scores(key, rig.run("loop"))
        retrieved.append((key, {int(index): ids for index, ids in rig.output("retrieved").items()}))
    assert fmean(marks) > 0.38
    assert measure_retrieval(LOCOMO, retrieved, [10]).turn_recall[10] > 0.8


def test_starter_asks_the_model_with_what_it_found(rig):
    with rig.script(says("Marguerite")):
        assert rig.run("starter", [QUESTION]) == {"0": "Marguerite"}
    assert "I named the dinghy Marguerite" in rig.requests[0]["messages"][0]["content"]


def test_fullcontext_sends_everything_first_and_the_question_last(rig):
    with rig.script(says("x"), says("y")):
        assert rig.run("fullcontext", ["First?", "Second?"]) == {"0": "x", "1": "y"}
    first, second = (request["messages"][0]["content"] for request in rig.requests)
    shared, _, rest = first.partition("First?")
    assert second.startswith(shared) and len(rest) < 20
    for session in rig.key.conversation.sessions:
        assert session.date in shared
        assert all(turn.text in shared and (turn.caption or "") in shared for turn in session.turns)


def test_fullcontext_says_what_it_lacks(rig):
    with rig.script(), pytest.raises(SystemExit, match=r"lacks \{conversation\}"):
        rig.run("fullcontext", prompt="Guess: {question}")


def test_loop_says_what_its_prompt_lacks(rig):
    with pytest.raises(SystemExit, match=r"lacks \{question\}"):
        rig.run("loop", prompt="Just\nguess")


def test_loop_searches_reads_and_answers(rig):
    steps = calls("search", {"query": "cork"}), calls("read_session", {"session": 2}), calls("answer", {"text": "M"})
    with rig.script(*steps):
        assert rig.run("loop", [QUESTION], top_k=1) == {"0": "M"}
    found, session = tool_results(rig)
    assert found.startswith("D5:8 [7:20 pm on 3 November, 2024] Tobias: I wrapped")
    assert session.startswith("Session D2, 9:15 am on 27 April, 2024")
    assert rig.output("retrieved")["0"][1:3] == ["D5:8", "D2:1"]


@pytest.mark.parametrize(
    ("last", "answer"),
    [(calls("decline", ""), DECLINE), (says("plain"), "plain"), (calls("answer", {"wrong": ["a", 2]}), "a, 2")],
)
def test_loop_bears_with_a_clumsy_model(rig, last, answer):
    slips = calls("serch", {}), calls("search", "{broken"), says(None), calls("read_session", {"session": "D99"})
    with rig.script(*slips, last):
        assert rig.run("loop", [QUESTION]) == {"0": answer}
    assert [result.split()[:4] for result in tool_results(rig)] == [
        ["There", "is", "no", "tool"],
        ["Call", "search", "with", "arguments"],
        ["There", "is", "no", "session"],
    ]


def test_loop_stops_at_the_step_cap(rig):
    searching = rig.model(lambda _: calls("search", {"query": "more"}))
    with searching, pytest.raises(SystemExit, match="no answer within max_steps = 3"):
        rig.run("loop", [QUESTION], max_steps=3)
    assert (rig.output("answers"), list(rig.output("retrieved"))) == ({}, ["0"])
    assert [len(tool_names(request)) for request in rig.requests] == [4, 4, 2]


@pytest.mark.parametrize(
    ("sandbox", "setting", "offered"),
    [("bwrap", "sandboxed", True), ("none", "sandboxed", False), ("none", "always", True), ("docker", "never", False)],
)
def test_a_model_gets_a_shell_only_in_a_sandbox_or_on_request(rig, monkeypatch, sandbox, setting, offered):
    monkeypatch.setenv("BENCHSEAL_SANDBOX", sandbox)
    with rig.script(calls("shell", {"command": "echo ran"}), says("done")):
        rig.run("loop", [QUESTION], shell=setting)
    assert ("shell" in tool_names(rig.requests[0])) == (tool_results(rig) == ["ran"]) == offered


def test_requests_are_the_same_in_every_run_even_with_the_shell(rig, monkeypatch):
    monkeypatch.setattr("os.getgid", lambda: 51036)
    command = "grep -c Biscuit conversation.txt; pwd; echo 51036; env; ls -la; touch left-behind; exit 3"
    for _ in range(2):
        with rig.script(calls("shell", {"command": command}), says("done")):
            rig.run("loop", [QUESTION], shell="always")
    assert rig.requests[:2] == rig.requests[2:]
    (result,) = tool_results(rig)
    assert result.startswith("2\n/scratch\nharness\n") and result.endswith("[Exit status 3.]") and "dummy" not in result


@pytest.mark.parametrize(
    ("command", "ending"), [("sleep 60", "was stopped.]"), ("seq 5000", "was cut.]"), ("echo \0", "be started.")]
)
def test_a_command_that_hangs_floods_or_is_no_text_costs_one_step(rig, monkeypatch, command, ending):
    rig.run("loop", [])  # puts its modules on the path
    monkeypatch.setattr("loop_shell.SECONDS", 0.05 if "sleep" in command else 30)
    with rig.script(calls("shell", {"command": command}), says("done")):
        assert rig.run("loop", [QUESTION], shell="always") == {"0": "done"}
    assert tool_results(rig)[0].endswith(ending)

import dataclasses
import pickle
import socket
import subprocess
import sys
import threading
import time

import pytest
from kit_rig import says

from benchseal.base import locations
from kit import answers, llm
from kit.answers import Answer, answer_all
from kit.errors import CallError
from kit.task import Turn, fill


def test_fill_replaces_once_and_leaves_other_braces():
    prompt = '{"answer": "{question}"} {context} {unknown} {prompt}'
    filled = fill(prompt, question="{context}", context=r"\1", prompt="p")
    assert filled == r'{"answer": "{context}"} \1 {unknown} p'


def test_ids_and_traces_are_written_only_for_answers_that_have_them(rig):
    rig.give(["a", "b", "c"])
    results = ["plain \ud83d", Answer("none found", []), Answer("found", ("D1:1",), {"context_tokens": 3})]
    answer_all(lambda question: results[question.index])
    assert rig.output("answers") == {"0": "plain \ud83d", "1": "none found", "2": "found"}
    assert rig.output("retrieved") == {"1": [], "2": ["D1:1"]}
    assert rig.output("trace") == {"2": {"context_tokens": 3}}


def test_a_call_in_a_run_with_no_model_names_the_flag(rig):
    rig.give(["a"])
    with pytest.raises(SystemExit, match="Give --model"):
        answer_all(lambda question: llm.ask("anything"))


def test_no_questions_give_an_empty_file(rig):
    rig.give([])
    answer_all(str)
    assert (rig.output("answers"), rig.output("retrieved")) == ({}, None)


def test_an_answer_is_on_disk_while_the_next_question_is_open(rig, monkeypatch):
    monkeypatch.setattr(answers, "SAVE_EVERY_SECONDS", 0.001)
    rig.give(["first", "second"])

    def answer(question):
        for _ in range(5000):
            if question.index == 0 or rig.output("answers"):
                return f"saw {rig.output('answers') or 'nothing'}"
            time.sleep(0.002)
        return "gave up"

    answer_all(answer)
    assert rig.output("answers")["1"] == "saw {'0': 'saw nothing'}"


def test_with_a_model_questions_run_together(rig, monkeypatch):
    monkeypatch.setenv("BENCHSEAL_MODEL", "any")
    monkeypatch.setenv("BENCHSEAL_CONCURRENCY", "500")
    rig.give(["?"] * 128)
    together = threading.Barrier(64, timeout=30)
    answer_all(lambda _: together.wait() is None or str(threading.get_ident()))
    assert len(set(rig.output("answers").values())) == 64


def test_a_refused_call_costs_one_answer_and_the_exit_says_why(rig, capsys):
    def reply(request):
        too_long = request["messages"][0]["content"] == "long"
        return (400, {"error": {"message": "The prompt\nis too long."}}) if too_long else says(" fine\n")

    rig.give(["short", "long", "short"])
    with rig.model(reply), pytest.raises(SystemExit, match=r"^1 of 3 questions failed: .*400: The prompt is too long"):
        answer_all(lambda question: llm.ask(question.question))
    assert rig.output("answers") == {"0": "fine", "2": "fine"}
    assert (len(rig.requests), len(rig.connections)) == (3, 1)
    assert "Question 1: " in capsys.readouterr().err


def test_a_bug_shows_one_traceback(rig, capsys):
    rig.give(["a", "b", "c"])
    with pytest.raises(SystemExit, match="2 of 3 questions failed: KeyError"):
        answer_all(lambda question: {2: "last"}[question.index])
    assert rig.output("answers") == {"2": "last"}
    assert capsys.readouterr().err.count("Traceback") == 1


def test_a_connection_that_was_closed_while_idle_is_opened_again(rig):
    with rig.script(says("one"), says([{"type": "text", "text": "two"}])):
        assert llm.ask("?") == "one"
        next(iter(rig.connections)).shutdown(socket.SHUT_RDWR)
        assert llm.ask("?") == "two"


def test_a_long_reply_is_read_whole_and_the_connection_is_kept(rig):
    with rig.script(says("é" * 200_000), says("next")):
        assert (llm.ask("?"), llm.ask("?")) == ("é" * 200_000, "next")
    assert len(rig.connections) == 1


def test_a_connection_that_breaks_before_the_reply_is_a_call_error(rig):
    def hang_up(request):
        next(iter(rig.connections)).shutdown(socket.SHUT_RDWR)
        return says("too late")

    with rig.model(hang_up), pytest.raises(CallError, match="did not answer"):
        llm.ask("?")


def test_a_reply_that_is_no_completion_is_a_call_error(rig):
    with rig.script((200, {"choices": []})), pytest.raises(CallError, match="not a chat completion"):
        llm.ask("?")


def test_a_long_trace_is_cut_to_its_share_and_keeps_its_numbers(rig, monkeypatch):
    monkeypatch.setattr(answers, "TRACE_CHARACTERS", 20_000)
    rig.give(["?"] * 20)
    answer_all(lambda _: Answer("kept", None, {"context_tokens": 9, "recalled": ["first", *["😀" * 9000] * 50]}))
    assert list(rig.output("answers").values()) == ["kept"] * 20
    assert (rig.folder / "out" / "trace.json").stat().st_size < 23_000
    trace = rig.output("trace")["19"]
    assert (trace["context_tokens"], trace["recalled"][0]) == (9, "first")
    assert trace["recalled"][1].endswith("is not stored.]")


def test_a_trace_that_cannot_be_encoded_or_written_costs_nothing_else(rig):
    rig.give(["a", "b"])
    (rig.folder / "out" / "trace.draft").symlink_to(rig.folder / "no" / "such")
    answer_all(lambda asked: Answer("kept", ["D1"], {"context_tokens": [object(), 1][asked.index]}))
    assert (rig.output("answers"), rig.output("retrieved")) == ({"0": "kept", "1": "kept"}, {"0": ["D1"], "1": ["D1"]})


def test_half_an_emoji_is_not_sent_to_the_model(rig):
    with rig.script(says("a"), says("b")):
        llm.ask("é \ud83d")
        llm.asker("é ")("\ud83d")
    assert [request["messages"][0]["content"] for request in rig.requests] == ["é ?", "é ?"]


def test_the_kit_s_values_pass_for_frozen_dataclasses():
    @dataclasses.dataclass(frozen=True)
    class Weighed(Turn):
        weight: int = 1

    turn = Turn("D1:1", "Ines", text="Hello.")
    assert dataclasses.asdict(turn) == {"id": "D1:1", "speaker": "Ines", "text": "Hello.", "caption": None}
    assert {dataclasses.replace(turn, text="Bye."), pickle.loads(pickle.dumps(turn))} == {
        turn,
        Turn("D1:1", "Ines", "Bye."),
    }
    assert dataclasses.astuple(Weighed("D1:1", "Ines", "Hello.", weight=2)) == ("D1:1", "Ines", "Hello.", None, 2)
    with pytest.raises(AttributeError):
        turn.text = "Bye."


def test_a_harness_that_only_asks_a_model_loads_no_slow_module():
    code = "import sys, kit.answers, kit.llm, kit.prompts; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=locations.HARNESSES, text=True).split()
    assert not {"dataclasses", "typing", "pathlib", "socket", "threading"} & set(loaded)

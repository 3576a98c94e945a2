import os
import pty
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from benchseal.execution import choice
from support.harnesses import stored_answers, write_harness

RUN = ("run", "--dataset", "sample", "--questions", "conv-1/0", "--debug", "--run-id", "d")
MEMORY = """\
class Mine:
    def retain(self, session):
        print("retaining", session.id, "\\x1b]0;a title\\x07")

    def recall(self, question, k):
        if k == 7:
            breakpoint()
            raise KeyError("no index")
        return []
"""


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        seen += os.read(terminal, 1000)
    return seen


def test_a_prompt_outlasts_the_time_limit_on_a_terminal_that_is_not_ours(tmp_path, bwrap):
    write_harness(tmp_path / "mine", "word = 'old'\nbreakpoint()\nsave({0: f'{word} {os.fstat(0).st_rdev}'})")
    keyboard, terminal = pty.openpty()
    modes = termios.tcgetattr(terminal)
    command = [sys.executable, "-m", "benchseal", *RUN, "--harness", "mine", "--timeout", "0.01"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=terminal, stderr=terminal, stdout=subprocess.DEVNULL) as run:
        try:
            assert b"> mine/answer.py(" in read_until(keyboard, b"(Pdb)")
            time.sleep(0.2)
            os.write(keyboard, b"word = 'new'\ncontinue\n")
            assert run.wait(60) == 0
        finally:
            run.kill()
    word, device = stored_answers(tmp_path / "runs/d")["0"].split()
    assert word == "new"
    assert int(device) != os.fstat(terminal).st_rdev
    assert termios.tcgetattr(terminal) == modes
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize(("keys", "ending"), [("c\n", 'File "mine.py", line 8, in recall'), ("", "debugger was quit")])
def test_a_memory_prints_and_fails_under_its_own_name(tmp_path, keys, ending):
    (tmp_path / "mine.py").write_text(MEMORY)
    command = [sys.executable, "-m", "benchseal", *RUN, "--memory", "mine.py", "--set", "top_k=7", "--sandbox", "none"]
    shown = subprocess.run(command, cwd=tmp_path, input=keys, capture_output=True, text=True).stderr
    assert "retaining D1 \\x1b]0;a title" in shown
    assert ending in shown
    assert "chosen_memory" not in shown


def test_a_debug_run_says_so_and_counts_for_nothing(cli):
    report = cli(*RUN, "--memory", "none", "--json").json
    assert report["debug"]
    assert "debug run" in report["notes"][0]
    again = (*RUN[:5], "--memory", "none")
    for command in [
        ("pack", "runs/d"),
        ("compare", "runs/d", "runs/d"),
        (*again, "--resume", "--run-id", "d"),
        (*again, "--reuse-state", "runs/d"),
        (*again, "--reuse-calls", "runs/d"),
        (*RUN[:5], "--from-run", "runs/d"),
    ]:
        assert "is a debug run" in cli(*command, exit_code=2).output, command
    board = cli("board", "runs", "--json", exit_code=None).json
    assert not board["rankings"]
    assert "is a debug run" in board["unranked"][0]["reason"]


@pytest.mark.parametrize(
    ("flags", "reason"),
    [(("--sandbox", "docker"), "Docker"), (("--cluster", "local"), "cluster"), (("--side", "eval"), "held-out")],
)
def test_what_cannot_be_debugged_is_refused(cli, monkeypatch, flags, reason):
    monkeypatch.setattr(choice, "obstacle", lambda name: None)
    assert reason in cli(*RUN, *flags, exit_code=2).output
    assert not Path("runs").exists()

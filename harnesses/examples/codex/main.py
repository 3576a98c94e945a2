"""Codex CLI as a harness: one `codex exec` for each question, which reads the conversation with its own shell."""

import os
import subprocess
import tempfile
from pathlib import Path

from kit.answers import answer_all
from kit.llm import as_answer
from kit.prompts import how_to_answer, render_question
from kit.task import Question, fill

CODEX = ("codex", "exec", "--strict-config", "--ephemeral", "--skip-git-repo-check")
CONFIG = fill(Path("config.toml").read_text(), base_url=os.environ["OPENAI_BASE_URL"])


def answer(question: Question) -> str:
    prompt = f"The conversation is in conversation.md.\n\n{how_to_answer()}\n\nQuestion: {render_question(question)}"
    with tempfile.TemporaryDirectory() as home:  # so that Codex remembers nothing of another question
        Path(home, "config.toml").write_text(CONFIG)
        ended = subprocess.run(
            [*CODEX, "--model", os.environ["BENCHSEAL_MODEL"], "--cd", os.environ["BENCHSEAL_TASK"], "-"],
            input=prompt,
            env={**os.environ, "CODEX_HOME": home, "QUESTION_INDEX": str(question.index)},
            capture_output=True,
            text=True,
        )
    if ended.returncode:
        raise RuntimeError(f"Codex failed: {ended.stderr[-300:]}")
    return as_answer(ended.stdout)


answer_all(answer, threads=4)  # each Codex has many threads of its own, and the sandbox limits them

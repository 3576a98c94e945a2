"""A memory of several files, with model files of its own."""

import shutil
from textwrap import dedent

import pytest
from memory_rig import PARROT, Attempt, memory_harness

from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.harness.harness import harness_from, load_harness
from benchseal.execution.harness.memories import with_memory
from benchseal.execution.harness.model_files import fetch_models

FILES = {
    "memory.py": """
        import os
        from pathlib import Path

        from main import Base

        settings = {"shortest": 4}
        answer_settings = ["shortest"]
        model_files = {"words": "./weights"}

        class Mine(Base):
            def recall(self, question, k):
                from .search.rank import best

                ignored = Path(os.environ["BENCHSEAL_MODELS"], "words/en/stop.txt").read_text().split()
                ignored += Path(__file__).with_name("prompt.txt").read_text().split()
                return best([word for word in question.split() if word not in ignored], k)
    """,
    "main.py": """
        import shelf

        class Base:
            def retain(self, session):
                print("retaining", session.id)
                shelf.PASSAGES.extend(shelf.Kept(hit) for hit in session.passages)

            def cleanup(self):
                pass
    """,
    "shelf.py": """
        PASSAGES = []

        class Kept:
            def __init__(self, hit):
                self.hit = hit
    """,
    "search/rank.py": """
        from shelf import PASSAGES

        def best(words, k):
            return sorted((kept.hit for kept in PASSAGES), key=lambda hit: -sum(word in hit.text for word in words))[:k]
    """,
    "prompt.txt": "to",
    "weights/en/stop.txt": "Which",
    ".env": "KEY=secret",
}


@pytest.fixture
def mine(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / name).write_text(dedent(text))
    return tmp_path / "mine"


def test_the_neighbours_are_imported_and_their_variables_reach_the_questions(tmp_path, mine):
    outputs = Attempt(tmp_path, str(mine), top_k=20).prepare().answer(PARROT)
    assert (outputs.retrieved["0"][0], len(outputs.retrieved["0"])) == ("D2:2", 9)
    assert "retaining" not in outputs.log


def test_the_harness_holds_the_sources_and_only_the_hashes_of_models(mine):
    harness = with_memory(memory_harness(), f"{mine}/")
    own = {name.partition("/")[2] for name in harness.files if name.startswith("chosen_memory/")}
    assert own == FILES.keys() - {".env", "weights/en/stop.txt"}
    assert not any(str(mine).encode() in file.content for file in harness.files.values())
    again = harness_from(harness.files)
    assert (again.memory.split()[0], again.cleanup[-1], again.answer_settings[-1]) == ("mine", "cleanup", "shortest")
    assert again.model_files["words/en/stop.txt"].size == len("Which")


@pytest.mark.parametrize("name", ["search/rank.py", "weights/en/stop.txt"])
def test_a_change_to_any_file_makes_another_harness(mine, name):
    before = with_memory(memory_harness(), str(mine))
    (mine / name).write_text("# changed")
    assert with_memory(memory_harness(), str(mine)).files["harness.toml"] != before.files["harness.toml"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("memory_state.py", "", "memory_state.py has the name of one of the harness's own modules"),
        ("memory.py", "answer_settings = ['unit']", "cannot name 'unit'"),
        ("memory.py", "settings = {'depth': 1}\nanswer_settings = ['dept']", "Did you mean 'depth'"),
        ("memory.py", "model_files = {'m': './missing'}", "There is no model file at"),
        ("memory.py", "model_files = {'m': '.env'}", "is hidden"),
        ("memory.py", "model_files = {'m': '../elsewhere'}", "lies outside"),
        ("memory.py", "model_files = {'m': './data'}", "belongs to a dataset"),
    ],
)
def test_a_faulty_folder_is_refused_with_the_cause(mine, name, text, message):
    for path in (mine / "data", mine.parent / "elsewhere"):
        path.write_text("answers")
    (mine / name).write_text(f"{text}\nclass Mine(object): pass")
    with pytest.raises(UsageError, match=message):
        with_memory(memory_harness(), str(mine), private=[mine / "data"])


def test_another_machine_is_told_where_to_put_a_local_model_file(tmp_path, own_cache):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/harness.toml").write_text('name = "own"\nanswer = ["true"]\nmodel_files = {"a/m" = "big.bin"}')
    (tmp_path / "own/big.bin").write_text("weights")
    stored = harness_from(load_harness(str(tmp_path / "own")).files)
    path = fetch_models(stored) / "a/m"
    assert (list(stored.files), path.read_text()) == (["harness.toml"], "weights")
    shutil.rmtree(own_cache)
    with pytest.raises(BenchsealError, match=f"Put a copy at {path}"):
        fetch_models(stored)
    path.parent.mkdir(parents=True)
    path.write_text("weights")
    assert fetch_models(stored) / "a/m" == path


def test_an_answer_setting_may_change_when_the_state_is_reused(cli, mine):
    run = ("run", "--memory", mine, "--dataset", "sample", "--tasks", "conv-1", "--limit", "1", "--strict")
    cli(*run, "--run-id", "first")
    assert "shortest=2" in cli(*run, "--reuse-state", "runs/first", "--set", "shortest=2", "--json").json["signature"]
    assert "setting unit" in cli(*run, "--reuse-state", "runs/first", "--set", "unit=session", exit_code=2).output

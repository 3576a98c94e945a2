"""The files of one exported task. Its test is made of the scorer's own source, so the two cannot drift apart."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from string import Template

from pydantic import TypeAdapter

from benchseal.benchmarks.keys import AnswerKey
from benchseal.benchmarks.locomo.presentation import present
from benchseal.execution.task_files import files_without_questions, questions_file
from benchseal.model import Conversation, SourceFile
from benchseal.scoring.controls import oracle
from benchseal.scoring.verdict import Exam, answers_json, scorer_sha256

_HERE = Path(__file__).parent
_PACKAGE = _HERE.parent
_SCORER = (
    *("errors.py", "limits.py", "model.py", "base/textfiles.py"),
    *("benchmarks/keys.py", "benchmarks/locomo/presentation.py", "execution/outputs.py"),
    *("benchmarks/locomo/metric.py", "benchmarks/stemmer.py"),
)


def task_files(exam: Exam, key: AnswerKey) -> dict[str, SourceFile]:
    task = present(key, "harbor")
    public = files_without_questions(task, {}) | questions_file(task.questions)
    instruction = task.instruction.replace("$BENCHSEAL_OUT", "/workspace")
    contents = {
        "instruction.md": f"{instruction}\nThe conversation and the questions are in `/app`.\n".encode(),
        **{f"environment/{name}": public[name] for name in ("conversation.md", "conversation.json", "questions.json")},
        "solution/answers.json": answers_json(oracle(task, key)),
        "tests/key.json": TypeAdapter(AnswerKey).dump_json(replace(key, conversation=Conversation((), ())), indent=1),
        "tests/score.py": (_HERE / "score.py").read_bytes(),
        "tests/benchseal/__init__.py": b"",
        **{f"tests/benchseal/{name}": (_PACKAGE / name).read_bytes() for name in _SCORER},
        **_from_template(exam, key),
    }
    return {name: SourceFile(content, executable=name.endswith(".sh")) for name, content in contents.items()}


def _from_template(exam: Exam, key: AnswerKey) -> dict[str, bytes]:
    values = {
        "task_id": key.task_id,
        "questions": len(key.golds),
        "metric": exam.metric,
        "data_sha256": exam.dataset.ref.sha256,
        "scorer_sha256": scorer_sha256(),
        **{name: version(name) for name in ("nltk", "pydantic")},
    }
    root = _HERE / "template"
    texts = {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in root.rglob("*") if path.is_file()}
    return {name: Template(text).safe_substitute(values).encode() for name, text in texts.items()}

"""Write conversations as Harbor tasks. Their test is the scorer's own source, so the two cannot drift apart."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from string import Template

from benchseal.base import storage
from benchseal.benchmarks.keys import AnswerKey
from benchseal.benchmarks.registry import benchmark_names
from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import write_folder
from benchseal.execution.task_files import files_without_questions, questions_file
from benchseal.model import SourceFile, Value
from benchseal.scoring.controls import control_answers
from benchseal.scoring.verdict import answers_json

_HERE = Path(__file__).parent
_PACKAGE = _HERE.parent
_SCORER = (
    *("errors.py", "limits.py", "model.py", "execution/outputs.py", "benchmarks/*.py"),
    *(f"base/{name}.py" for name in ("console", "download", "locations", "storage", "textfiles")),
)
_PACKAGES = ("charset_normalizer", "filelock", "nltk", "orjson", "platformdirs", "pydantic", "rapidfuzz")


class Exported(Value):
    folder: str
    metric: str
    tasks: tuple[str, ...]  # the names of their folders


def export_harbor(reference: str, tasks: Sequence[str], output: Path) -> Exported:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UsageError(f"{output} already exists, and is not an empty folder. Choose another --output.")
    dataset = open_dataset(reference)
    if dataset.benchmark.is_judged:
        raise UsageError(
            f"{dataset.ref.title} is scored by a model, which an exported task cannot call. Use `benchseal run`."
        )
    if dataset.benchmark.name not in benchmark_names():
        raise UsageError(
            f"The benchmark {dataset.benchmark.name} comes from another package, whose code an exported task would "
            "lack. Use `benchseal run`."
        )
    selection = Selection(dataset, dataset.select(tasks), dataset.benchmark.harbor_presentation)
    try:
        output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=output) as scratch:
            for key in selection.keys:
                write_folder(task_files(selection, key), Path(scratch, key.sample_id))
            for key in selection.keys:
                Path(scratch, key.sample_id).rename(output / key.sample_id)
    except OSError as error:
        raise storage.cannot_write(output, error) from error
    return Exported(folder=str(output), metric=selection.metric, tasks=tuple(key.sample_id for key in selection.keys))


def task_files(selection: Selection, key: AnswerKey) -> dict[str, SourceFile]:
    task, _ = selection.hand_out(key, seed=0)
    rules = {"benchmark": selection.benchmark.name, "presentation": selection.presentation}
    scorer = [
        *(path for pattern in _SCORER for path in _PACKAGE.glob(pattern)),
        *selection.benchmark.folder.glob("*.py"),
    ]
    public = files_without_questions(task, {}) | questions_file([replace(one, bare=None) for one in task.questions])
    instruction = task.instruction.replace("$BENCHSEAL_OUT", "/workspace")
    contents = {
        "instruction.md": f"{instruction}\nThe conversation and the questions are in `/app`.\n".encode(),
        **{f"environment/{name}": public[name] for name in ("conversation.md", "conversation.json", "questions.json")},
        "solution/answers.json": answers_json(control_answers(selection, key, "oracle")),
        "tests/key.json": storage.to_json({**rules, "task_id": key.task_id, "golds": list(map(vars, key.golds))}),
        "tests/score.py": (_HERE / "score.py").read_bytes(),
        "tests/benchseal/__init__.py": b"",
        **{f"tests/benchseal/{path.relative_to(_PACKAGE).as_posix()}": path.read_bytes() for path in scorer},
        **_from_template(selection, key),
    }
    return {name: SourceFile(content, executable=name.endswith(".sh")) for name, content in contents.items()}


def _from_template(selection: Selection, key: AnswerKey) -> dict[str, bytes]:
    values = {
        "task_id": key.task_id,
        "questions": len(key.golds),
        "metric": selection.metric,
        "data_sha256": selection.dataset.ref.sha256,
        "scorer_sha256": selection.benchmark.scorer_sha256,
        "packages": " ".join(f"{name}=={version(name)}" for name in _PACKAGES),
    }
    root = _HERE / "template"
    texts = {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in root.rglob("*") if path.is_file()}
    return {name: Template(text).safe_substitute(values).encode() for name, text in texts.items()}

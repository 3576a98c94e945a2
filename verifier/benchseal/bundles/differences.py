"""Where an attempt, made again, gives something else than its bundle holds."""

from collections.abc import Iterator, Sequence

from benchseal.benchmarks.keys import AnswerKey
from benchseal.bundles.outcomes import ChangedAnswer
from benchseal.bundles.pack import is_public_id
from benchseal.execution.attempt import AttemptResult
from benchseal.model import Attempt, Outputs
from benchseal.scoring.outline import Outline
from benchseal.scoring.tables import question_id
from benchseal.stored.folder import AttemptFolder


def differences(
    key: AnswerKey, stored: AttemptFolder, before: Attempt, again: AttemptResult
) -> Iterator[ChangedAnswer]:
    """The first part of each question that differs. All of these parts are behind some figure of the report."""
    recall, outline = stored.recall(), Outline(key)
    packed = Outputs(stored.answers(), recall.retrieved, recall.traces)
    hides_failure = again.attempt.reason and not before.reason and again.attempt.failure != "cleanup"
    for gold in key.golds:
        old, new = (_parts(outline, outputs, gold.index) for outputs in (packed, again.outputs))
        new["failure"] = "the harness failed" if hides_failure else new["failure"]
        if part := next((part for part in old if old[part] != new[part]), None):
            place = {"question_id": question_id(key.task_id, gold.index), "trial": stored.trial, "part": part}
            yield ChangedAnswer.model_validate(place | {"stored": old[part], "replayed": new[part]})


def _parts(outline: Outline, outputs: Outputs, index: int) -> dict[str, str]:
    ids, trace = outputs.retrieved.get(index), outputs.traces.get(index)
    return {
        "answer": outputs.answers.get(index, ""),
        "retrieved": "(not given)" if ids is None else _ranking(outline, ids),
        "foreign": " ".join(map(str, trace.foreign if trace else ())),
        "failure": (trace and trace.problem) or ("" if index in outputs.answers else "no answer"),
    }


def _ranking(outline: Outline, ids: Sequence[str]) -> str:
    """An id that names nothing was packed under another name, so only its place counts."""
    places = {source: place for place, source in enumerate(dict.fromkeys(ids), 1)}
    return " ".join(source if is_public_id(outline, source) else f"?{places[source]}" for source in ids)

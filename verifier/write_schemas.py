"""`make schemas`: a JSON Schema for each file that benchseal stores, from the types that read and write them."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, RootModel

from benchseal.bundles.manifest import BundleManifest, MatrixManifest
from benchseal.commands.judged_folder import JudgedAnswers
from benchseal.datasets.manifest import Manifest
from benchseal.datasets.splits import Split
from benchseal.execution.harness.harness import HarnessManifest
from benchseal.gateway.questions import QuestionCalls
from benchseal.gateway.record import RecordedCall
from benchseal.guarantee.history import Event
from benchseal.guarantee.report import GuaranteeReport
from benchseal.imported.report import ImportedReport
from benchseal.judging.judge import Judge
from benchseal.matrix.config import Matrix
from benchseal.matrix.folder import Members
from benchseal.matrix.results import QuestionResult
from benchseal.model import Attempt, Environment
from benchseal.rounds.folder import RoundRecord
from benchseal.running.held_out import Ledger
from benchseal.running.series import SeriesRecord
from benchseal.scoring.report import Report
from benchseal.scoring.rollup import Rollup
from benchseal.scoring.tables import Index
from benchseal.scoring.verdict import Verdict
from benchseal.stored.folder import BundledFiles, OpenScope, Recall, RunRecord, RunStatus
from benchseal.stored.lost_calls import CountedCalls

FOLDER = Path(__file__).resolve().parents[1] / "schemas"


class Answers(RootModel[dict[Index, Any]]):
    """From a question's index to its answer. Null is the empty answer, and any other value is read as text."""


KINDS: dict[str, type[BaseModel]] = {
    "answers": Answers,
    "attempt": Attempt,
    "bundled": BundledFiles,
    "counted": CountedCalls,
    "calls": RecordedCall,
    "dataset": Manifest,
    "environment": Environment,
    "experiment_config": Matrix,
    "guarantees": GuaranteeReport,
    "harness": HarnessManifest,
    "history": Event,
    "imported_report": ImportedReport,
    "judge": Judge,
    "judged_answers": JudgedAnswers,
    "ledger": Ledger,
    "manifest": BundleManifest,
    "matrix_manifest": MatrixManifest,
    "members": Members,
    "question_calls": QuestionCalls,
    "recall": Recall,
    "report": Report,
    "results": QuestionResult,
    "rollup": Rollup,
    "round": RoundRecord,
    "run": RunRecord,
    "scope": OpenScope,
    "series": SeriesRecord,
    "split": Split,
    "status": RunStatus,
    "verdict": Verdict,
}


def schema_of(kind: type[BaseModel]) -> dict[str, Any]:
    schema = kind.model_json_schema(mode="serialization" if issubclass(kind, Report | Rollup) else "validation")
    for part in (schema, *schema.get("$defs", {}).values()):
        if "required" in part:  # a derived key is missing from older files
            part["required"] = [name for name in part["required"] if not part["properties"][name].get("readOnly")]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, kind in KINDS.items():
        (FOLDER / f"{name}.schema.json").write_text(json.dumps(schema_of(kind), indent=1) + "\n", encoding="utf-8")

"""Open a bundle and score it again. Unpacked, it is a run folder with less in it. None of it is run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from benchseal import limits
from benchseal.base import storage
from benchseal.base.textfiles import read_own_json
from benchseal.bundles.levels import Level, stated_in
from benchseal.bundles.manifest import MANIFEST, BundleManifest, BundleReport, changed_files, is_held_out, read_manifest
from benchseal.datasets.selection import Selection
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.harness.harness import harness_sha256
from benchseal.gateway.record import read_calls
from benchseal.scoring.report import EDITION, Report
from benchseal.scoring.verdict import Verdict
from benchseal.stored.check import rescore
from benchseal.stored.figures import changed_figures, check_report
from benchseal.stored.folder import RunFolder
from benchseal.stored.reports import build_report
from benchseal.stored.result import Result


@dataclass(frozen=True, kw_only=True)
class Bundle(Result):
    report: BundleReport = field(kw_only=False)
    path: Path
    folder: RunFolder  # there only while the bundle is open
    corrections: tuple[str, ...]

    def at_level(self, level: Level | None) -> dict[str, Any]:
        """What the outcome of a rerun repeats of the report, once it has reached that level."""
        names = ("subject", "metric", "question_micro_mean", "headline", "failed", "findings", "changes")
        repeated = {name: getattr(self.report, name) for name in names}
        return repeated | {"level": level, "stated": stated_in(self.report, level)}


def bundle_report(
    folder: RunFolder, selection: Selection, verdicts: Sequence[Verdict], edition: int = EDITION
) -> Report:
    """Only the dataset can say that questions were held out."""
    return build_report(folder, selection, verdicts, edition, is_held_out(selection))


def read_bundle(archive: Path, folder: RunFolder) -> Bundle:
    """Check and score the run that was unpacked from the archive into that folder."""
    if missing := [name for name in (MANIFEST, "run.json", "report.json") if not (folder.path / name).is_file()]:
        raise UsageError(
            f"{archive} is not a bundle of one run: it has no {missing[0]} at its top. `benchseal pack RUN` writes "
            "one; unpack any other zip file, and give its folder."
        )
    for pattern in (MANIFEST, "run.json", "attempts/*/*/attempt.json", "judges/*/judge.json"):
        for path in folder.path.glob(pattern):
            _check_values(path)
    if len(list(folder.path.glob("judges/*"))) > limits.BUNDLE_JUDGES:
        raise UsageError(f"{archive} holds more than {limits.BUNDLE_JUDGES} judges. Ask for a bundle with fewer.")
    selection = folder.selection
    manifest = read_manifest(folder.path, selection)
    changes = list(changed_files(manifest, folder.path))
    for _, attempt_dir in folder.attempts(selection):
        if not attempt_dir.attempt():
            raise UsageError(f"{attempt_dir.path / 'attempt.json'} is missing. Pack the run again.")
    try:
        for path in folder.path.glob("[aj]*/**/calls.jsonl"):
            _check_calls(path)
        verdicts = rescore(folder, selection)
        report = bundle_report(folder, selection, verdicts)
        stated = read_own_json(folder.path / "report.json", limits.OUTPUT_BYTES)
        checked = check_report(stated, report, partial(bundle_report, folder, selection, verdicts))
        changes += [*_changed_recipe(folder, manifest), *_changed_claims(manifest, report), *checked.changes]
    except BenchsealError as error:
        raise UsageError(" ".join([str(error), *changes[:5]])) from None
    except (OverflowError, ValidationError):
        raise UsageError("The bundle's timings or token counts are too large to add up. Pack the run again.") from None
    level: Level | None = "rescored" if report.holds and not (changes or report.has("verdicts-unbacked")) else None
    verified = BundleReport(
        **dict(report.with_notes(*checked.corrections)),
        level=level,
        answers_only=manifest.answers_only,
        changes=tuple(changes),
        stated=stated_in(report, level),
    )
    return Bundle(
        archive.name,
        selection,
        verdicts,
        verified,
        folder.path,
        path=archive,
        folder=folder,
        corrections=checked.corrections,
    )


def _check_values(path: Path) -> None:
    """Python reads more than JSON allows, and cannot hash or print all of it."""
    document = read_own_json(path, limits.OUTPUT_BYTES)
    try:
        json.dumps(document, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise UsageError(f"{path} holds NaN, an infinity or half a Unicode character. Pack the run again.") from None


def _check_calls(path: Path) -> None:
    if not path.is_file():
        raise UsageError(f"{path} is not a file. Pack the run again.")
    with path.open("rb") as file:
        while line := file.readline(limits.CALL_BYTES):
            if not line.endswith(b"\n"):
                raise UsageError(f"{path} has a line that is cut off, or over {limits.in_words(limits.CALL_BYTES)}.")
    for call in read_calls(path):
        if call.request:
            raise UsageError(f"{path} holds the bodies of requests, which a bundle may not. Use `benchseal pack`.")
        if not all(0 <= (number or 0) < 1e12 for _, number in call.usage):
            raise UsageError(f"{path} holds a call with impossible usage. Pack the run again.")


def _changed_recipe(folder: RunFolder, manifest: BundleManifest) -> Iterator[str]:
    if manifest.answers_only:
        return
    record = folder.record
    if harness_sha256(folder.harness()) != record.harness.sha256:
        yield "harness/ and kit/ do not have the hash that run.json gives for the code that ran."
    for name, digest in record.prompt_sha256.items():
        if storage.sha256(str(record.harness.settings.get(name))) != digest:
            yield f"In run.json, the text of the setting {name} does not have the hash of the prompt that was used."


def _changed_claims(manifest: BundleManifest, report: Report) -> Iterator[str]:
    if manifest.metric != report.metric:
        yield f"In {MANIFEST}, the metric is not that of these answers, {report.metric}."
    if manifest.judge != (report.lead.judge and report.lead.judge.name):
        yield f"In {MANIFEST}, the judge is not the one whose verdicts give the headline."
    stated = manifest.model_dump(mode="json", exclude={"format"})
    yield from (f"In {MANIFEST}, {change}" for change in changed_figures(stated, report.model_dump(mode="json")))

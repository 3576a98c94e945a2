"""Put two results side by side."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from benchseal.base.textfiles import as_text
from benchseal.benchmarks.benchmark import UNKNOWN
from benchseal.bundles.levels import stated_in_words
from benchseal.bundles.manifest import BundleReport
from benchseal.commands.judged_folder import part_of
from benchseal.commands.opening import Opened, OpenOptions, open_all
from benchseal.commands.places import is_matrix, is_one_result
from benchseal.errors import UsageError
from benchseal.imported.reading.files import open_unpacked
from benchseal.imported.reading.sources import is_bundle
from benchseal.scoring.comparison import Comparison, compare
from benchseal.scoring.gates import Limit
from benchseal.scoring.report import Report, unmeasured
from benchseal.scoring.tables import question_id
from benchseal.stored.reports import read_report, with_stored_judges
from benchseal.stored.result import Result, locate


class Side(NamedTuple):
    name: str
    report: Report
    result: Result | None = None  # a report alone has no answers


class Compared(NamedTuple):
    """A comparison, and its two sides as they were compared."""

    comparison: Comparison
    a: Side
    b: Side


@dataclass(frozen=True)
class Criteria:
    """What is compared, and the gates on it."""

    on: str | None = None
    max_drop: float | None = None
    limits: Sequence[Limit] = ()

    def __post_init__(self) -> None:
        if (drop := self.max_drop) is not None and not 0 <= drop < 1:
            raise UsageError(f"The allowed drop is {drop:g}. Scores run from 0 to 1, so write two points as 0.02.")

    @property
    def has_gates(self) -> bool:
        return self.max_drop is not None or bool(self.limits)


@contextmanager
def open_side(path: Path, options: OpenOptions) -> Iterator[Side | Opened]:
    """Any result, or a report.json, which needs no dataset. A matrix, or a folder of several runs, comes whole."""
    path = locate(path, options.runs_root)
    path = path.parent if path.name == "report.json" and is_matrix(path.parent) else path
    file = path / "report.json" if path.is_dir() else path
    if _is_report(file) and not (path.is_dir() and (is_one_result(path) or is_matrix(path))):
        whole = path.absolute()
        name = f"{whole.parent.name}/{whole.name}" if whole.name == "report.json" else whole.name
        yield Side(as_text(name), read_report(file))
        return
    with open_all([path], options) as opened:
        if opened.has_matrix or (len(opened.results) > 1 and all(result.report.run for result in opened.results)):
            yield opened
        else:
            result = opened.only_result()
            yield Side(result.name, result.report, result)


def _is_report(file: Path) -> bool:
    text = open_unpacked(file).read() if file.is_file() and not is_bundle(file) else ""
    return all(f'"{key}"' in text for key in ("metric", "signature", "tasks"))


def compare_sides(a: Side, b: Side, criteria: Criteria) -> Compared:
    for file, other in ((a, b), (b, a)) if a.report.dataset == b.report.dataset else ():
        if file.report.presentation == UNKNOWN != other.report.presentation:
            raise UsageError(
                f"{file.name} does not say how its questions were put. If it was as for {other.name}, "
                f"read it with --presentation {other.report.presentation}."
            )
    stated = tuple(
        f"{name} is a bundle. {stated_in_words(report.stated)}"
        for name, report, _ in (a, b)
        if isinstance(report, BundleReport)
    )
    # A gate must not pass because B left out the questions that it would have failed.
    a, b, notes = (a, b, ()) if criteria.has_gates else _on_shared_questions(a, b)
    comparison = compare(a.report, b.report, (a.name, b.name), criteria.on, criteria.max_drop, criteria.limits)
    by_rule = a.report.by_rule
    if comparison.on == by_rule.id and (notes or by_rule.missing == "questions left out"):
        comparison = comparison.model_copy(update={"measure": f"{by_rule.unit} over {a.report.questions:,} questions"})
    if comparison.on == "f1" and a.report.own_verdicts and b.report.own_verdicts:
        notes += ("F1 favours short answers. --on verdicts compares the verdicts that came with the files.",)
    return Compared(comparison.model_copy(update={"notes": notes + stated + comparison.notes}), a, b)


def _on_shared_questions(a: Side, b: Side) -> tuple[Side, Side, tuple[str, ...]]:
    """Other people's files each leave out questions of their own choice."""
    if not (a.result and b.result) or (a.report.run and b.report.run) or a.report.dataset != b.report.dataset:
        return a, b, ()
    first, second = (
        {question_id(key.task_id, gold.index) for key in result.selection.keys for gold in key.golds}
        for result in (a.result, b.result)
    )
    if first == second or not (shared := first & second) or unmeasured(a.report) or unmeasured(b.report):
        return a, b, ()
    keys = a.result.selection.dataset.select(questions=list(shared))

    def narrowed(whole: Result) -> Side:
        part = part_of(whole, keys, whole.report.subject, "part")
        if part.home:
            part = replace(part, report=with_stored_judges(part.report, part.home, part.selection, part.verdicts))
        return Side(part.name, part.report, part)

    note = f"Only the {len(shared):,} questions that both have are compared, of {len(first):,} and {len(second):,}."
    return narrowed(a.result), narrowed(b.result), (note,)

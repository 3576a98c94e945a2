"""Put two matrices side by side: each run against its counterpart, under the same gates."""

from collections.abc import Iterator
from typing import Literal, get_args

from benchseal.base.words import score
from benchseal.commands.compare import Compared, Criteria, Side, compare_sides
from benchseal.commands.opening import Opened
from benchseal.errors import UsageError
from benchseal.guarantee.report import GuaranteeReport
from benchseal.model import Stored
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.comparison import comparison_blocks
from benchseal.reporting.figures import signed, signed_span
from benchseal.reporting.findings import findings_by_result, findings_cell
from benchseal.scoring.comparison import Comparison
from benchseal.scoring.findings import Code, Finding
from benchseal.stored.result import Result

Outcome = Literal["regression", "outage", "unknown", "pass", "compared"]  # the worst first


class MatrixComparison(Stored):
    """B minus A for each run. There is no mean across them, and `outcome` is the worst of theirs."""

    a: str
    b: str
    outcome: Outcome
    comparisons: dict[str, Comparison]  # by the run's name in B
    guarantees_lost: dict[str, tuple[str, ...]]  # by experiment: kept in A, and not in B. Any fails a gate
    guarantee_findings: dict[str, tuple[Finding, ...]]  # by side and experiment
    notes: tuple[str, ...]

    @property
    def holds(self) -> bool:
        return self.outcome in ("compared", "pass")

    def __repr__(self) -> str:
        return f"<Comparison of {self.b} against {self.a}: {self.outcome}, over {', '.join(self.comparisons)}>"


def compare_any(a: Side | Opened, b: Side | Opened, criteria: Criteria) -> Compared | MatrixComparison:
    if isinstance(a, Opened) and isinstance(b, Opened):
        return _compare_matrices(a, b, criteria)
    first, second = (side if isinstance(side, Side) else _side_in(side, side.only_result()) for side in (a, b))
    return compare_sides(first, second, criteria)


def _side_in(matrix: Opened, run: Result) -> Side:
    return Side(f"{matrix.title}/{run.name}", run.report, run)


def _compare_matrices(a: Opened, b: Opened, criteria: Criteria) -> MatrixComparison:
    """Runs are paired by experiment and dataset. Two single experiments may have different names."""
    by_name = any(len({result.experiment for result in side.results}) > 1 for side in (a, b))
    first, second = _runs_of(a, by_name), _runs_of(b, by_name)
    lacking = ", ".join(first[key].name for key in first if key not in second)
    if not first.keys() & second.keys() or (lacking and criteria.has_gates):  # a gate must not pass on what is left out
        raise UsageError(f"{b.title} has no counterpart of {lacking} in {a.title}. Run both from the same file.")
    comparisons = {}
    for key in (key for key in first if key in second):
        compared = compare_sides(_side_in(a, first[key]), _side_in(b, second[key]), criteria)
        comparisons[second[key].name] = compared.comparison
    lost = dict(_guarantees_lost(a, b, by_name))
    outcomes: list[Outcome] = [comparison.outcome for comparison in comparisons.values()]
    alone = {a.title: lacking, b.title: ", ".join(second[key].name for key in second if key not in first)}
    return MatrixComparison(
        a=a.title,
        b=b.title,
        outcome="regression" if lost and criteria.has_gates else min(outcomes, key=get_args(Outcome).index),
        comparisons=comparisons,
        guarantees_lost=lost,
        guarantee_findings={
            f"{letter}: {name}/guarantees": test.findings
            for letter, side in (("A", a), ("B", b))
            for name, test in side.guarantees.items()
        },
        notes=tuple(f"Only in {title}, and so not compared: {names}." for title, names in alone.items() if names),
    )


def _runs_of(side: Opened, by_name: bool) -> dict[tuple[str | None, str], Result]:
    """Runs that are in no matrix go by their dataset or, if two share that, by their names."""
    runs = {(run.experiment if by_name else None, run.report.dataset.name): run for run in side.results}
    return (
        runs if len(runs) == len(side.results) else {(run.name, run.report.dataset.name): run for run in side.results}
    )


def _guarantees_lost(a: Opened, b: Opened, by_name: bool) -> Iterator[tuple[str, tuple[str, ...]]]:
    for name, before in a.guarantees.items():
        after = b.guarantees.get(name) if by_name else next(iter(b.guarantees.values()), None)
        kept = after.named("kept") if after and _faults(after) <= _faults(before) else ()
        if lost := tuple(one for one in before.named("kept") if one not in kept):
            yield name, lost


def _faults(test: GuaranteeReport) -> set[Code]:
    """A guarantee that B keeps only under the mock, say, does not stand for one that A kept without it."""
    return {finding.code for finding in test.findings if finding.unranks}


def matrix_comparison_blocks(found: MatrixComparison) -> Iterator[Block]:
    yield Heading(f"{found.b} against {found.a}: {found.outcome}")
    rows = [
        (
            name,
            one.outcome,
            score(one.a.mean),
            score(one.b.mean),
            "-" if one.difference is None else signed(one.difference),
            signed_span(one.interval),
            findings_cell([*one.a.findings, *one.b.findings]),
        )
        for name, one in found.comparisons.items()
    ]
    yield Table(("run", "outcome", "A", "B", "B minus A", "95% interval", "findings"), rows)
    yield from findings_by_result(found.guarantee_findings)
    for name, lost in found.guarantees_lost.items():
        yield Paragraph(
            f"{name} kept these guarantees in A, and B does not show them kept: {', '.join(lost)}.", "warning"
        )
    yield from (Paragraph(note, "warning") for note in found.notes)
    for comparison in found.comparisons.values():
        yield from comparison_blocks(comparison)

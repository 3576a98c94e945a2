"""A matrix's own report: a row for each experiment, with its runs and what it guarantees."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchseal.base import storage
from benchseal.guarantee.report import GuaranteeReport
from benchseal.guarantee.text import conclusion
from benchseal.matrix.folder import GUARANTEES
from benchseal.reporting.blocks import Block, Paragraph
from benchseal.reporting.markdown import to_markdown
from benchseal.reporting.rollup import rollup_blocks
from benchseal.reporting.systems import Experiment
from benchseal.scoring.report import Report
from benchseal.scoring.rollup import Rollup, roll_up
from benchseal.stored.result import Result

GuaranteesByExperiment = Mapping[str, GuaranteeReport | None]  # None where they could not be tested


@dataclass(frozen=True)
class FinishedMatrix:
    path: Path
    rollup: Rollup
    experiments: Sequence[Experiment]
    guarantees: GuaranteesByExperiment

    @property
    def reports(self) -> list[Report]:
        return [entry.report for ranking in self.rollup.rankings for entry in ranking.entries]

    @property
    def is_complete(self) -> bool:
        return self.rollup.complete and all(report and report.complete for report in self.guarantees.values())

    @property
    def succeeded(self) -> bool:
        keeps_guarantees = all(report and report.holds for report in self.guarantees.values())
        return keeps_guarantees and all(report.succeeded for report in self.reports)

    def blocks(self) -> Iterator[Block]:
        yield from rollup_blocks(self.rollup, self.experiments)
        for name, report in self.guarantees.items():
            if not (report and report.holds):
                outcome = conclusion(report) if report else "They were not tested."
                yield Paragraph(f"Guarantees of {name}, in {name}/{GUARANTEES}: {outcome}", "warning")


def experiments_of(results: Sequence[Result], guarantees: GuaranteesByExperiment) -> list[Experiment]:
    experiments = []
    for name in dict.fromkeys(result.experiment for result in results if result.experiment):
        outcomes = report.guarantees if (report := guarantees.get(name)) else {}
        findings = report.findings if report else ()
        runs = [result.name for result in results if result.experiment == name]
        experiments.append(
            Experiment(name, runs, {title: outcome.status for title, outcome in outcomes.items()}, findings)
        )
    return experiments


def write_matrix_reports(path: Path, results: Sequence[Result], guarantees: GuaranteesByExperiment) -> FinishedMatrix:
    """Roll the runs up, and write report.json, report.md and report.html in the matrix's folder."""
    from benchseal.stored.pages import write_rollup_page

    rollup = roll_up({result.name: result.report for result in results})
    matrix = FinishedMatrix(path, rollup, experiments_of(results, guarantees), guarantees)
    storage.save(path / "report.json", rollup)
    storage.write(path / "report.md", to_markdown(matrix.blocks()))
    write_rollup_page(path / "report.html", rollup, results, matrix.experiments)
    return matrix

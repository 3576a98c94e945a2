"""Build a run's report from its folder, and write it in every form."""

from collections.abc import Sequence

from benchseal import storage
from benchseal.reporting.markdown import to_markdown
from benchseal.reporting.sections import detail_blocks, summary_blocks
from benchseal.scoring.report import Report
from benchseal.scoring.summary import summarize
from benchseal.scoring.verdict import Exam, Verdict, verify_task
from benchseal.workflows.run_facts import gather_facts, recipe, subject
from benchseal.workflows.run_folder import RunFolder


def stored_verdicts(folder: RunFolder, exam: Exam) -> list[Verdict]:
    not_run = folder.status().reason or "The run did not get to it."
    return [
        at.verdict() if at.attempt() else verify_task(exam, key, None, trial=at.trial, reason=not_run)
        for key, at in folder.attempts(exam)
    ]


def build_report(folder: RunFolder, exam: Exam, verdicts: Sequence[Verdict]) -> Report:
    record = folder.record
    report = summarize(exam, verdicts, subject(record), recipe(record))
    facts = gather_facts(folder, exam)
    return report.model_copy(
        update={
            "held_out_split": record.held_out,
            "sandbox": record.sandbox,
            "notes": report.notes + facts.notes,
            "usage": facts.usage,
            "run": facts.run,
            "memory": facts.memory,
            "retrieval": facts.retrieval if report.complete else None,
            "rounds": record.rounds,
        }
    )


def write_reports(folder: RunFolder, exam: Exam) -> Report:
    report = build_report(folder, exam, stored_verdicts(folder, exam))
    storage.save(folder.path / "report.json", report)
    storage.write(folder.path / "report.md", to_markdown([*summary_blocks(report), *detail_blocks(report)]))
    return report

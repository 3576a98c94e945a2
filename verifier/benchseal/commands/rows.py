"""Any result as a flat row for each answer."""

from collections.abc import Iterator
from typing import Any

from benchseal.stored.result import Result


def flat_rows(result: Result) -> Iterator[dict[str, Any]]:
    report = result.report
    judges, lead = list(dict.fromkeys(judge.name for judge in report.judges)), report.lead.judge
    rule = report.by_rule.id  # f1, unless the benchmark marks in another way
    for row in sorted(result.rows(), key=lambda row: row.trial):
        gold, marked = row.gold, row.marked
        by_rule = marked.score if marked else None
        yield {
            "name": result.experiment or result.name,
            "dataset": report.dataset.name,
            "id": row.id,
            "conversation": row.key.sample_id,
            "trial": row.trial,
            "category": gold.category,
            "question": gold.question,
            "gold": gold.answer if gold.answerable else None,
            "answer": marked.answer if marked else None,
            "status": "measured" if marked else "unmeasured",
            "failed": result.causes.get(row.id),
            "score": row.judged(lead.name if lead else None) if report.benchmark.is_judged else by_rule,
            rule: by_rule,
            "declined": marked.declined if marked else None,
            "evidence": " ".join(gold.evidence),
            "retrieved": None if row.retrieved is None else " ".join(row.retrieved),
            **({"own_verdict": row.own_verdict} if report.own_verdicts else {}),
            **{judge: row.judged(judge) for judge in judges},
        }

"""What a matrix adds to a rollup: every answer beside its target, and an estimate for each experiment."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from benchseal.base.words import dollars, score, shorten
from benchseal.benchmarks.keys import sample_id_of
from benchseal.matrix.results import QuestionResult
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.running.estimate import Estimate

_LONGEST_ANSWER = 400
_LABELS = {True: "correct", False: "wrong", None: "error"}


def answer_blocks(results: Mapping[str, Sequence[QuestionResult]]) -> Iterator[Block]:
    """`results` are by experiment."""
    by_task: dict[str, dict[int, list[tuple[str, QuestionResult]]]] = defaultdict(lambda: defaultdict(list))
    for name, rows in results.items():
        for row in rows:
            by_task[row.task_id][row.index].append((f"{name}, trial {row.trial}" if row.trial > 1 else name, row))
    for task_id, questions in by_task.items():
        yield Heading(f"Answers: {task_id}")
        for index, answers in sorted(questions.items()):
            asked = answers[0][1]
            yield Paragraph(f"{sample_id_of(task_id)}/{index} ({asked.category}): {asked.question}")
            yield _answers(asked.target, answers)


def experiment_estimates(estimates: Mapping[str, Estimate]) -> Table:
    rows = [
        (
            name,
            f"{each.questions:,}",
            f"{each.usage.requests:,}",
            dollars(each.usage.cost_usd if each.usage.requests else 0),
        )
        for name, each in estimates.items()
    ]
    return Table(("experiment", "questions", "calls", "cost"), rows)


def _answers(target: str, answers: Sequence[tuple[str, QuestionResult]]) -> Table:
    judges = list(dict.fromkeys(judge for _, row in answers for judge in row.judges))
    rows = [["target", target, "", *[""] * len(judges)]]
    for name, row in answers:
        verdicts = {judge: _LABELS[correct] for judge, correct in row.judges.items()}
        verdicts |= {judge: score(credit) for judge, credit in row.credit.items()}
        labels = (verdicts.get(judge, "") for judge in judges)
        rows.append([name, shorten(row.answer, _LONGEST_ANSWER), score(row.score), *labels])
    return Table(("", "answer", "F1" if answers[0][1].is_judged else "score", *judges), rows, highlight=0)

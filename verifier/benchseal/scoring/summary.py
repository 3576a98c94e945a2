"""From verdicts to a report: the one place where scores are averaged."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from benchseal.datasets.keys import Category
from benchseal.scoring.controls import CONTROLS, control_verdicts
from benchseal.scoring.report import Declined, Group, Means, Report, TaskResult
from benchseal.scoring.verdict import Exam, Verdict, scorer_sha256

_ADVERSARIAL = Category.ADVERSARIAL.label


def summarize(exam: Exam, verdicts: Sequence[Verdict], subject: str, recipe: Mapping[str, str] | None = None) -> Report:
    """`verdicts` has one for each task and trial. `recipe` adds to the signature how the answers were made."""
    by_task: dict[str, list[Verdict]] = defaultdict(list)
    by_trial: dict[int, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        by_task[verdict.task_id].append(verdict)
        by_trial[verdict.trial].append(verdict)
    complete = all(verdict.status == "measured" for verdict in verdicts)
    marked = [question for verdict in verdicts for question in verdict.questions] if complete else []
    asked = [gold.category.label for key in exam.keys for gold in key.golds]

    def group(*labels: str) -> Group:
        scores = (question.score for question in marked if question.category in labels)
        return Group(questions=sum(label in labels for label in asked), mean=mean(scores))

    overall = means(verdicts)
    partial = any(len(key.golds) < len(exam.dataset.key(key.task_id).golds) for key in exam.keys)
    return Report(
        metric=exam.metric,
        signature=signature(exam, recipe or {}),
        subject=subject,
        dataset=exam.dataset.ref,
        presentation=exam.rules,
        complete=complete,
        partial=partial,
        questions=exam.questions,
        question_micro_mean=overall.question_micro_mean,
        conversation_mean=overall.conversation_mean,
        answerable=group(*(category.label for category in Category if category.label != _ADVERSARIAL)),
        categories={category.label: group(category.label) for category in Category},
        declined=Declined(
            answerable=mean(question.declined for question in marked if question.category != _ADVERSARIAL),
            unanswerable=mean(question.declined for question in marked if question.category == _ADVERSARIAL),
        ),
        controls={name: means(control_verdicts(exam, name)) for name in CONTROLS},
        trials=tuple(means(by_trial[trial]) for trial in sorted(by_trial)),
        notes=_coverage(exam, partial),
        tasks={key.task_id: _task_result(by_task[key.task_id]) for key in exam.keys},
    )


def mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None


def means(verdicts: Sequence[Verdict]) -> Means:
    rewards = [verdict.reward for verdict in verdicts if verdict.reward is not None]
    if len(rewards) < len(verdicts):
        return Means(question_micro_mean=None, conversation_mean=None)
    scores = (question.score for verdict in verdicts for question in verdict.questions)
    return Means(question_micro_mean=mean(scores), conversation_mean=mean(rewards))


def signature(exam: Exam, recipe: Mapping[str, str]) -> str:
    parts = {
        "data": f"{exam.dataset.ref.name}@{exam.dataset.ref.sha256[:12]}",
        "questions": str(exam.questions),
        "scorer": f"v1@{scorer_sha256()[:12]}",
        "presentation": exam.rules,
        **recipe,
    }
    return " | ".join(f"{name}:{' '.join(value.split())}" for name, value in parts.items())


def _task_result(trials: Sequence[Verdict]) -> TaskResult:
    if lost := [verdict for verdict in trials if verdict.status == "unmeasured"]:
        return TaskResult(status="unmeasured", reward=None, reason=lost[0].reason, scores={})
    across_trials = zip(*(verdict.questions for verdict in trials), strict=True)
    return TaskResult(
        status="measured",
        reward=means(trials).conversation_mean,
        reason=next((verdict.reason for verdict in trials if verdict.reason), None),
        scores={str(marks[0].index): fmean(mark.score for mark in marks) for marks in across_trials},
    )


def _coverage(exam: Exam, partial: bool) -> tuple[str, ...]:
    everything = exam.dataset.keys
    if partial:
        total = sum(len(key.golds) for key in everything)
        return (f"Partial: {exam.questions:,} of {total:,} questions. Do not compare it with a full score.",)
    if len(exam.keys) < len(everything):
        return (f"This covers {len(exam.keys)} of {len(everything)} conversations.",)
    return ()

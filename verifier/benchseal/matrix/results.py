"""What an experiment leaves beside its run: the config that it came to, and a line for each answer."""

from collections.abc import Iterator
from operator import not_

from pydantic import Field

from benchseal.base import storage
from benchseal.execution.harness.memories import without_paths
from benchseal.judging.folder import judgements_in
from benchseal.judging.judge import Place
from benchseal.matrix.config import Agent, Benchmark, Evaluator, Experiment, Matrix, MemorySystem
from benchseal.model import Stored
from benchseal.running.plan import Plan
from benchseal.stored.folder import RunFolder, stored_verdicts


class QuestionResult(Stored):
    """A line of results.jsonl."""

    task_id: str
    trial: int
    index: int
    category: str
    question: str
    answer: str
    target: str
    score: float
    evidence: tuple[str, ...]
    retrieved: tuple[str, ...] | None
    judges: dict[str, bool | None]  # None for a judge error
    credit: dict[str, float] = Field({}, exclude_if=not_)  # by the judges that gave neither 0 nor 1
    is_judged: bool = Field(False, exclude_if=not_)  # then `score` is only F1, and the first judge's counts


def write_results(folder: RunFolder, plan: Plan, run_name: str) -> None:
    config = Matrix(run_name=run_name, experiments=(_resolved(folder, plan),))
    storage.write(folder.path / "experiment_config.json", config.model_dump_json(indent=1, exclude_none=True) + "\n")
    results = _results(folder, plan)
    storage.write(folder.path / "results.jsonl", "".join(f"{result.model_dump_json()}\n" for result in results))


def _resolved(folder: RunFolder, plan: Plan) -> Experiment:
    """With the flags applied and the prompt as text. Paths and the addresses of services stay out."""
    spec, record, settings = plan.spec, folder.record, dict(plan.harness.settings)
    prompt, evaluator = settings.pop("prompt", None), None
    if judges := [grader.judge for grader in plan.graders]:
        models = tuple(judge.model for judge in judges)
        evaluator = Evaluator(
            judge_model_id=models, judge_prompt=judges[0].brief.name, judge_controls=spec.judge_controls
        )
    benchmark = Benchmark(
        type=record.dataset.name,
        tasks=tuple(record.questions),
        questions=record.question_ids if spec.sample else spec.questions,
        limit=spec.limit,
        trials=spec.trials,
        presentation=plan.selection.presentation,
        agent_conversation=spec.delivery,
        answer_prompt=str(prompt) if prompt else None,
        evaluator=evaluator,
    )
    agent = Agent(
        model_id=record.model, embedding_model_id=record.embedding_model, harness=plan.harness.name, settings=settings
    )
    memory = MemorySystem(type=without_paths(spec.memory), model_id=record.memory_model) if spec.memory else None
    return Experiment(name=record.id, benchmark=benchmark, agent=agent, memory_system=memory)


def _results(folder: RunFolder, plan: Plan) -> Iterator[QuestionResult]:
    verdicts = stored_verdicts(folder, plan.selection)
    labels = judgements_in(folder.path, plan.selection, verdicts)
    for verdict in verdicts:
        retrieved = folder.attempt_folder(verdict.task_id, verdict.trial).recall().retrieved
        for marked in verdict.questions:
            place = Place(verdict.task_id, verdict.trial, marked.index)
            yield QuestionResult(
                task_id=verdict.task_id,
                trial=verdict.trial,
                **marked.model_dump(include={"index", "category", "question", "answer", "score", "evidence"}),
                target=marked.gold,
                retrieved=retrieved.get(marked.index),
                judges={name: judgements[place].correct for name, judgements in labels.items()},
                credit={name: part for name, own in labels.items() if (part := own[place].credit) is not None},
                is_judged=plan.selection.benchmark.is_judged,
            )

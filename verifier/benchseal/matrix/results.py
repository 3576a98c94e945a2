"""What an experiment leaves beside its run: the config that it came to, and a line for each answer."""

from pydantic import Field

from benchseal.base import storage
from benchseal.execution.harness.memories import without_paths
from benchseal.judging.rows import AnswerRow
from benchseal.matrix.config import Agent, Benchmark, Evaluator, Experiment, Matrix, MemorySystem
from benchseal.model import Stored
from benchseal.running.plan import Plan
from benchseal.scoring.verdict import QuestionVerdict
from benchseal.stored.folder import RunFolder
from benchseal.stored.result import Result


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
    credit: dict[str, float] = Field(default_factory=dict)  # by the judges that gave neither 0 nor 1
    is_judged: bool = False  # then `score` is only F1, and the first judge's counts


def write_results(folder: RunFolder, result: Result, plan: Plan, run_name: str, experiment: str) -> None:
    config = Matrix(run_name=run_name, experiments=(_resolved(folder, plan, experiment),))
    storage.write(folder.path / "experiment_config.json", config.model_dump_json(indent=1, exclude_none=True) + "\n")
    lines = (_line(row, row.marked, plan.selection.benchmark.is_judged) for row in result.rows() if row.marked)
    storage.write(folder.path / "results.jsonl", "".join(f"{line.model_dump_json()}\n" for line in lines))


def _resolved(folder: RunFolder, plan: Plan, name: str) -> Experiment:
    """The experiment with the flags applied and the prompt as text. Paths and the addresses of services stay out."""
    spec, record, settings = plan.spec, folder.record, dict(plan.harness.settings)
    prompt, evaluator = settings.pop("prompt", None), None
    if judges := [grader.judge for grader in plan.graders]:
        models = tuple(judge.model for judge in judges)
        evaluator = Evaluator(
            judge_model_id=models, judge_prompt=judges[0].brief.name, judge_controls=spec.judge_controls
        )
    benchmark = Benchmark(
        type=(record.dataset.name,),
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
    return Experiment(name=name, benchmark=benchmark, agent=agent, memory_system=memory)


def _line(row: AnswerRow, marked: QuestionVerdict, is_judged: bool) -> QuestionResult:
    return QuestionResult(
        task_id=row.key.task_id,
        trial=row.trial,
        **marked.model_dump(include={"index", "category", "question", "answer", "score", "evidence"}),
        target=marked.gold,
        retrieved=row.retrieved,
        judges={name: judgement.correct for name, judgement in row.judgements.items()},
        credit={name: each.credit for name, each in row.judgements.items() if each.credit is not None},
        is_judged=is_judged,
    )

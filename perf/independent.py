"""What a question costs under `--delivery independent`, against a bare start of the harness in the same sandbox.

    python perf/independent.py [--mem0] [--dataset sample]

A bare start loads the harness and makes an empty memory. A question is all that the delivery does for it: copy the
primed state in, start, restore, recall, read and hand the answer out. The two take turns, one sandbox at a time.
Mem0 is the real package with `infer=false`, and its embeddings come from the `mock` backend.
"""

import argparse
import asyncio
import os
import resource
import sys
import tempfile
import time
from collections.abc import Awaitable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from benchseal.execution.attempt import AttemptResult, AttemptSpec, RunContext, run_attempt
from benchseal.gateway.record import Record
from benchseal.running.plan import Plan, plan_run
from benchseal.running.runner import open_runner
from benchseal.spec import RunSpec
from measuring import check, megabytes_in

TARGET = 1.5
ROUNDS = 5
BARE_START = """
import main, memory_plugin
from kit.answers import answer_all
memory_plugin.Plugin(main.load_settings(), stand_in=False).close()
answer_all(lambda question: "")
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float  # of this process and of the sandboxes


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


async def cost_of(attempt: Awaitable[AttemptResult], questions: int) -> Cost:
    wall, cpu = time.perf_counter(), cpu_seconds()
    result = await attempt
    if result.attempt.reason:
        sys.exit(f"{result.attempt.reason}\n{result.log.decode(errors='replace')}")
    return Cost((time.perf_counter() - wall) / questions, (cpu_seconds() - cpu) / questions)


async def measure(plan: Plan, state: Path) -> tuple[list[Cost], list[Cost]]:
    task, _ = plan.selection.hand_out(plan.selection.keys[0], plan.seed)
    async with plan.gateway() as gateway, open_runner(plan, gateway, None) as runner:
        context = runner.context

        def attempt(context: RunContext, job: AttemptSpec) -> Awaitable[Cost]:
            return cost_of(run_attempt(context, job, runner.client(Record())), len(task.questions))

        bare = replace(context, harness=replace(context.harness, operations=0, answer=("python3", "-c", BARE_START)))
        await attempt(context, AttemptSpec(task, state=state))
        starts, questions = [], []
        for _ in range(ROUNDS):
            starts.append(await attempt(bare, AttemptSpec(task)))
            questions.append(await attempt(context, AttemptSpec(task, state=state, primed=True)))
    return starts, questions


def report(spec: RunSpec) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        state = Path(scratch, "state")
        starts, questions = asyncio.run(measure(plan := plan_run(spec), state))
        size = megabytes_in(state)
    print(f"{spec.memory}, {size:.2f} MB of state, sandbox {plan.sandbox}")
    ratios: dict[str, float] = {}
    for clock in ("wall", "cpu"):
        start, question = (median(getattr(cost, clock) for cost in costs) for costs in (starts, questions))
        ratios[clock] = question / start
        print(
            f"  {clock:4}  bare start {start * 1000:5.0f} ms  question {question * 1000:5.0f} ms  {ratios[clock]:.2f}x"
        )
    return ratios["wall"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Cost of a question under --delivery independent.")
    parser.add_argument("--mem0", action="store_true", help="measure Mem0 too; installs it on first use")
    parser.add_argument("--dataset", default="locomo")
    options = parser.parse_args()
    spec = RunSpec(harness="memory", dataset=options.dataset, delivery="independent", limit=8, jobs=1)
    worst = max(report(spec.model_copy(update={"memory": memory})) for memory in ("example", "lexical"))
    if options.mem0:
        os.environ["HG_EMBEDDING_BACKEND"] = "mock"
        mem0 = {"memory": "mem0", "embedding_model": "mock", "settings": {"infer": False}, "limit": 2}
        report(spec.model_copy(update=mem0))
    sys.exit(not check("wall time of a question / a bare start, state under 1 MB", worst, at_most=TARGET))


if __name__ == "__main__":
    main()

"""Score a control, and check the two whose score is known beforehand."""

from collections.abc import Sequence

from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.selection import Selection
from benchseal.scoring.controls import control_verdicts
from benchseal.scoring.report import Report
from benchseal.scoring.summary import summarize

_REQUIRED_REWARD = {"noop": 0.0, "oracle": 1.0}


def run_control(
    name: str, dataset_name: str, tasks: Sequence[str], presentation: str | None, harbor_by_default: bool = False
) -> Report:
    dataset = open_dataset(dataset_name)
    chosen = presentation or (dataset.benchmark.harbor_presentation if harbor_by_default else None)
    selection = Selection(dataset, dataset.select(tasks), dataset.benchmark.presentation(chosen))
    return summarize(selection, control_verdicts(selection, name), f"The {name} control", {"control": name})


def control_fault(name: str, report: Report) -> str | None:
    for task_id, task in report.tasks.items():
        if name in _REQUIRED_REWARD and task.reward != _REQUIRED_REWARD[name]:
            return (
                f"The {name} control must score exactly {_REQUIRED_REWARD[name]:g}, but {task_id} got {task.reward}. "
                "Use --json to see which questions differ."
            )
    return None

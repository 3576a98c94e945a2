"""Names for results that stand side by side, from what differs between them."""

import re
from collections.abc import Mapping

from benchseal.base.words import count
from benchseal.scoring.report import Report

_GENERATED_ID = re.compile(r"-\d{8}-\d{6}-[0-9a-f]{4}$")
_LONGEST_VALUE = 24


def titles_of(reports: Mapping[str, Report]) -> dict[str, tuple[str, str]]:
    """By name: a title, and what sets the result apart. That is its title too, unless someone chose its name."""
    traits = [_traits(report) for report in reports.values()]
    differing = {key for own in traits for key in own if any(other.get(key) != own[key] for other in traits)}
    # A setting that only some have comes with their harness or memory, which is named already.
    differing -= {key for key in differing if key[0] == "-" and len({own[key] for own in traits if key in own}) < 2}
    systems = [
        ", ".join(words for key, words in own.items() if key in differing and words) or report.subject
        for own, report in zip(traits, reports.values(), strict=True)
    ]
    return {
        name: (system if _GENERATED_ID.search(name) and systems.count(system) == 1 else name, system)
        for name, system in zip(reports, systems, strict=True)
    }


def _traits(report: Report) -> dict[str, str]:
    if (run := report.run) is None:
        return {"harness": report.subject}
    settings = {
        f"--set {name}": f"{name}={run.prompts[name].sha256[:8] if name in run.prompts else _brief(value)}"
        for name, value in (run.settings | dict.fromkeys(run.prompts)).items()
    }
    return {
        "harness": run.harness,
        "memory": run.memory.rpartition(" ")[0] or run.memory if run.memory else "",
        "model": run.model or "no model",
        "memory model": f"{run.memory_model} for the memory" if run.memory_model else "",
        **settings,
        "delivery": f"{run.delivery} delivery",
        "trials": count(len(report.trials), "trial"),
    }


def _brief(value: object) -> str:
    text = str(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"

#!/usr/bin/env python3
"""An improver that needs no model: each round it tries other values from the harness's `[search]` table.

Copy this file to write your own. It reads BENCHSEAL_TASK, and leaves its changes in BENCHSEAL_STATE.
"""

import json
import os
import sys
import tomllib
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path
from typing import Any

TASK = Path(os.environ["BENCHSEAL_TASK"])  # history.json, and verdicts.json with each question, answer and score
STATE = Path(os.environ["BENCHSEAL_STATE"])  # harness/ and settings.json, both yours to change

Settings = dict[str, Any]


def outwards_from(best: Settings, space: dict[str, list[Any]]) -> Iterator[Settings]:
    """Every choice of values: first those that change one setting of the best, then two, and so on."""
    for changes in range(1, len(space) + 1):
        for names in combinations(space, changes):
            for values in product(*(space[name] for name in names)):
                yield best | dict(zip(names, values, strict=True))


def as_run(name: str, value: Any) -> Any:
    """A value as the harness gets it: for a prompt, the text of its file."""
    is_file = (name == "prompt" or name.endswith("_prompt")) and os.path.isfile(STATE / "harness" / value)  # noqa: PTH113
    return (STATE / "harness" / value).read_text() if is_file else value


def main() -> None:
    declared = tomllib.loads((STATE / "harness" / "harness.toml").read_text(encoding="utf-8-sig")).get("search")
    if not declared:
        sys.exit("There is nothing to search. List values to try under [search] in harness.toml.")
    space = {name: [as_run(name, value) for value in values] for name, values in declared.items()}
    history = json.loads((TASK / "history.json").read_text())
    headline = "accuracy" if "accuracy" in history[0]["train"] else "question_micro_mean"
    best = max((past for past in history if past["train"]), key=lambda past: past["train"][headline])
    tried = [past["settings"] for past in history]
    # When all are tried the harness stays as it is, and that round costs nothing.
    if untried := next((choice for choice in outwards_from(best["settings"], space) if choice not in tried), None):
        (STATE / "settings.json").write_text(json.dumps(untried))


if __name__ == "__main__":
    main()

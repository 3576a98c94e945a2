"""Start a program that a memory's declaration names."""

import os
import sys
from collections.abc import Sequence
from importlib.metadata import entry_points

from kit.memory import memory_model
from kit.task import state_folder


def surroundings() -> dict[str, str]:
    """The values of the placeholders that a declaration may hold, beside the run's settings."""
    return {
        "state": str(state_folder()),
        "scope": os.environ["BENCHSEAL_SCOPE"],
        "models": os.environ["BENCHSEAL_MODELS"],
        "gateway": os.environ.get("OPENAI_BASE_URL", ""),
        "model": memory_model() or "",
        "embedding_model": os.environ.get("BENCHSEAL_EMBEDDING_MODEL", ""),
    }


def command_line(words: Sequence[str]) -> list[str]:
    """The command, made to run on this Python if it is a package's script. Its first line names one of the host's."""
    program, *arguments = words
    for script in entry_points(group="console_scripts", name=program):
        run = f"import sys, {script.module} as m; sys.argv[0] = {program!r}; sys.exit(m.{script.attr}())"
        return [sys.executable, "-P", "-c", run, *arguments]
    return [program, *arguments]

"""The command line. A command's module is imported only when it runs, so that `--help` is instant."""

import atexit
import ctypes
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from benchseal import limits
from benchseal.base.console import say
from benchseal.errors import BenchsealError, suggest
from benchseal.version import __version__

# section -> command -> (its module, what it does)
_COMMANDS = {
    "Measure": {
        "run": ("run", "Run a harness in a sandbox, score it and write a report."),
        "guarantees": ("guarantees", "Test that a memory keeps users apart, forgets and loses nothing."),
        "control": ("control", "Score a control: noop, refuse, blind or oracle."),
        "judge": ("judge", "Add a model judge to a finished run (also: rejudge)."),
        "sweep": ("sweep", "Measure a memory's retrieval alone, at no cost."),
        "baseline": ("sweep", "Print what retrieval at random would get."),
    },
    "Read": {
        "report": ("report", "Print any result, or roll several up."),
        "show": ("show", "Print one question, from prompt to score."),
        "compare": ("compare", "Test the difference between two results, or gate on it."),
    },
    "Check and share": {
        "verify": ("verify", "Score answers, a run, a bundle or another tool's results."),
        "pack": ("pack", "Turn a run or a matrix into one file that anyone can verify."),
        "replay": ("replay", "Run a bundle's harness again and compare the answers."),
        "probe": ("probe", "Test whether a harness knows the answers beforehand."),
        "board": ("board", "Build a leaderboard from a folder of results."),
    },
    "Set up": {
        "new": ("new", "Write a starter harness."),
        "data": ("data", "Download, verify or lint a dataset, or make one from chat logs."),
        "export": ("export", "Write the tasks in Harbor's format."),
        "doctor": ("doctor", "Say what this machine can do."),
    },
}
_MODULES = {name: module for section in _COMMANDS.values() for name, (module, _) in section.items()}
_ALIASES = {"rejudge": "judge"}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _ALIASES.get(cmd_name, cmd_name)
        if name in _MODULES:
            command: click.Command = getattr(import_module(f"benchseal.cli.{_MODULES[name]}"), name)
            return command
        if ctx.resilient_parsing or name.startswith("-"):
            return None
        raise click.UsageError(f"Unknown command '{name}'. {suggest(name, _MODULES)}", ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:10}", summary) for name, (_, summary) in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BenchsealError as error:
            say(f"Error: {error}")
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise
        except OSError as error:
            say(f"Error: {error}. Check the path, its permissions and the free space.")
            ctx.exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="benchseal")
def benchseal() -> None:
    """Run an agent or a memory on LoCoMo, LongMemEval or BEAM in a sandbox, and get a score that anyone can check."""


def _keep_the_heap_small() -> None:
    """Once it has freed a large buffer, glibc puts later ones on its heap, where long conversations leave holes."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 300_000)  # just above the buffer that asyncio takes for each read
        mallopt(_M_TRIM_THRESHOLD, 8 * limits.MB)
        mallopt(_M_ARENA_MAX, 1)  # or each thread would have a heap with holes of its own


def main(*command: str) -> None:
    """Run the command line, with `command` put before the user's own arguments."""
    # Importing and loading data make many objects and few cycles, so those are searched for seldom, and not on exit.
    gc.freeze()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    _keep_the_heap_small()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    benchseal([*command, *sys.argv[1:]], prog_name="benchseal")


def dataset_lint() -> None:
    main("data", "lint")

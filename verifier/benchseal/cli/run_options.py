"""The flags that fill a `RunSpec`. Commands that run a harness or call a model take the ones that they need."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
from pydantic import ValidationError

from benchseal.base.console import say
from benchseal.cli.shared import OneOf, comma_separated, dataset_option, presentation_option, tasks_option
from benchseal.model import Delivery, SandboxName
from benchseal.spec import RunSpec

F = TypeVar("F", bound=Callable[..., Any])

_PATH = click.Path(path_type=Path)


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"'{value}' has no '='. Write it as {param.metavar}.")
    return {name.strip(): text for name, _, text in (value.partition("=") for value in values)}


def _flag(*names: str, help: str, **options: Any) -> Callable[[F], F]:
    """A flag whose default is that of its field."""
    field = names[-1].removeprefix("--").replace("-", "_")
    default = RunSpec.model_fields[field].default
    if not options.get("multiple") and default not in (None, False):
        options |= {"default": default, "show_default": True}
    return click.option(*names, help=help, **options)


def _model_flag(name: str, help: str) -> Callable[[F], F]:
    """--judge-model may be repeated, so people repeat these too."""

    def last(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> str | None:
        if len(set(values)) > 1:
            say(f"Warning: {name} is repeated, and only {values[-1]} is used. To compare models, run a matrix.")
        return values[-1] if values else None

    return _flag(name, multiple=True, callback=last, metavar="NAME", help=help)


_OPTIONS: dict[str, Callable[[Any], Any]] = {
    "harness": _flag(
        "--harness", "--harness-path", "harness", metavar="NAME|FOLDER", help="loop, fullcontext, memory or your own."
    ),
    "memory": _flag(
        "--memory",
        metavar="NAME|PATH",
        help="A bundled memory, or your own: a .py file, a folder or an MCP server's .toml.",
    ),
    "settings": _flag(
        "--set", "settings", multiple=True, callback=_pairs, metavar="KEY=VALUE", help="A setting of the harness."
    ),
    "dataset": dataset_option,
    "tasks": tasks_option,
    "questions": _flag(
        "--questions", multiple=True, callback=comma_separated, metavar="ID,...", help="Only these, such as conv-26/37."
    ),
    "limit": _flag("--limit", type=int, metavar="N", help="Only the first N questions of each conversation."),
    "sample": _flag("--sample", type=int, metavar="N", help="Only N questions, in the categories' proportions."),
    "presentation": presentation_option,
    "harbor_by_default": _flag("--harbor-by-default", is_flag=True, hidden=True, help="What driver.py adds."),
    "delivery": _flag(
        "--delivery", type=OneOf(get_args(Delivery)), help="All questions at once, in order, or each on its own."
    ),
    "trials": _flag("--trials", type=int, metavar="N", help="Attempts at each task."),
    "seed": _flag("--seed", type=int, metavar="N", help="For shuffles and samples."),
    "model": _model_flag("--model", "The model that the harness may call.  [default: HG_AGENT_MODEL]"),
    "memory_model": _model_flag("--memory-model", "A model for the memory alone.  [default: that of --model]"),
    "embedding_model": _model_flag("--embedding-model", "The embedding model that it may call."),
    "services": _flag(
        "--service",
        "services",
        multiple=True,
        callback=_pairs,
        metavar="NAME=URL",
        help="A remote store that it may reach.",
    ),
    "concurrency": _flag("--concurrency", type=int, metavar="N", help="Model calls at once, over the whole run."),
    "retries": _flag("--retries", type=int, metavar="N", help="Further tries of a call that failed."),
    "call_timeout": _flag(
        "--call-timeout", type=float, metavar="SECONDS", help="For one model call, not counting the server's queue."
    ),
    "budget": _flag("--budget", type=float, metavar="USD", help="Stop before spending more than this."),
    "prices": _flag("--prices", type=_PATH, metavar="FILE", help="Your own prices, in YAML or JSON."),
    "service_tier": _flag(
        "--service-tier", type=OneOf(["flex"]), help="The provider's slower tier, at half price where a model has it."
    ),
    "judge_models": _flag(
        "--judge-model",
        "judge_models",
        multiple=True,
        metavar="NAME",
        help="A model that judges the answers; repeatable.",
    ),
    "judge_prompt": _flag(
        "--judge-prompt",
        metavar="NAME|FILE",
        help="What the judges are told: official, mem0, strict or lenient.  [default: official; strict for LoCoMo]",
    ),
    "control_scores": _flag(
        "--control-scores", is_flag=True, help="Have the judges score the controls on LoCoMo too, as on the others."
    ),
    "judge_controls": _flag(
        "--judge-controls", is_flag=True, help="Test each judge on answers known to be right or wrong."
    ),
    "sandbox": _flag("--sandbox", type=OneOf(["auto", *get_args(SandboxName)]), help="Where the harness runs."),
    "sandbox_memory": _flag("--sandbox-memory", type=float, metavar="GB", help="Memory for each sandbox."),
    "sandbox_state": _flag(
        "--sandbox-state", type=float, metavar="GB", help="The most that a harness's state may hold."
    ),
    "cluster": _flag("--cluster", metavar="local|ADDRESS", help="Run the sandboxes on a Dask cluster."),
    "jobs": _flag(
        "--jobs",
        type=int,
        metavar="N",
        help="Sandboxes at once.  [default: one a core, 10 to 64 with a model, or what a cluster has]",
    ),
    "timeout": _flag(
        "--timeout", type=float, metavar="SECONDS", help="For each attempt, not counting waits on the gateway."
    ),
    "strict": _flag("--strict", is_flag=True, help="Exit 1 if the harness or the model failed anywhere."),
    "debug": _flag("--debug", is_flag=True, help="Show prints and tracebacks here, and stop at breakpoint()."),
    "run_id": _flag("--run-id", metavar="NAME", help="The name of the run's folder.  [default: harness and time]"),
    "runs_root": _flag("--runs-root", type=_PATH, metavar="FOLDER", help="Where runs are written."),
    "resume": _flag("--resume", is_flag=True, help="Finish the run that this command started before."),
    "reuse_state": _flag("--reuse-state", type=_PATH, metavar="RUN", help="Skip an ingest that this run has done."),
    "reuse_calls": _flag(
        "--reuse-calls", type=_PATH, metavar="RUN", help="Answer every unchanged model call from this run, free."
    ),
    "split": _flag(
        "--split", type=OneOf(["declared", "default", "official", "file"]), help="How conversations are put into pools."
    ),
    "split_file": _flag("--split-file", type=_PATH, metavar="FILE", help="The pools for --split file."),
    "side": _flag("--side", type=OneOf(["train", "dev", "eval"]), help="The pool to run on."),
    "sampling": _flag("--sampling", metavar="all|random_N|below_X|above_X", help="The tasks to study."),
    "rounds": _flag("--rounds", type=int, metavar="N", help="Rounds of improvement."),
    "improver": _flag("--improver", metavar="NAME|EXECUTABLE", help="What changes the harness between rounds."),
    "from_run": _flag("--from-run", type=_PATH, metavar="RUN", help="Measure the harness that this run chose."),
    "force": _flag("--force", is_flag=True, help="Measure a held-out pool again. The report counts it."),
}

MEMORY_FIELDS = (
    *("memory", "settings", "model", "memory_model", "embedding_model", "services"),
    *("concurrency", "retries", "call_timeout", "budget", "prices", "service_tier"),
    *("sandbox", "sandbox_memory", "sandbox_state", "timeout", "debug", "run_id", "runs_root"),
)
"""The flags that run a memory on no dataset."""


def spec_options(*fields: str) -> Callable[[F], F]:
    """Add the flags for these fields of `RunSpec`, or for all."""

    def decorate(command: F) -> F:
        for field in reversed(fields or _OPTIONS):
            command = _OPTIONS[field](command)
        return command

    return decorate


def spec_from(flags: dict[str, Any]) -> RunSpec:
    try:
        return RunSpec(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        flag = f"--{str(fault['loc'][0]).replace('_', '-')}"
        raise click.BadParameter(f"{fault['input']}. {fault['msg'].replace('Input', 'It')}.", param_hint=flag) from None


def given_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """Those that the user typed."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in flags.items() if source(name) is click.core.ParameterSource.COMMANDLINE}

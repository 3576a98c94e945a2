"""Turn a written experiment and the typed flags into a plan, so that all its faults show before anything runs."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic import JsonValue

from benchseal.base.textfiles import read_text
from benchseal.datasets import manifest
from benchseal.errors import suggest, unknown
from benchseal.execution.harness import harness as harnesses
from benchseal.execution.harness.memories import HEAMS, bundled_memories
from benchseal.execution.harness.secret_settings import refuse_secrets
from benchseal.execution.harness.settings import check_placeholders, is_prompt, resolve_settings
from benchseal.guarantee.plan import GuaranteePlan, plan_guarantees
from benchseal.judging.prompts import prompt_names
from benchseal.matrix.config import Agent, Benchmark, MemorySystem
from benchseal.matrix.folder import GUARANTEES, Member
from benchseal.matrix.reading import Placed, Written
from benchseal.running.plan import Plan, plan_run
from benchseal.running.run import check_access
from benchseal.spec import RunSpec

_OF_THE_READER = ("prompt", "instructions", "reader")


@dataclass(frozen=True)
class ExperimentPlan:
    name: str
    runs: dict[Member, Plan]  # one for each dataset
    guarantees: GuaranteePlan | None


def plan_experiment(written: Written, flags: RunSpec) -> ExperimentPlan:
    """Plan its run on each dataset, and its guarantees. A flag that was typed wins over the file."""
    name, benchmark = written.experiment.value.name, written.benchmark
    fields = _benchmark_fields(benchmark) | _agent_fields(written.agent, written.memory)
    fields |= flags.model_dump(exclude_unset=True) | {"services": fields["services"] | flags.services}
    in_file = [_name_or_path(benchmark, "type", each, manifest.bundled_names()) for each in benchmark.value.type]
    datasets = [flags.dataset] if "dataset" in flags.model_fields_set else in_file
    runs: dict[Member, Plan] = {}
    for dataset in datasets:
        plan = _plan_run(written, RunSpec(**fields | {"dataset": dataset}))
        title = plan.selection.dataset.ref.name
        if len(datasets) > 1 and title.casefold() in (GUARANTEES, *(member.dataset.casefold() for member in runs)):
            raise benchmark.fault(f"The name '{title}' is taken, and each dataset needs a folder of its own.", "type")
        runs[Member(name=name, dataset=title, folder=title if len(datasets) > 1 else None)] = plan
    return ExperimentPlan(name, runs, _plan_guarantees(written, fields))


def _plan_run(written: Written, spec: RunSpec) -> Plan:
    prompt = _prompt(written.benchmark)
    with written.experiment.at():
        plan = plan_run(spec)
        check_access(plan)
    settings = dict(plan.harness.settings)
    for part, keys, value in _settings(written):
        if keys[-1] not in spec.settings:
            with part.at(*keys):
                settings[keys[-1]] = resolve_settings(plan.harness, {keys[-1]: value})[keys[-1]]
    if not spec.resume:
        with written.experiment.at():
            refuse_secrets(settings)
    if prompt and "prompt" not in settings:
        note = f"The harness {plan.harness.name} has no `prompt` setting, so the benchmark's prompt was not used."
        plan = replace(plan, notes=(*plan.notes, note))
    elif prompt and "prompt" not in spec.settings:
        with written.benchmark.at("answer_prompt" if written.benchmark.value.answer_prompt else "answer_prompt_file"):
            check_placeholders(plan.harness.name, settings["prompt"], prompt)
        settings["prompt"] = prompt
    return replace(plan, harness=replace(plan.harness, settings=settings))


def _plan_guarantees(written: Written, fields: dict[str, Any]) -> GuaranteePlan | None:
    if not (asked := written.guarantees):
        return None
    if fields["harness"] != "memory":
        name = written.experiment.value.name
        raise asked.fault(f"Guarantees are a memory's, and {name} runs a harness. Give it `guarantees: false`.")
    settings = {keys[-1]: value for _, keys, value in _settings(written)} | fields.get("settings", {})
    flags = {name: value for name, value in fields.items() if name != "timeout"}  # that is for a whole attempt
    flags["settings"] = {name: value for name, value in settings.items() if name not in _OF_THE_READER}
    with asked.at():
        return plan_guarantees(RunSpec(**flags), asked.value.only, asked.value.allow)


def _benchmark_fields(part: Placed[Benchmark]) -> dict[str, Any]:
    benchmark = part.value
    if len(benchmark.type) > 1 and (benchmark.tasks or benchmark.questions):
        raise part.fault(
            "`tasks` and `questions` belong to one dataset. With several, use `sample` or `limit`.", "type"
        )
    fields = benchmark.model_dump(include={"tasks", "questions", "limit", "sample", "trials", "presentation"})
    fields["delivery"] = benchmark.agent_conversation
    if evaluator := benchmark.evaluator:
        fields["judge_models"] = tuple(map(_model_name, evaluator.judge_model_id))
        fields["judge_controls"] = evaluator.judge_controls
        if prompt := evaluator.judge_prompt:
            fields["judge_prompt"] = _name_or_path(
                part.below(evaluator, "evaluator"), "judge_prompt", prompt, prompt_names()
            )
    return fields


def _agent_fields(part: Placed[Agent], memory: Placed[MemorySystem] | None) -> dict[str, Any]:
    agent = part.value
    fields: dict[str, Any] = {
        "model": agent.model_id and _model_name(agent.model_id),
        "embedding_model": agent.embedding_model_id and _model_name(agent.embedding_model_id),
        "memory_model": memory and memory.value.model_id and _model_name(memory.value.model_id),
        "services": memory.value.services if memory else {},
    }
    if agent.harness and agent.memory_strategy:
        raise part.fault(
            "`memory_strategy` is for the memory harness, and `harness` names another. Keep one.", "harness"
        )
    if not (memory or agent.harness):
        raise part.fault("There is no memory part. Add `memory_system`, such as {type: lexical}, or name a `harness`.")
    harness = _name_or_path(part, "harness", agent.harness, harnesses.bundled_names()) if agent.harness else "memory"
    return fields | {"harness": harness, "memory": memory and _memory(memory)}


def _memory(part: Placed[MemorySystem]) -> str:
    name = part.value.type
    if name.startswith(f"{HEAMS}:"):
        plugin, _, checkout = name.partition("@")
        return f"{plugin}@{part.path(checkout)}" if checkout else name
    if name in bundled_memories():
        return name
    if not (name.endswith((".py", ".toml")) or os.path.isdir(part.path(name))):  # noqa: PTH112
        raise part.fault(unknown("memory", name, [*bundled_memories(), "FILE.py", "FOLDER", "FILE.toml"]), "type")
    return str(part.path(name))


def _name_or_path(part: Placed[Any], key: str, name: str, bundled: Collection[str]) -> str:
    if name in bundled:
        return name
    if not os.path.exists(path := part.path(name)):  # noqa: PTH110
        raise part.fault(f"'{name}' is not bundled, and there is no {path}. {suggest(name, bundled)}", key)
    return str(path.absolute())


def _model_name(model_id: str) -> str:
    """HEAMS puts the vendor before the name. Here the environment says which server answers."""
    return re.sub(r"^(openai|anthropic):(?=.)", "", model_id)


def _settings(written: Written) -> Iterator[tuple[Placed[Any], tuple[str, ...], JsonValue]]:
    if written.agent.value.memory_strategy == "tool_use":
        yield written.agent, ("memory_strategy", "reader"), "tools"
    parts: list[tuple[Placed[Any] | None, str]] = [(written.agent, "instructions"), (written.memory, "top_k")]
    for part, own_key in ((part, key) for part, key in parts if part):
        if (value := getattr(part.value, own_key)) is not None:
            yield part, (own_key,), value
        for name, value in part.value.settings.items():
            if name == "prompt":
                raise part.fault("The benchmark part owns the prompt. Give it as `answer_prompt`.", "settings", name)
            if name == own_key and getattr(part.value, own_key) is not None:
                raise part.fault(f"{name} is given twice. Keep one.", "settings", name)
            is_file = is_prompt(name) and isinstance(value, str) and os.path.isfile(part.path(value))  # noqa: PTH113
            yield part, ("settings", name), str(part.path(str(value))) if is_file else value


def _prompt(part: Placed[Benchmark]) -> str | None:
    """The prompt that the file gives. With none, the harness words its own as each benchmark asks."""
    text, file = part.value.answer_prompt, part.value.answer_prompt_file
    if not file:
        return text
    if text:
        raise part.fault("`answer_prompt` and `answer_prompt_file` are both given. Keep one.", "answer_prompt_file")
    with part.at("answer_prompt_file"):
        return read_text(part.path(file))

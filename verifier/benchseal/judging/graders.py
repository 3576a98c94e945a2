"""Turn the judge flags into judges. All that can be wrong with them shows here, before any work."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchseal.benchmarks.benchmark import Benchmark
from benchseal.errors import UsageError
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.live import Live
from benchseal.gateway.providers.provider import Provider, find_provider
from benchseal.judging.judge import Judge
from benchseal.judging.prompts import load_judge_prompt


@dataclass(frozen=True)
class Judging:
    """The flags of the same names."""

    judge_models: tuple[str, ...] = ()
    judge_prompt: str | None = None
    judge_controls: bool = False
    control_scores: bool = False
    debug: bool = False


@dataclass(frozen=True)
class Grader:
    """A judge, and the server that answers for it."""

    judge: Judge
    provider: Provider
    shares_verdicts: bool = True  # with later runs; a debug run passes nothing on


def graders_from(flags: Judging, benchmark: Benchmark) -> list[Grader]:
    """The judges that the flags name."""
    if not flags.judge_models:
        if flags.judge_controls or flags.control_scores or flags.judge_prompt not in (None, benchmark.default_prompt):
            raise UsageError(
                "--judge-prompt, --judge-controls and --control-scores need a judge. Name one with --judge-model."
            )
        return []
    brief = load_judge_prompt(flags.judge_prompt, benchmark)
    graders = []
    for provider in dict.fromkeys(map(provider_of, flags.judge_models)):
        judge = Judge(model=provider.model, backend=provider.backend, brief=brief)
        scores_controls = flags.control_scores or benchmark.is_judged
        graders.append(Grader(judge.also_doing(flags.judge_controls, scores_controls), provider, not flags.debug))
    return graders


def provider_of(model: str) -> Provider:
    if provider := find_provider(model.strip(), "JUDGE"):
        return provider
    raise UsageError("--judge-model is empty. Name a model.")


def check_graders(limits: CallLimits, graders: Sequence[Grader]) -> None:
    if graders:
        Live(limits).check(*(grader.provider for grader in graders))

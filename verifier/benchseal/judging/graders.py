"""Turn the judge flags into judges. All that can be wrong with them shows here, before any work."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from benchseal.benchmarks.benchmark import Benchmark, Case
from benchseal.errors import UsageError
from benchseal.gateway.calls import Json
from benchseal.gateway.live import Live
from benchseal.gateway.providers.provider import Provider, find_provider
from benchseal.judging.judge import Judge
from benchseal.judging.prompts import load_judge_prompt
from benchseal.spec import RunSpec


@dataclass(frozen=True)
class Grader:
    """A judge, and the server that answers for it."""

    judge: Judge
    provider: Provider
    shares_verdicts: bool = True  # with later runs; a debug run passes nothing on

    def request(self, case: Case, earlier_tries: int = 0, refusals: str = "") -> Json:
        """Without its limit on length. Some models refuse a parameter, so a later try can go without."""
        if published := self.judge.brief.form(case).published:
            wanted = published.model_dump(exclude={"max_tokens"}, exclude_none=True)
            options = {name: value for name, value in wanted.items() if name not in re.findall(r"\w+", refusals)}
        else:
            options = {} if refusals else {"temperature": 0}
        return {"model": self.judge.model, "messages": self.judge.brief.messages(case, earlier_tries), **options}


def graders_from(spec: RunSpec, benchmark: Benchmark) -> list[Grader]:
    """The judges that the flags name."""
    if not spec.judge_models:
        if spec.judge_controls or spec.control_scores or spec.judge_prompt not in (None, benchmark.default_prompt):
            raise UsageError(
                "--judge-prompt, --judge-controls and --control-scores need a judge. Name one with --judge-model."
            )
        return []
    brief = load_judge_prompt(spec.judge_prompt, benchmark)
    graders = []
    for provider in dict.fromkeys(map(provider_of, spec.judge_models)):
        judge = Judge(model=provider.model, backend=provider.backend, brief=brief)
        scores_controls = spec.control_scores or benchmark.headline == "judge"
        graders.append(Grader(judge.also_doing(spec.judge_controls, scores_controls), provider, not spec.debug))
    return graders


def provider_of(model: str) -> Provider:
    if provider := find_provider(model.strip(), "JUDGE"):
        return provider
    raise UsageError("--judge-model is empty. Name a model.")


def check_graders(spec: RunSpec, graders: Sequence[Grader]) -> None:
    if graders:
        Live(spec).check(*(grader.provider for grader in graders))

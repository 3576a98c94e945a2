"""Turn the judge flags into judges. All that can be wrong with them shows here, before any work."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchseal.benchmarks.benchmark import Case
from benchseal.errors import UsageError
from benchseal.gateway.calls import Json
from benchseal.gateway.live import Live
from benchseal.gateway.providers.provider import Provider, find_provider
from benchseal.judging.judge import Judge
from benchseal.judging.prompts import load_judge_prompt
from benchseal.model import RunSpec


@dataclass(frozen=True)
class Grader:
    """A judge, and the server that answers for it."""

    judge: Judge
    provider: Provider

    def request(self, case: Case, earlier_tries: int = 0) -> Json:
        # Some models refuse a temperature, so a second try goes without.
        options = {} if earlier_tries else {"temperature": 0}
        return {"model": self.judge.model, "messages": self.judge.brief.messages(case, earlier_tries), **options}


def graders_from(spec: RunSpec) -> list[Grader]:
    """The judges that the flags name."""
    if not spec.judge_models:
        if spec.judge_controls or spec.judge_prompt != RunSpec().judge_prompt:
            raise UsageError("--judge-prompt and --judge-controls need a judge. Name one with --judge-model.")
        return []
    brief = load_judge_prompt(spec.judge_prompt)
    return [
        Grader(
            Judge(model=provider.model, backend=provider.backend, brief=brief, controls=spec.judge_controls), provider
        )
        for provider in dict.fromkeys(map(provider_of, spec.judge_models))
    ]


def provider_of(model: str) -> Provider:
    if provider := find_provider(model.strip(), "JUDGE"):
        return provider
    raise UsageError("--judge-model is empty. Name a model.")


def check_graders(spec: RunSpec, graders: Sequence[Grader]) -> None:
    if graders:
        Live(spec).check(*(grader.provider for grader in graders))

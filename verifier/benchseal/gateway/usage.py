"""What model calls used and cost."""

from pydantic import Field

from benchseal.model import Value


class Usage(Value):
    """Tokens and dollars. Cached tokens are part of the prompt tokens; an unknown cost is None."""

    requests: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = None
    estimated_tokens: int = Field(0, exclude_if=lambda count: not count)  # prompt tokens that no reply stated

    def __add__(self, other: "Usage") -> "Usage":
        if not (self.requests and other.requests):
            return self if self.requests else other
        return Usage(
            requests=self.requests + other.requests,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            estimated_tokens=self.estimated_tokens + other.estimated_tokens,
            cost_usd=None
            if self.cost_usd is None or other.cost_usd is None
            else round(self.cost_usd + other.cost_usd, 10),
        )

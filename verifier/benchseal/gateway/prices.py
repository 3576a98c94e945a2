"""Dollars for tokens, from an offline table that the user can override. An unknown price is None, never 0."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, RootModel

from benchseal.configfiles import load_yaml, validate
from benchseal.gateway.providers import Provider
from benchseal.model import Value


@dataclass(frozen=True)
class Tokens:
    """Cache reads and writes are parts of the prompt."""

    prompt: int
    completion: int
    cached: int = 0
    written: int = 0


class Price(Value):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(0, ge=0)
    cached_input: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)

    def of(self, tokens: Tokens) -> float:
        return (
            (tokens.prompt - tokens.cached - tokens.written) * self.input
            + tokens.cached * (self.input if self.cached_input is None else self.cached_input)
            + tokens.written * (self.input if self.cache_write is None else self.cache_write)
            + tokens.completion * self.output
        ) / 1e6


class Prices:
    def __init__(self, path: Path | None = None) -> None:
        self._own: dict[str, Price] = {}
        self._unlisted: set[str] = set()
        if path:
            document, line_of = load_yaml(path)
            self._own = validate(document, RootModel[dict[str, Price]], str(path), line_of).root

    def cost(self, provider: Provider, tokens: Tokens) -> float | None:
        if provider.backend == "mock":
            return 0.0
        if provider.model in self._own:
            return self._own[provider.model].of(tokens)
        return None if provider.model in self._unlisted else self._listed(provider, tokens)

    def worst_cost(self, provider: Provider, request_bytes: int, completion: int) -> float | None:
        """No tokenizer makes more tokens than there are bytes, and a cache write may cost more than plain input."""
        plain = self.cost(provider, Tokens(request_bytes, completion))
        written = self.cost(provider, Tokens(request_bytes, completion, written=request_bytes))
        return None if plain is None or written is None else max(plain, written)

    def _listed(self, provider: Provider, tokens: Tokens) -> float | None:
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=tokens.prompt,
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.written,
            output_tokens=tokens.completion,
        )
        # An unknown server is priced by the model's name, which does not lead the table to OpenAI's embeddings.
        for vendor in (provider.vendor,) if provider.vendor else (None, "openai"):
            with suppress(LookupError):
                return float(calc_price(usage, provider.model, provider_id=vendor).total_price)
        self._unlisted.add(provider.model)
        return None

"""Dollars for tokens, from an offline table that the user can override. An unknown price is None, never 0."""

import asyncio
import time
from decimal import Decimal
from functools import cache
from pathlib import Path

from pydantic import Field, RootModel

from benchseal.base.config import load_yaml, validate
from benchseal.base.console import say_once
from benchseal.gateway.calls import EMBEDDINGS, Call
from benchseal.gateway.providers.mock import CHARACTERS_PER_TOKEN
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.providers.tokens import Tokens, stated_cost, tokens_in
from benchseal.gateway.usage import Usage
from benchseal.model import Value

_BAND = 16_000


class Price(Value):
    """US dollars for a million tokens, and for each call."""

    input: float = Field(ge=0)
    output: float | None = Field(None, ge=0)  # a free model and one for embeddings need none
    cached_input: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)
    call: float = Field(0, ge=0)

    def of(self, tokens: Tokens) -> float:
        return (
            self.call
            + (
                (tokens.prompt - tokens.cached - tokens.written) * self.input
                + tokens.cached * (self.input if self.cached_input is None else self.cached_input)
                + tokens.written * (self.input if self.cache_write is None else self.cache_write)
                + tokens.completion * (self.output or 0)
            )
            / 1e6
        )


class Prices:
    def __init__(self, path: Path | None = None) -> None:
        self._own: dict[str, Price] = {}
        if path:
            document, line_of = load_yaml(path)
            self._own = validate(document, RootModel[dict[str, Price]], str(path), line_of).root

    def cost(self, provider: Provider, tokens: Tokens) -> float | None:
        if provider.backend == "mock":
            return 0.0
        price = self._own.get(provider.model) or _listed_price(provider.model, provider.vendor, tokens.prompt)
        if price and price.input and price.output is None and tokens.completion:
            say_once(f"--prices gives {provider.model} no `output`, so its cost is unknown. Add it, even if it is 0.")
            return None
        return price.of(tokens) if price else None

    def usage(self, provider: Provider, tokens: Tokens) -> Usage:
        return Usage(
            requests=1,
            prompt_tokens=tokens.prompt,
            cached_tokens=tokens.cached,
            completion_tokens=tokens.completion,
            cost_usd=self.cost(provider, tokens),
        )

    def billed(self, provider: Provider, body: object) -> Usage | None:
        """The usage that a reply or an error states."""
        if not (isinstance(body, dict) and (tokens := tokens_in(body))):
            return None
        usage, stated = self.usage(provider, tokens), stated_cost(body)
        return usage if stated is None else usage.model_copy(update={"cost_usd": stated})

    def unstated(self, provider: Provider, call: Call) -> Usage:
        """For a reply with no usage. Embeddings bill their input alone, so that can be estimated. Reasoning cannot."""
        if call.route != EMBEDDINGS:
            return Usage(requests=1, cost_usd=0.0 if self.cost(provider, Tokens(1, 1)) == 0 else None)
        tokens = _estimated_tokens(call.request().get("input"))
        return self.usage(provider, Tokens(tokens, 0)).model_copy(update={"estimated_tokens": tokens})

    def preload(self, *providers: Provider) -> None:
        """The table takes a while to load. A thread does that once the first sandbox is on its way."""

        def load(provider: Provider) -> None:
            time.sleep(0.05)  # in the thread: a timer could fire after a short run has shut the threads down
            self.cost(provider, Tokens(1, 0))

        for provider in providers:
            asyncio.get_running_loop().run_in_executor(None, load, provider)

    def worst_cost(self, provider: Provider, request_bytes: int, completion: int) -> float | None:
        """No tokenizer makes more tokens than there are bytes, and a cache write may cost more than plain input."""
        plain = self.cost(provider, Tokens(request_bytes, completion))
        written = self.cost(provider, Tokens(request_bytes, completion, written=request_bytes))
        return None if plain is None or written is None else max(plain, written)


def _estimated_tokens(given: object) -> int:
    """Of a text, a token's id, or lists of those."""
    if isinstance(given, list):
        return sum(map(_estimated_tokens, given))
    return -(-len(given.encode()) // CHARACTERS_PER_TOKEN) if isinstance(given, str) else 1


def _listed_price(model: str, vendor: str | None, prompt: int) -> Price | None:
    """Asking the table about every call would cost more CPU than the call, and rates rise with length only rarely."""
    start = prompt // _BAND * _BAND
    lowest, highest = _rates(model, vendor, start or 1), _rates(model, vendor, start + _BAND)
    return lowest if lowest == highest else _rates(model, vendor, prompt or 1)


@cache
def _rates(model: str, vendor: str | None, prompt: int) -> Price | None:
    import genai_prices

    def dollars(**tokens: int) -> Decimal:
        return genai_prices.calc_price(genai_prices.Usage(**tokens), model, provider_id=vendor).total_price

    def rate(amount: Decimal) -> float:
        return float(amount * 1_000_000 / prompt)

    try:
        fee, plain = dollars(input_tokens=0), dollars(input_tokens=prompt)
    except LookupError:
        # An unknown server is priced by the model's name, which does not lead the table to OpenAI's embeddings.
        return None if vendor else _rates(model, "openai", prompt)
    return Price(
        input=rate(plain - fee),
        cached_input=rate(dollars(input_tokens=prompt, cache_read_tokens=prompt) - fee),
        cache_write=rate(dollars(input_tokens=prompt, cache_write_tokens=prompt) - fee),
        output=rate(dollars(input_tokens=prompt, output_tokens=prompt) - plain),
        call=float(fee),
    )

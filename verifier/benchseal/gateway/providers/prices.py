"""Dollars for tokens, from an offline table that the user can override. An unknown price is None, never 0."""

import asyncio
import time
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, partial
from pathlib import Path

from pydantic import Field, RootModel

from benchseal.base.config import load_yaml, validate
from benchseal.base.console import say_once
from benchseal.gateway.call_limits import ServiceTier
from benchseal.gateway.calls import EMBEDDINGS, Call, inputs_to_embed
from benchseal.gateway.providers.habits import makers_name
from benchseal.gateway.providers.mock import CHARACTERS_PER_TOKEN
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.providers.served_model import ServedModel
from benchseal.gateway.providers.tokens import Tokens
from benchseal.gateway.usage import Usage
from benchseal.model import Value

_BAND = 16_000  # tokens
_PERIOD_SECONDS = 1800  # prices that depend on the time of day change on the half hour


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

    def cost(self, model: ServedModel, tokens: Tokens, when: float | None = None) -> float | None:
        """At the model's tier, and at the Unix time `when` or now."""
        provider = model.provider
        if provider.is_offline:
            return 0.0
        price = self._own.get(provider.model) or _listed_price(model, tokens.prompt, when or time.time())
        if price and price.input and price.output is None and tokens.completion:
            say_once(f"--prices gives {provider.model} no `output`, so its cost is unknown. Add it, even if it is 0.")
            return None
        return price.of(tokens) if price else None

    def usage(self, model: ServedModel, tokens: Tokens) -> Usage:
        return Usage(
            requests=1,
            prompt_tokens=tokens.prompt,
            cached_tokens=tokens.cached,
            completion_tokens=tokens.completion,
            cost_usd=self.cost(model, tokens) if tokens.stated_cost is None else tokens.stated_cost,
        )

    def unstated(self, model: ServedModel, call: Call) -> Usage:
        """For a reply with no usage. Embeddings bill their input alone, so that can be estimated. Reasoning cannot."""
        if call.route != EMBEDDINGS:
            return Usage(requests=1, cost_usd=0.0 if self.cost(model, Tokens(1, 1)) == 0 else None)
        tokens = sum(map(_estimated_tokens, inputs_to_embed(call.request())))
        return self.usage(model, Tokens(tokens, 0)).model_copy(update={"estimated_tokens": tokens})

    def has_flex(self, provider: Provider) -> bool | None:
        """Whether the table knows a cheaper flex tier of the model. None if it does not know the model."""
        if provider.backend != "openai":
            return False
        name, period = makers_name(provider.model) or provider.model, int(time.time() // _PERIOD_SECONDS)
        usual, flex = (_rates(name, None, tier, period, 1) for tier in (None, "flex"))
        return flex.input < usual.input if flex and usual else None

    def served(self, provider: Provider, tier: ServiceTier | None) -> ServedModel:
        """The model at that tier, unless it is known to lack it. A provider would refuse every such request."""
        return ServedModel(provider, tier if tier and self.has_flex(provider) is not False else None)

    def preload(self, model: ServedModel) -> None:
        """Load the table in a thread, once the model's first call has had time to go out."""

        def load() -> None:
            time.sleep(0.02)  # in the thread: a timer could fire after a short run has shut the threads down
            self.cost(model, Tokens(1, 0))

        asyncio.get_running_loop().run_in_executor(None, load)

    def worst_cost(self, model: ServedModel, request_bytes: int, completion: int) -> float | None:
        """The most that a call could cost. No tokenizer makes more tokens than there are bytes.

        A cache write may cost more than plain input, and a dearer hour may begin while the call is open.
        """
        costs = [
            self.cost(model, Tokens(request_bytes, completion, written=written), time.time() + delay)
            for written in (0, request_bytes)
            for delay in (0, _PERIOD_SECONDS)
        ]
        return None if None in costs else max(cost or 0.0 for cost in costs)


def _estimated_tokens(given: str | list[int]) -> int:
    return -(-len(given.encode()) // CHARACTERS_PER_TOKEN) if isinstance(given, str) else len(given)


def _listed_price(model: ServedModel, prompt: int, when: float) -> Price | None:
    """Asking the table about every call would cost more CPU than the call, and rates rise with length only rarely."""
    rates = partial(_rates, model.name, model.provider.vendor, model.tier, int(when // _PERIOD_SECONDS))
    start = prompt // _BAND * _BAND
    lowest, highest = rates(start or 1), rates(start + _BAND)
    return lowest if lowest == highest else rates(prompt or 1)


@cache
def _rates(model: str, vendor: str | None, tier: str | None, period: int, prompt: int) -> Price | None:
    import genai_prices

    def dollars(**tokens: int) -> Decimal:
        return genai_prices.calc_price(
            genai_prices.Usage(**tokens),
            model,
            provider_id=vendor,
            genai_request_timestamp=datetime.fromtimestamp(period * _PERIOD_SECONDS, UTC),
            price_context={"service_tier": tier} if tier else None,
        ).total_price

    def rate(amount: Decimal) -> float:
        return float(amount * 1_000_000 / prompt)

    try:
        fee, plain = dollars(input_tokens=0), dollars(input_tokens=prompt)
    except LookupError:
        if (bare := makers_name(model)) and bare != model:
            return _rates(bare, vendor, tier, period, prompt)
        # An unknown server is priced by the model's name, which does not lead the table to OpenAI's embeddings.
        return None if vendor else _rates(model.removeprefix("openai/"), "openai", tier, period, prompt)
    return Price(
        input=rate(plain - fee),
        cached_input=rate(dollars(input_tokens=prompt, cache_read_tokens=prompt) - fee),
        cache_write=rate(dollars(input_tokens=prompt, cache_write_tokens=prompt) - fee),
        output=rate(dollars(input_tokens=prompt, output_tokens=prompt) - plain),
        call=float(fee),
    )

"""When a call to a model is tried again, after how long, and what the user is told meanwhile."""

import time
from collections import defaultdict, deque
from statistics import fmean

from benchseal.base.console import say
from benchseal.gateway.calls import CHAT, Call, OutageError, Reply, StopError
from benchseal.gateway.providers.faults import Retryable, pause
from benchseal.gateway.providers.mock import CHARACTERS_PER_TOKEN
from benchseal.gateway.providers.network import GivenUp
from benchseal.gateway.providers.served_model import ServedModel
from benchseal.gateway.routes import CHAT_ROUTES

_MOST_GIVEN_UP = 3  # each has taken the whole time limit or a reply's whole size
_MOST_MALFORMED = 3  # each is billed
_FLEX_PATIENCE = 6  # times as many tries: about 45 minutes by default


class Retries:
    """What the calls of a run share."""

    def __init__(self, most: int, questions: int) -> None:
        self.most, self._questions = most, questions
        # The tokens of the latest calls, as a rate limit counts them.
        self.sizes: dict[ServedModel, deque[int]] = defaultdict(lambda: deque(maxlen=256))
        self._forecast_for: set[ServedModel] = set()
        self._told_at = 0.0

    def tell(self, model: ServedModel, fault: Retryable, seconds: float) -> None:
        """A rate limit is explained once. Other long waits are named now and then."""
        host = model.provider.host
        if fault.limit and model not in self._forecast_for:
            self._forecast_for.add(model)
            forecast = fault.limit.forecast(fmean(self.sizes[model]), self._questions)
            say(f"For {model.provider.model}, {host} {forecast} The run keeps to that, and can be stopped and resumed.")
        elif not fault.limit and seconds > 3 and time.monotonic() - self._told_at > 10:
            self._told_at = time.monotonic()
            say(f"{host}: {fault.cause}. Trying again in {seconds:.0f} s.")


class Tries:
    """The failed tries of one call."""

    def __init__(self, retries: Retries, call: Call, model: ServedModel, most_output_tokens: int) -> None:
        self._retries, self._call, self._model = retries, call, model
        retries.sizes[model].append(max(len(call.body) // CHARACTERS_PER_TOKEN, most_output_tokens))
        self._began = self._last_sent = time.monotonic()
        self._failed = self._given_up = self._malformed = 0

    def after(self, fault: Retryable, sent: float) -> Reply | None:
        """Counts a try. If none is left, returns the reply that stands for the model's own failure, or raises."""
        provider, most = self._model.provider, self._retries.most
        most *= _FLEX_PATIENCE if self.is_flex_busy(fault) else 1
        if (fault.rate_limited or self.is_flex_busy(fault)) and self._model.answered_at > self._last_sent:
            self._failed = 0  # other calls get through, so this one is only waiting for its turn
        self._last_sent = sent
        self._failed += 1
        self._given_up += isinstance(fault, GivenUp)
        self._malformed += fault.by_model
        if fault.by_model and (self._malformed == _MOST_MALFORMED or self._failed >= most):
            route = CHAT_ROUTES.get(self._call.route, CHAT_ROUTES[CHAT])
            return Reply(200, route.reply(provider.model, "", 0, 0, "failed"), problem="malformed")
        if self._failed < most and self._given_up < _MOST_GIVEN_UP:
            return None
        advice = "Check it and the base URL"
        if fault.rate_limited or self.is_flex_busy(fault):
            cure = "Drop --service-tier" if self.is_flex_busy(fault) else "Check the account's limits"
            advice = f"{cure}, or go on later with --resume"
        failure = f"{provider.host} failed {self._failed} times in a row ({fault.cause})."
        is_down = most > 1 and (fault.rate_limited or self._model.answered_at < self._began)
        raise (StopError if is_down else OutageError)(f"{failure} {advice}.")

    def is_flex_busy(self, fault: Retryable) -> bool:
        """Whether the flex tier has no capacity to spare, which is normal there and no limit of the account."""
        return bool(self._model.asked_tier and fault.busy and not fault.limit)

    def pause_after(self, fault: Retryable) -> float:
        """A server that has never answered, and does not say that it is busy, is more likely set up wrongly."""
        longest = 60 if fault.rate_limited else 30 if fault.busy or self._model.answered_at else 0.5
        seconds = pause(fault, self._failed, longest)
        self._retries.tell(self._model, fault, seconds)
        return seconds

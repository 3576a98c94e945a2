"""A zero needs proof: the one place that decides whether an attempt's failed calls count against the harness.

Only a failure that `faults` and `replies` recognise gets this far. Any other has already ended its attempt.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from benchseal.gateway.calls import EMBEDDINGS, VOID, Problem, Reply, Role, role_of
from benchseal.gateway.providers.replies import flaw_in, has_answer
from benchseal.gateway.routes import MODEL_ROUTES

Kind = Problem | Literal["unanswered"]

_PATIENCE = 32  # failed calls, before a run that has had no usable reply is stopped
_PATIENCE_IN_ATTEMPTS = 3  # for refusals, which cost nothing and may come from one conversation's length or words
_ADVICE: dict[Kind, str] = {
    "too_long": "The prompts are too long for the model. Use a model or a server setting with a larger context",
    "truncated": "The server read only part of a request. Raise its context length (Ollama: OLLAMA_CONTEXT_LENGTH)",
    "filtered": "The provider's content filter stops the requests. Change the filter, or use another provider",
    "cut_off": "The replies reach the limit on output tokens before any answer. Raise it, or use another model",
    "empty": "The replies are empty. Check the model and the server's chat template",
    "malformed": "The model writes malformed tool calls. Use another model, or a harness that needs no tools",
    "rejected": "The provider calls the requests invalid. Change what it names, or use another model or server",
    "unanswered": "The harness stopped waiting for the provider. Check the provider, or let the harness wait longer",
    "not_allowed": "The gateway refused the requests. Check --model, --memory-model and --embedding-model",
}


@dataclass(frozen=True)
class Failure:
    """A call that gave no usable reply."""

    role: Role
    problem: Kind
    words: str = ""  # of the error, where there was one
    is_repeat: bool = False  # the same request failed in the same way, measured, in the run whose calls are reused

    def __str__(self) -> str:
        return f"{_ADVICE[self.problem]}{f' ({self.words})' if self.words else ''}."


class FailedCalls:
    """Those of one attempt. The first of each kind is enough."""

    def __init__(self) -> None:
        self._first: dict[tuple[Role, Kind, bool], Failure] = {}

    def add(self, failure: Failure) -> None:
        self._first.setdefault((failure.role, failure.problem, failure.is_repeat), failure)

    def __iter__(self) -> Iterator[Failure]:
        return iter(self._first.values())


def failure_in(route: str, reply: Reply) -> Failure | None:
    """It reads the reply itself too, since the first release recorded some useless ones with no `problem`."""
    if reply.problem in VOID or not (route in MODEL_ROUTES or reply.problem == "not_allowed"):
        return None
    role = role_of(route, reply.for_memory)
    if reply.status != 200:
        return Failure(role, reply.problem or "rejected", str(reply.body["error"]["message"]))
    is_usable = not flaw_in(route, reply.body) and (route == EMBEDDINGS or has_answer(route, reply.body))
    return None if is_usable and reply.problem in (None, "cut_off") else Failure(role, reply.problem or "empty")


class Proof:
    """What the calls of a whole run show. Each model is judged apart: embeddings prove nothing about the chat model.

    A reused reply does not show that the provider works now, so it is proof only for a failure of its own run.
    """

    def __init__(self, bundled: bool, failed_before: Container[tuple[str, Kind]] = ()) -> None:
        self._failed_before = failed_before  # by the hash of the request
        self._reused: set[Role] = set()
        self._bundled = bundled  # we wrote the requests, so an invalid one is our fault
        self._served: set[Role] = set()
        self._failures: dict[Role, Counter[Kind]] = defaultdict(Counter)
        self._attempts: dict[Role, set[FailedCalls]] = defaultdict(set)
        self._patience, self._patience_in_attempts = _PATIENCE, _PATIENCE_IN_ATTEMPTS

    def add(self, route: str, reply: Reply, attempt: FailedCalls, sha256: str = "", reused: bool = False) -> None:
        role, failure = role_of(route, reply.for_memory), failure_in(route, reply)
        if failure and (sha256, failure.problem) in self._failed_before:
            attempt.add(replace(failure, is_repeat=True))
        elif failure:
            attempt.add(failure)
            self._failures[role][failure.problem] += 1
            self._attempts[role].add(attempt)
        elif route in MODEL_ROUTES and reply.problem not in VOID:
            (self._reused if reused else self._served).add(role)

    def has_served(self, role: Role) -> bool:
        return bool(self._served) if role == "other" else role in self._served

    def resume(self) -> None:
        """Goes further than the last try did, so that a run whose first calls happen to fail can still finish."""
        self._patience += 2 * sum(failures.total() for failures in self._failures.values())
        self._patience_in_attempts += 2 * max(map(len, self._attempts.values()), default=0)
        self._failures.clear()
        self._attempts.clear()

    def doubt(self, attempt: FailedCalls, harness_failed: bool) -> str | None:
        """Why the attempt is not measured, as far as the run has come. A later call can only lift a doubt."""
        for failure in attempt:
            if self._is_ours(failure.problem):
                return f"A request of a bundled harness was refused. {failure}"
            if failure.problem == "truncated":
                return str(failure)
            if failure.is_repeat and (self._reused if failure.role == "other" else failure.role in self._reused):
                continue
            # A harness that asked for what the run does not allow, and then did without it, is measured.
            if not self.has_served(failure.role) and (harness_failed or failure.role != "other"):
                calls = {"embedding": "call for embeddings", "memory": "call to --memory-model"}.get(
                    failure.role, "call"
                )
                return f"No {calls} gave a usable reply. {failure}"
        return None

    def reason_to_stop(self, role: Role) -> str | None:
        """The first calls have all failed, so the rest would only cost time and money."""
        failures = self._failures[role]
        if self.has_served(role) or failures.total() < self._patience:
            return None
        (problem, _), *_ = failures.most_common(1)
        if not self._is_ours(problem):
            is_free = problem in ("too_long", "filtered", "rejected")
            if role == "other" or (is_free and len(self._attempts[role]) < self._patience_in_attempts):
                return None
        example = next(failure for attempt in self._attempts[role] for failure in attempt if failure.problem == problem)
        return f"None of the first {failures.total():,} calls gave a usable reply. {example}"

    def _is_ours(self, problem: Kind) -> bool:
        return self._bundled and problem in ("rejected", "not_allowed")

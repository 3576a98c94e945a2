"""How long one recall may take, so that one that hangs costs its own question and no other."""

from benchseal.gateway.clock import Clock

_SHARE_OF_THE_TIME, _LEAST_SECONDS = 1 / 30, 5
_TIMES_THE_SLOWEST = 10
_MOST_LOST_IN_A_ROW = 5


class Patience:
    """The recalls of one attempt. Time spent waiting for the gateway does not count."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._usual = max(clock.left * _SHARE_OF_THE_TIME, _LEAST_SECONDS)
        self._slowest: float | None = None
        self._lost_in_a_row = 0

    @property
    def seconds(self) -> float:
        """The first recall gets longer, since it may load a model or build an index."""
        half = self._clock.left / 2
        return half if self._slowest is None else min(half, max(self._usual, self._slowest * _TIMES_THE_SLOWEST))

    @property
    def has_run_out(self) -> bool:
        """Whether the memory seems broken for good. It is then given no more time, and no new process."""
        return self._lost_in_a_row >= _MOST_LOST_IN_A_ROW

    def note_reply(self, seconds: float) -> None:
        self._slowest, self._lost_in_a_row = max(self._slowest or 0, seconds), 0

    def note_loss(self, left_before: float) -> None:
        """A recall hung or crashed. The time that it took is given back."""
        self._slowest = self._slowest or 0
        self._lost_in_a_row += 1
        if not self.has_run_out and self._clock.left < left_before:
            self._clock.extend(left_before - self._clock.left)

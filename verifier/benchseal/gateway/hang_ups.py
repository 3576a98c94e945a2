"""Notice that a harness went without a reply because its own time-out was shorter than the wait for the provider."""

_NOTICED_SECONDS = 1.0
_LONG_SECONDS = 30.0


class HangUps:
    """A process also hangs up as it ends. So a short wait counts only if the harness went on to make other calls."""

    def __init__(self) -> None:
        self._calls = 0
        self._unanswered: dict[object, tuple[float, int]] = {}  # by request: the wait, and the calls made by then

    def asked(self) -> None:
        self._calls += 1

    def hung_up(self, request: object, waited: float) -> None:
        if waited >= _NOTICED_SECONDS:
            self._unanswered.setdefault(request, (waited, self._calls))

    def answered(self, request: object) -> None:
        self._unanswered.pop(request, None)

    def doubt(self) -> str | None:
        """Why the attempt's score would depend on how fast the provider is."""
        for waited, calls_by_then in self._unanswered.values():
            if waited >= _LONG_SECONDS or self._calls > calls_by_then:
                return (
                    f"The harness stopped waiting for the provider after {waited:.0f} s, and went without the reply. "
                    "Turn off the time-out of its client, or lower --concurrency."
                )
        return None

"""calls.jsonl: every call of an attempt, a line each, written as it completes."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

from pydantic import Field, ValidationError
from pydantic_core import to_json

from benchseal.base import storage
from benchseal.gateway.calls import CHARGE, REFUSED, VOID, Call, Problem, Reply
from benchseal.gateway.hashes import BLOCK, Prefix
from benchseal.gateway.migrations import changes_to_call
from benchseal.gateway.proof import failure_in
from benchseal.gateway.usage import Usage
from benchseal.model import Backend, Stored, Value

Phase = Literal["prepare", "answer", "cleanup", "judge"]

_LONG_LINE_BYTES = 1 << 18

Seconds = Annotated[float, Field(ge=0, le=1e11)]


class SharedBody(Value):
    """A request's body: the first `shared` bytes of the earlier request `base`, and then `rest`."""

    base: str | None = None
    shared: int = 0
    rest: str
    encoding: Literal["utf-8", "latin-1"] = "utf-8"


class Origin(Value):
    """Who answered a model call and how fast, in the run that paid for it."""

    backend: Backend
    server: str | None = None  # `Provider.server`; a call without it is never reused
    seconds: Seconds | None = None  # that the provider took
    waited: tuple[Seconds, Seconds] | None = None  # from when to when, in Unix time, with queues and retries
    reused: bool = False


class RecordedCall(Stored):
    """A line of calls.jsonl: a call with its reply, or under the route `CHARGE` a cost that no reply carries."""

    format: Literal[1, 2, 3] = 3  # type: ignore[assignment]
    sha256: str
    route: str
    phase: Phase
    status: int
    problem: Problem | None = None
    usage: Usage
    reply: Any
    request: SharedBody | None = None
    for_memory: bool = False  # it went to --memory-model
    origin: Origin | None = None
    assumed_usd: float = Field(0, ge=0)  # what a budget counts beyond `usage`, where the provider did not say

    @property
    def was_forwarded(self) -> bool:
        """Whether it is a call that went on to a model or a store, and not a line that the gateway wrote alone."""
        return self.route not in (REFUSED, CHARGE) and self.problem != "injected"

    def as_reply(self) -> Reply:
        return Reply(self.status, self.reply, self.usage, self.problem, for_memory=self.for_memory)


class Record:
    """The calls so far, found by the hash of their request. With no path, nothing is written."""

    def __init__(
        self, path: Path | None = None, earlier: Iterable[RecordedCall] = (), reusable: Iterable[RecordedCall] = ()
    ) -> None:
        """`earlier` calls are on another record of this run. `reusable` ones are another run's, and are copied."""
        self._reusable: dict[tuple[str | None, str], tuple[Reply, Origin]] = {
            (call.origin.server, call.sha256): (call.as_reply(), call.origin.model_copy(update={"reused": True}))
            for call in reusable
            if call.origin and call.origin.backend != "mock"
        }
        self._path = path
        self._file: BinaryIO | None = None
        self._replies = {call.sha256: call.as_reply() for call in earlier}
        self._first_with: dict[Prefix, str] = {}
        if path and path.exists():
            self._replies |= {call.sha256: call.as_reply() for call in read_calls(path) if call.problem not in VOID}
            os.truncate(path, path.read_bytes().rfind(b"\n") + 1)  # a kill can leave half a line

    @classmethod
    def for_another_try(cls, path: Path, reusable: Iterable[RecordedCall] = ()) -> "Record":
        """Usable replies are served again. A call that failed is made anew, since its cause may have been mended."""
        if any(failure_in(call.route, call.as_reply()) for call in read_calls(path)):
            with storage.replacing(path) as file:
                for call in read_calls(path):
                    changes = {"format": 3, "problem": "superseded"} if failure_in(call.route, call.as_reply()) else {}
                    file.write(to_json(call.model_copy(update=changes)) + b"\n")
        return cls(path, reusable=reusable)

    @property
    def is_kept(self) -> bool:
        return self._path is not None

    def find(self, call: Call) -> Reply | None:
        return self._replies.get(call.sha256)

    def take_reusable(self, call: Call, server: str) -> tuple[Reply, Origin] | None:
        """Each is given once, so that a reply which turns out to be of no use is then asked for anew."""
        return self._reusable.pop((server, call.sha256), None)

    def add(self, call: Call, reply: Reply, phase: Phase, origin: Origin | None = None) -> None:
        if reply.problem not in VOID:
            self._replies[call.sha256] = reply
        if not self._path:
            return
        line = RecordedCall(
            origin=origin,
            for_memory=reply.for_memory,
            sha256=call.sha256,
            route=call.route,
            phase=phase,
            status=reply.status,
            problem=reply.problem,
            usage=reply.usage,
            reply=reply.body,
            request=None if phase == "judge" else self._share(call),  # a judge's follows from its prompt
        )
        self._write(line)

    def add_charge(self, call: Call, phase: Phase, usage: Usage, assumed_usd: float = 0.0) -> None:
        """Records what a try of no use was billed, or what a budget assumes where the provider did not say."""
        line = RecordedCall(
            sha256="",
            route=CHARGE,
            phase=phase,
            status=0,
            usage=usage,
            reply=None,
            for_memory=call.role == "memory",
            assumed_usd=assumed_usd,
        )
        try:
            self._write(line)
        finally:
            self._close_file()  # a cancelled call is charged after its client has closed

    def _write(self, line: RecordedCall) -> None:
        if not self._path:
            return
        try:
            if not self._file:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self._path.open("ab")
            self._file.write(to_json(line) + b"\n")
            self._file.flush()
        except OSError:
            self._path = None  # nothing may follow half a line
            raise

    def close(self) -> None:
        self._close_file()
        self._first_with.clear()  # it is large, and a finished attempt may wait long for the garbage collector

    def _close_file(self) -> None:
        if self._file:
            with suppress(OSError):  # `add` has reported it
                self._file.close()
            self._file = None

    def _share(self, call: Call) -> SharedBody:
        blocks = next((n for n in range(len(call.prefixes), 0, -1) if call.prefixes[n - 1] in self._first_with), 0)
        base, shared = self._first_with[call.prefixes[blocks - 1]] if blocks else None, blocks * BLOCK
        self._first_with |= dict.fromkeys(call.prefixes[blocks:], call.sha256)
        while 0 < shared < len(call.body) and call.body[shared] & 0xC0 == 0x80:  # inside a UTF-8 character
            shared -= 1
        try:
            return SharedBody(base=base, shared=shared, rest=call.body[shared:].decode())
        except UnicodeDecodeError:
            return SharedBody(base=base, shared=shared, rest=call.body[shared:].decode("latin-1"), encoding="latin-1")


def read_calls(path: Path) -> Iterator[RecordedCall]:
    if not path.exists():
        return
    with path.open("rb", buffering=_LONG_LINE_BYTES) as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                return
            try:
                call = RecordedCall.model_validate_json(line)
            except ValidationError:  # the slower reader tells a damaged line from a newer one
                call = storage.parse(line, RecordedCall, f"{path}, line {number}")
            changes = changes_to_call(call.format, call.route, call.status, call.reply)
            yield call.model_copy(update=changes) if changes else call


def usage_in(records: Iterable[Path]) -> Usage:
    return sum((call.usage for path in records for call in read_calls(path)), Usage())


def with_requests(calls: Iterable[RecordedCall]) -> Iterator[tuple[RecordedCall, bytes]]:
    """Each call with the body of its request, put together again."""
    bodies: dict[str, SharedBody] = {}
    for call in calls:
        if call.request is None:
            continue
        bodies.setdefault(call.sha256, call.request)
        pieces, length, piece = [], None, call.request
        while True:
            pieces.append(
                piece.rest.encode(piece.encoding)[: None if length is None else max(0, length - piece.shared)]
            )
            length = piece.shared if length is None else min(length, piece.shared)
            if not length or piece.base not in bodies or len(pieces) > len(bodies):
                break
            piece = bodies[piece.base]
        yield call, b"".join(reversed(pieces))

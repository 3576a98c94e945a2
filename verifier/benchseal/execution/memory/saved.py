"""What is known about a saved ingest, and whether a new process still holds it.

A memory survives in its pickled variables, in its files, or in a remote store. One recall, the probe, tells if it did.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchseal.base import storage
from benchseal.errors import BenchsealError
from benchseal.execution.memory.operations import OWN_FOLDER, Recall, Reply
from benchseal.model import Session, Stored

_PROBE_HITS, _PROBE_CHARACTERS = 5, 500  # a turn can be longer than an embedding model or a store takes as a query
_FILE = Path(OWN_FOLDER, "ingest.json")


class SavedIngest(Stored):
    """.harness/ingest.json in a memory's state."""

    free: bool  # the ingest called no model and no service, so it can simply be made again
    is_saved: bool = False
    left_out: tuple[str, ...] = ()  # variables that could not be pickled
    probed: tuple[str, ...] | None = None  # hashes of what the probe recalled. None if it was not made

    @classmethod
    def read(cls, state: Path) -> "SavedIngest":
        return storage.load_optional(state / _FILE, cls) or cls(free=False)

    def write(self, state: Path) -> None:
        with suppress(BenchsealError, OSError):  # the memory may have put something in its way
            storage.write(state / _FILE, self.model_dump_json(), durable=False)

    def is_met_by(self, found: tuple[str, ...], again: tuple[str, ...], *, has_store: bool) -> bool:
        """Whether two probes of a restored memory show that it holds the ingest."""
        if self.probed is None:
            return bool(found) and not self.free
        if not self.probed:  # there is nothing to compare, so all of it must have been in what was saved
            return not (found or self.left_out or has_store)
        # A model or a service need not repeat itself, so only a steady difference counts.
        return found == self.probed if self.free else self.probed[0] in found or found != again

    def why_lost(self) -> str:
        hint = f" These variables cannot be pickled: {', '.join(self.left_out)}." if self.left_out else ""
        return f"In a new process, the memory does not recall what it retained.{hint}"


def probe(sessions: Sequence[Session], user: str) -> Recall:
    """With a long turn, and a late one, because a memory that has lost its index tends to return the first turns."""
    texts = [turn.text for session in sessions for turn in session.turns]
    return Recall(max(texts[len(texts) // 2 :], key=len, default="")[:_PROBE_CHARACTERS] or "?", _PROBE_HITS, user)


def hashes(reply: Reply) -> tuple[str, ...]:
    return tuple(storage.sha256(hit.text or " ".join(hit.ids))[:16] for hit in reply.hits)

"""Keep a memory alive from `prepare` to `answer`, and notice when it did not survive.

A memory survives in its pickled variables, in its files under BENCHSEAL_STATE, or in a remote store. One recall, the
probe, tells whether it did. If not, an ingest that was free is repeated in each process, and any other is an error.
"""

import gc
import json
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from memory_plugin import Plugin
from memory_snapshot import Snapshot, restore

from kit.memory import Hit, Session, StoreError
from kit.task import load_conversation, state_folder

OWN_FOLDER = ".harness"  # the rest of the state folder is the memory's
PROBE_HITS, PROBE_CHARACTERS = 5, 500  # a turn can be longer than an embedding model or a store takes as a query

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Primed:
    """What `prepare` found out. The file is there only after a whole ingest."""

    free: bool  # the ingest called no model and no service
    probe: str  # a turn's text
    expected: list[str]  # what the memory recalled for it
    left_out: list[str]  # variables that could not be pickled
    ingest_again: bool = False
    probe_first: bool = False

    @classmethod
    def load(cls) -> Self:
        if not own_file("primed.json").is_file():
            raise StoreError("The state folder holds no finished ingest, so no question is put to the memory.")
        return cls(**json.loads(own_file("primed.json").read_bytes()))

    def is_met_by(self, plugin: Plugin) -> bool:
        found = _probe(plugin, self.probe)
        if self.free:
            return found == self.expected
        # A model or a service need not repeat itself, so only a steady difference counts.
        return not self.expected or self.expected[0] in found or found != _probe(plugin, self.probe)

    def lost(self) -> StoreError:
        hint = f" These variables cannot be pickled: {', '.join(self.left_out)}." if self.left_out else ""
        return StoreError(
            f"The memory no longer recalls what it retained, so no question is put to it.{hint} Keep data in "
            "picklable attributes, under BENCHSEAL_STATE or in a service, and delete it in cleanup(), not close()."
        )


def prime(settings: Settings) -> None:
    was_free = _watch_for_calls()
    plugin = _ingested(settings)
    snapshot, files, probe = Snapshot(plugin), _files(state_folder()), _a_long_late_turn()
    expected = _probe(plugin, probe)
    primed = Primed(was_free(), probe, expected, snapshot.left_out)
    recall_writes = files != _files(state_folder())
    _discard(plugin)

    plugin = Plugin(settings)
    new = Snapshot(plugin)
    if not _survives(plugin, snapshot, new, primed):
        if not primed.free:
            raise primed.lost()
        print("This memory cannot be saved, so each answering process ingests the conversation again.")
        primed = replace(primed, ingest_again=True)
    elif primed.free and recall_writes:  # leave no trace of the probe
        _clear_memory_files()
        plugin = _ingested(settings)
        _save("variables.pickle", Snapshot(plugin).changes_from(new))
        _discard(plugin)
    # Temporary files do not reach `answer`, and may be part of the store.
    primed = replace(primed, probe_first=bool(_files(Path(os.environ["TMPDIR"]))))
    _save("primed.json", json.dumps(asdict(primed)).encode())


def _watch_for_calls() -> Callable[[], bool]:
    """The result tells whether, so far, no model and no service can have been called."""
    signs = [name for name in os.environ if name.startswith("BENCHSEAL_SERVICE_")]

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        """What another process calls cannot be seen, so it is enough that one is handed the gateway's address."""
        if event == "socket.connect" or (event == "subprocess.Popen" and "OPENAI_BASE_URL" in (arguments[3] or ())):
            signs.append(event)

    sys.addaudithook(watch)
    return lambda: not signs


def _a_long_late_turn() -> str:
    """Late, because a memory that has lost its index tends to return the first turns."""
    texts = [turn.text for session in load_conversation().sessions for turn in session.turns]
    return max(texts[len(texts) // 2 :], key=len, default="")[:PROBE_CHARACTERS]


def _survives(plugin: Plugin, snapshot: Snapshot, new: Snapshot, primed: Primed) -> bool:
    """Rehearse what `answer` will do."""
    try:
        changes = snapshot.changes_from(new)
        restore(plugin, changes)
        _save("variables.pickle", changes)
        unproven = primed.free and primed.left_out and not primed.expected
        return primed.is_met_by(plugin) and not unproven
    except Exception:
        if primed.free:
            return False
        raise
    finally:
        _discard(plugin)


class Store:
    """The primed memory, in an answering process."""

    def __init__(self, settings: Settings, *, primed: bool, save_changes: bool) -> None:
        self._settings = settings
        self._primed = Primed.load() if primed else Primed(True, "", [], [], ingest_again=True)
        self._checked = False
        self._new: Snapshot | None = None
        if self._primed.ingest_again:
            self._ingest_again()
            return
        self._plugin = Plugin(settings)
        self._new = Snapshot(self._plugin) if save_changes else None
        restore(self._plugin, own_file("variables.pickle").read_bytes())
        if self._primed.probe_first:
            self._check(self._primed.is_met_by)

    def recall(self, question: str, k: int) -> list[Hit]:
        """A probe costs a recall and may change the memory, so it waits for a sign of loss: a first recall in vain."""
        try:
            hits = self._plugin.recall(question, k)
        except Exception:
            if not self._was_rebuilt():
                raise
        else:
            if hits or not self._was_rebuilt():
                self._checked = True
                return hits
        return self._plugin.recall(question, k)

    def _was_rebuilt(self) -> bool:
        before = self._plugin
        if not self._checked and self._primed.expected:
            self._check(lambda plugin: bool(_probe(plugin, self._primed.probe)))
        return self._plugin is not before

    def _check(self, is_sound: Callable[[Plugin], bool]) -> None:
        with suppress(Exception) if self._primed.free else nullcontext():
            self._checked = is_sound(self._plugin)
        if self._checked:
            return
        if not self._primed.free:
            sys.exit(str(self._primed.lost()))
        _discard(self._plugin)
        self._ingest_again()

    def _ingest_again(self) -> None:
        _clear_memory_files()
        self._plugin, self._checked, self._new = _ingested(self._settings), True, None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        if self._new:
            _save("variables.pickle", Snapshot(self._plugin).changes_from(self._new))
        self._plugin.close()


def clean_up(settings: Settings) -> None:
    plugin = Plugin(settings)
    if own_file("variables.pickle").is_file():
        restore(plugin, own_file("variables.pickle").read_bytes())
    plugin.call("cleanup")
    plugin.close()


def own_file(name: str) -> Path:
    return state_folder() / OWN_FOLDER / name


def _save(name: str, content: bytes) -> None:
    own_file(name).parent.mkdir(exist_ok=True)
    own_file("draft").write_bytes(content)
    own_file("draft").replace(own_file(name))


def _ingested(settings: Settings) -> Plugin:
    plugin = Plugin(settings)
    for session in load_conversation().sessions:
        plugin.call("retain", Session.cut(session, settings["unit"]))
    plugin.call("wait_ready")
    return plugin


def _probe(plugin: Plugin, text: str) -> list[str]:
    return [hit.text or " ".join(hit.ids) for hit in plugin.recall(text, PROBE_HITS)] if text else []


def _discard(plugin: Plugin) -> None:
    """A memory without close() lets go of its files and locks only when it is collected."""
    plugin.close()
    plugin.instance = None
    vars(plugin.module).clear()
    gc.collect()


def _files(folder: Path) -> dict[Path, tuple[int, int]]:
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def _clear_memory_files() -> None:
    for path in state_folder().iterdir():
        if path.is_dir() and path.name != OWN_FOLDER:
            import shutil

            shutil.rmtree(path)
        elif not path.is_dir():
            path.unlink()

"""Run the memory harness as plain processes under the harness contract, where a test can see and change everything."""

import json
import secrets
import shutil
import socket
import subprocess
import tempfile
from dataclasses import asdict
from functools import cache
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

from benchseal.base import locations
from benchseal.execution.harness.harness import configure, load_harness, write_folder
from benchseal.execution.harness.memories import CHOSEN, SERVER, with_memory
from benchseal.execution.harness.runtime import provide
from benchseal.execution.memory.operations import Ask, Cleanup, FinishAnswers, Ingest, Open, Save
from benchseal.model import Conversation, Question, Session, Turn
from kit.task import render_session, render_turn

_SCRATCH = tempfile.TemporaryDirectory()


@cache
def memory_harness():
    return load_harness("memory")


def conversation(*sessions):
    """Each session is a list of texts, spoken in turn."""
    return Conversation(
        ("Ines", "Tomas"),
        tuple(
            Session(
                f"D{day}",
                f"9:00 am on {day % 28 + 1} March, 2021",
                tuple(Turn(f"D{day}:{n}", ("Tomas", "Ines")[n % 2], text, None) for n, text in enumerate(texts, 1)),
            )
            for day, texts in enumerate(sessions, 1)
        ),
    )


GARDEN = conversation(
    ["I planted quinces behind the shed.", "My bicycle lost its chain on Mill Road.", "Rain is due all week."],
    ["We rehearsed Brahms until midnight.", "My parrot Zephyrine learned to whistle.", "The bakery has closed."],
    ["Our ferry to Gotland was cancelled.", "I finally repaired the leaking kitchen tap.", "See you soon."],
)
OFFICE = conversation(["The printer jams every Monday.", "Accounts moved upstairs.", "Lunch is at noon."])
PARROT, FERRY = "Which parrot learned to whistle?", "Which ferry was cancelled?"


def memory_file(folder, source):
    path = folder / "mine.py"
    path.write_text(dedent(source))
    return str(path)


class Attempt:
    def __init__(self, folder, memory, talk=GARDEN, variables=None, **settings):
        self.harness = configure(with_memory(memory_harness(), memory), settings)
        self.ingests_again = memory.startswith("heams")  # the stand-in cannot be saved, and a run would ingest again
        self.scope = secrets.token_hex(8)
        self.folder = folder / self.scope
        self.state = self.folder / "state"
        self.state.mkdir(parents=True)
        self.talk, self.variables = talk, variables or {}
        self.user = self.scope if self.harness.needs.services else "user"
        _write(self.folder / "task" / "conversation.json", json.dumps(asdict(talk)).encode())
        _write(self.folder / "task" / "instruction.md", b"Answer in a short phrase.")
        _write(self.folder / "task" / "settings.json", json.dumps(self.harness.settings).encode())

    def prepare(self, succeeds=True):
        ingest = Ingest(len(self.talk.sessions), self.user)
        saving = [] if self.ingests_again else [Save(keep_files=False)]
        self.log = self._launch([Open(will_save=True), ingest, *saving], succeeds)
        return self

    def cleanup(self):
        self._launch([Open(), Cleanup(self.user)], succeeds=True)

    def answer(self, *questions, succeeds=True, delivery="batch"):
        """In a new process. `recalled` has the texts of each question's hits."""
        asks = [Ask(Question(*pair), len(questions), self.user) for pair in enumerate(questions)]
        again = [Ingest(len(self.talk.sessions), self.user)] if self.ingests_again else []
        log = self._launch([Open(), *again, *asks, FinishAnswers()], succeeds, delivery)
        files = {name: self.folder / "out" / f"{name}.json" for name in ("answers", "retrieved", "trace")}
        outputs = {name: json.loads(path.read_text()) if path.exists() else {} for name, path in files.items()}
        passages = {session.id: render_session(session) for session in self.talk.sessions}
        passages |= {turn.id: render_turn(turn, each.date) for each in self.talk.sessions for turn in each.turns}
        recalled = {
            index: [hit["text"] if "text" in hit else passages[hit["ids"][0]] for hit in trace.get("hits", ())]
            for index, trace in outputs["trace"].items()
        }
        return SimpleNamespace(log=log, recalled=recalled, **outputs)

    def _launch(self, operations, succeeds, delivery="batch"):
        runtime = provide(self.harness)
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        variables = {
            "PYTHONPATH": ":".join(str(path) for path in (locations.HARNESSES, runtime.packages) if path),
            "BENCHSEAL_SCOPE": self.scope,
            "BENCHSEAL_DELIVERY": delivery,
            "BENCHSEAL_MODELS": runtime.models or "",
            **{f"BENCHSEAL_{name.upper()}": self.folder / name for name in ("task", "state", "out")},
            **self.variables,
        }
        with tempfile.TemporaryDirectory() as tmp, socket.create_server(("127.0.0.1", 0)) as door:
            with (self.folder / "log").open("w") as log:
                process = subprocess.Popen(
                    [runtime.python, "-S", *self.harness.answer[1:]],
                    cwd=_shared_folder(self.harness),
                    env={**variables, "HOME": tmp, "TMPDIR": tmp, "BENCHSEAL_OPERATIONS": f":{door.getsockname()[1]}"},
                    stdout=log,
                    stderr=log,
                )
            door.settimeout(60)
            with door.accept()[0] as connection, connection.makefile("rb") as replies:
                are_done = all(self._carry_out(operation, connection, replies) for operation in operations)
                connection.sendall(b'{"name": "close", "arguments": {}}\n')
                process.wait()
        printed = (self.folder / "log").read_text()
        assert (are_done and process.returncode == 0) == succeeds, printed
        return printed

    def _carry_out(self, operation, connection, replies):
        servers = {"servers": [each.model_dump() for each in self.harness.servers]} if operation.name == "open" else {}
        order = {"id": 0, "name": operation.name, "arguments": asdict(operation) | servers}
        connection.sendall(json.dumps(order).encode() + b"\n")
        reply = replies.readline().lstrip(b"\0")
        return bool(reply) and "cause" not in json.loads(reply)


def _shared_folder(harness):
    """One folder for all tests of this process, so that the harness's own modules are compiled once."""
    folder = Path(
        _SCRATCH.name, "harness" if SERVER not in harness.files and CHOSEN in harness.files else secrets.token_hex()
    )
    write_folder({CHOSEN: harness.files[CHOSEN]} if folder.exists() else harness.files, folder)
    return folder


def _write(path: Path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)

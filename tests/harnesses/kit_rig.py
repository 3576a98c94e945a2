"""Run a bundled harness inside the test's process, with a scripted gateway on loopback."""

import json
import runpy
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchseal.base import locations
from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from benchseal.execution.harness.harness import load_harness
from benchseal.execution.harness.settings import resolve_settings
from benchseal.execution.task_files import files_without_questions, questions_file
from benchseal.model import Question, Task


class Rig:
    def __init__(self, folder, monkeypatch, key, benchmark=LOCOMO):
        self.folder, self.monkeypatch, self.key, self.benchmark = folder, monkeypatch, key, benchmark
        self.requests, self.connections = [], set()
        for name in ("task", "state", "out"):
            (folder / name).mkdir()
            monkeypatch.setenv(f"BENCHSEAL_{name.upper()}", str(folder / name))
        for name in ("BENCHSEAL_MODEL", "BENCHSEAL_SANDBOX", "BENCHSEAL_CONCURRENCY"):
            monkeypatch.delenv(name, raising=False)

    def give(self, questions=None, settings=None, presentation="open"):
        asked = tuple(
            Question(g.index, self.benchmark.wording(self.key, g, presentation), g.date, g.question)
            for g in self.key.golds
        )
        task = Task(self.key.task_id, self.benchmark.instruction(presentation), self.key.conversation, asked)
        task = replace(task, wants_a_phrase=self.benchmark.wants_a_phrase)
        if questions is not None:
            task = replace(task, questions=tuple(Question(*pair) for pair in enumerate(questions)))
        for name, content in {
            **files_without_questions(task, settings or {}),
            **questions_file(task.questions),
        }.items():
            (self.folder / "task" / name).write_bytes(content)

    def run(self, name, questions=None, presentation="open", **settings):
        harness = load_harness(str(locations.HARNESSES / name))
        self.give(questions, resolve_settings(harness, settings), presentation)
        self.monkeypatch.syspath_prepend(locations.HARNESSES / name)
        for _, *arguments in filter(None, (harness.prepare, harness.answer)):
            arguments = [word for word in arguments if word != "-S"]  # a flag of Python, not of the script
            self.monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(str(locations.HARNESSES / name / arguments[0]), run_name="__main__")
        return self.output("answers")

    def output(self, name):
        path = self.folder / "out" / f"{name}.json"
        return json.loads(path.read_text()) if path.exists() else None

    @contextmanager
    def model(self, reply):
        """`reply(request)` gives a message, or a status and a body."""
        server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self, reply))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        self.monkeypatch.setenv("OPENAI_API_KEY", "dummy")
        self.monkeypatch.setenv("BENCHSEAL_MODEL", "scripted")
        try:
            yield
        finally:
            server.shutdown()
            server.server_close()

    def script(self, *messages):
        remaining = iter(messages)
        return self.model(lambda _: next(remaining))


def says(text):
    return {"role": "assistant", "content": text}


def calls(name, arguments):
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    return {**says(None), "tool_calls": [{"id": "call-1", "type": "function", "function": function}]}


def _handler(rig, reply):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            rig.requests.append(request)
            rig.connections.add(self.connection)
            result = reply(request)
            status, document = result if isinstance(result, tuple) else (200, {"choices": [{"message": result}]})
            body = json.dumps(document).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    return Handler

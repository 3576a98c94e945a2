"""A stand-in for a model provider or a remote store, on loopback. It proves the protocol, never quality."""

import hashlib
import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-stand-in-0123456789"
DROP = object()


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: bytes
    started: float
    ended: float | None = None

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return "\n".join(json.dumps(message.get("content")) for message in self.json["messages"])


def completion(content, prompt_tokens=1000, finish_reason="stop", **message):
    return {
        "id": "stand-in",
        "object": "chat.completion",
        "created": 1,
        "model": "stand-in",
        "choices": [
            {
                "index": 0,
                "finish_reason": finish_reason,
                "message": {"role": "assistant", "content": content, **message},
            }
        ],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 2, "total_tokens": prompt_tokens + 2},
    }


def response(*output, **fields):
    """A reply of the Responses API. A string stands for a message."""
    items = [
        {"id": "msg_1", "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": item}]}
        if isinstance(item, str)
        else item
        for item in output
    ]
    usage = {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 600}, "output_tokens": 2}
    return {"id": "resp_1", "status": "completed", "error": None, "output": items, "usage": usage, **fields}


def anthropic_message(*content, **fields):
    """A reply of the Messages API. A string stands for a text block."""
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
    usage = {"input_tokens": 400, "cache_read_input_tokens": 600, "output_tokens": 2}
    return {"id": "msg_1", "role": "assistant", "content": blocks, "stop_reason": "end_turn", "usage": usage, **fields}


def error(status, code, message="no", **headers):
    body = {"error": {"code": code, "type": code, "message": message}}
    return status, body, {name.replace("_", "-"): value for name, value in headers.items()}


def echo_hash(seen):
    """A reply that depends on the prompt alone."""
    return hashlib.sha256(seen.text.encode()).hexdigest()[:8]


class StandIn(ThreadingHTTPServer):
    """`respond(seen)` returns the reply's text, a whole body, (status, body, headers) or DROP."""

    request_queue_size = 256

    def __init__(self, respond=echo_hash):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.seen = respond, []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that are killed in mid-call are part of the tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(self.command, self.path, headers, body, time.monotonic())
        self.server.seen.append(seen)
        reply = self.server.respond(seen)
        seen.ended = time.monotonic()
        if reply is DROP:
            self.close_connection = True
            return
        if isinstance(reply, str):
            reply = completion(reply, prompt_tokens=len(body) // 4)
        status, content, extra = reply if isinstance(reply, tuple) else (200, reply, {})
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(data), **extra}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_DELETE = do_POST

    def log_message(self, *_):
        pass

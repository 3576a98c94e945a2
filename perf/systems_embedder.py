"""Serve all-MiniLM-L6-v2 as an embeddings API on loopback, for the recall figures in docs/systems.md.

python perf/systems_embedder.py [PORT]

It is the int8 build that the `hybrid` memory uses, with that memory's packages. Texts are cut at 128 tokens.
"""

import json
import os
import sys
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchseal.base import locations
from benchseal.execution.harness.harness import load_harness
from benchseal.execution.harness.memories import with_memory
from benchseal.execution.harness.runtime import provide


@cache
def vector(text: str) -> list[float]:
    from memory.memories.hybrid import embed

    return [round(number, 6) for number in embed(text).tolist()]


class Embeddings(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
        data = [{"object": "embedding", "index": n, "embedding": vector(text)} for n, text in enumerate(texts)]
        reply = json.dumps({"object": "list", "model": request["model"], "data": data}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_: object) -> None:
        pass


def main(port: str = "8600") -> None:
    runtime = provide(with_memory(load_harness("memory"), "hybrid"))
    sys.path[:0] = [str(runtime.packages), str(locations.HARNESSES)]
    os.environ["BENCHSEAL_MODELS"] = str(runtime.models)
    with ThreadingHTTPServer(("127.0.0.1", int(port)), Embeddings) as server:
        print(f"export HG_EMBEDDING_BASE_URL=http://127.0.0.1:{server.server_port}/v1", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])

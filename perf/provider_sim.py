"""A simulated OpenAI-compatible provider on loopback, for measuring a client. Standard library only.

It has a fixed latency, a prefix cache that follows OpenAI's documented rules (1,024 tokens at least,
128-token steps, readable once a request with that prefix has been answered), and optional faults.
A token is four characters. The reply is a hash of the prompt, so it is repeatable and
answers nothing. The first line printed is the base URL. GET /stats returns the counters.
"""

import argparse
import asyncio
import hashlib
import json
import random
import time
from collections import Counter
from itertools import accumulate, takewhile

STEP, MINIMUM = 128 * 4, 1024 * 4
FAULTS = ("429", "500", "503", "drop", "error-in-200", "html-502")


def text_of(request: dict) -> str:
    parts = []
    for message in request["messages"]:
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        parts.append(f"{message['role']}:{content}")
    return "\n".join(parts)


def error(kind: str, message: str) -> dict:
    return {"error": {"message": message, "type": kind, "code": kind}}


class Provider:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.random = random.Random(options.seed)
        self.prefixes: set[int] = set()
        self.stats: Counter[str] = Counter()
        self.active = 0
        self.first = self.last = 0.0

    def cached(self, text: str) -> tuple[int, list[int]]:
        """The cached length of text, and the longer prefixes that the cache lacks."""
        # Each key is made from the one before, or a prompt of 100,000 tokens would stall every other reply.
        steps = (text[end - STEP : end] for end in range(STEP, len(text) + 1, STEP))
        keys = list(accumulate(steps, lambda key, step: hash((key, step)), initial=0))[MINIMUM // STEP :]
        known = sum(1 for _ in takewhile(self.prefixes.__contains__, keys))
        return known and MINIMUM + (known - 1) * STEP, keys[known:]

    async def complete(self, headers: dict[str, str], body: bytes) -> tuple[int, dict | str | None, str]:
        options = self.options
        self.stats["requests"] += 1
        self.first = self.first or time.monotonic()
        if headers.get("authorization") != f"Bearer {options.key}":
            return 401, error("invalid_api_key", "wrong key"), ""
        if options.quota is not None and self.stats["completed"] + self.active >= options.quota:
            self.stats["quota_refusals"] += 1
            return 429, error("insufficient_quota", "quota used up"), ""
        if self.random.random() < options.fault_rate:
            fault = self.random.choice(FAULTS)
            self.stats["faults"] += 1
            if fault == "drop":
                return 0, None, ""
            if fault == "html-502":
                return 502, "<html>Bad gateway</html>", ""
            if fault == "error-in-200":
                return 200, {"error": {"code": 502, "message": "upstream failed"}}, ""
            if fault == "429":
                return 429, error("rate_limit_exceeded", "slow down"), "retry-after-ms: 50\r\n"
            return int(fault), error("server_error", "try again"), ""

        request = json.loads(body)
        text = text_of(request)
        cached, missing = self.cached(text)
        self.active += 1
        self.stats["peak_concurrency"] = max(self.stats["peak_concurrency"], self.active)
        await asyncio.sleep(options.latency)
        self.active -= 1
        self.prefixes.update(missing)
        self.last = time.monotonic()
        self.stats.update(completed=1, prompt_tokens=len(text) // 4, cached_tokens=cached // 4)
        reply = options.reply or hashlib.sha256(text.encode()).hexdigest()[:8]
        return (
            200,
            {
                "id": f"sim-{self.stats['completed']}",
                "object": "chat.completion",
                "created": int(time.time()),
                "model": request["model"],
                "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}}],
                "usage": {
                    "prompt_tokens": len(text) // 4,
                    "completion_tokens": 2,
                    "total_tokens": len(text) // 4 + 2,
                    "prompt_tokens_details": {"cached_tokens": cached // 4},
                },
            },
            "",
        )

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {k.lower(): v.strip() for k, v in (line.split(":", 1) for line in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                path = first.split()[1]
                if path == "/stats":
                    status, reply, extra = 200, {**self.stats, "busy_seconds": self.last - self.first}, ""
                elif path.endswith("/chat/completions"):
                    status, reply, extra = await self.complete(headers, body)
                else:
                    status, reply, extra = 404, error("not_found", path), ""
                if reply is None:
                    return
                is_html = isinstance(reply, str)
                data = (reply if is_html else json.dumps(reply)).encode()
                kind = "text/html" if is_html else "application/json"
                head = f"HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\ncontent-length: {len(data)}\r\n{extra}\r\n"
                writer.write(head.encode() + data)
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--key", default="sim-key")
    parser.add_argument("--latency", type=float, default=0.2, help="seconds per reply")
    parser.add_argument("--fault-rate", type=float, default=0.0, help="chance that each attempt fails")
    parser.add_argument("--quota", type=int, help="replies before insufficient_quota")
    parser.add_argument("--reply", help="a fixed reply")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    server = await asyncio.start_server(Provider(options).serve, "127.0.0.1", options.port, limit=1 << 20, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())

"""The least a client can do for a full-context pass: the floor that a benchmark compares against.

One request per question, conversation first, straight to the provider. It has no sandbox, retries,
recording or scoring. Each conversation's first question goes first, which warms the prefix cache.
Usage: floor_client.py LOCOMO_JSON BASE_URL [CONCURRENCY]
"""

import http.client
import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit


def transcript(conversation: dict) -> str:
    lines = []
    for key, turns in conversation.items():
        if re.fullmatch(r"session_\d+", key):
            lines.append(conversation[f"{key}_date_time"])
            lines += [f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}" for turn in turns]
    return "\n".join(lines)


def main(data: str, base_url: str, concurrency: str = "32") -> None:
    url, local = urlsplit(base_url), threading.local()

    def ask(job: tuple[str, str]) -> str:
        if not hasattr(local, "connection"):
            local.connection = http.client.HTTPConnection(url.netloc)
        body = json.dumps({"model": "sim", "messages": [{"role": "user", "content": "\n\n".join(job)}]}).encode()
        local.connection.request("POST", f"{url.path}/chat/completions", body, {"Authorization": "Bearer sim-key"})
        return json.load(local.connection.getresponse())["choices"][0]["message"]["content"]

    samples = [(transcript(s["conversation"]), s["qa"]) for s in json.loads(Path(data).read_bytes())]
    with ThreadPoolExecutor(int(concurrency)) as pool:
        first = list(pool.map(ask, [(text, qa[0]["question"]) for text, qa in samples]))
        rest = list(pool.map(ask, [(text, q["question"]) for text, qa in samples for q in qa[1:]]))
    print(f"{len(first) + len(rest)} answers")


if __name__ == "__main__":
    main(*sys.argv[1:])

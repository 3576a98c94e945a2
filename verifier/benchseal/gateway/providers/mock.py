"""Replies with no network: the mock's, which check the plumbing, and those of the built-in embedder."""

import base64
import hashlib
import struct

from benchseal.gateway.calls import Call, Json, inputs_to_embed
from benchseal.gateway.providers.hashed_words import hashed_words
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.model import Backend

REPLY = "This is a mock reply."
CHARACTERS_PER_TOKEN = 4


def mock_reply(call: Call, backend: Backend = "mock") -> Json:
    request, prompt_tokens = call.request(), len(call.body) // CHARACTERS_PER_TOKEN
    if route := CHAT_ROUTES.get(call.route):
        return route.reply(request["model"], REPLY, prompt_tokens, len(REPLY) // CHARACTERS_PER_TOKEN, "mock")
    embed, usual_size = (hashed_words, 1536) if backend == "builtin" else (_noise, 64)
    size = min(max(request.get("dimensions") or usual_size, 1), 4096)
    data = [
        {"object": "embedding", "index": index, "embedding": _encoded(embed(given, size), request)}
        for index, given in enumerate(inputs_to_embed(request))
    ]
    usage = {"prompt_tokens": prompt_tokens, "total_tokens": prompt_tokens}
    return {"object": "list", "model": request["model"], "data": data, "usage": usage}


def _noise(given: str | list[int], size: int) -> list[float]:
    return [byte / 256 for byte in hashlib.shake_128(str(given).encode()).digest(size)]


def _encoded(vector: list[float], request: Json) -> list[float] | str:
    if request.get("encoding_format") == "base64":
        return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
    return vector

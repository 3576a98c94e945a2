"""The `mock` backend: a fixed reply with no network, for checking the plumbing."""

import base64
import hashlib
import struct

from benchseal.gateway.calls import Call, Json, inputs_to_embed
from benchseal.gateway.routes import CHAT_ROUTES

REPLY = "This is a mock reply."
CHARACTERS_PER_TOKEN = 4


def mock_reply(call: Call) -> Json:
    request, prompt_tokens = call.request(), len(call.body) // CHARACTERS_PER_TOKEN
    if route := CHAT_ROUTES.get(call.route):
        return route.reply(request["model"], REPLY, prompt_tokens, len(REPLY) // CHARACTERS_PER_TOKEN, "mock")
    texts = inputs_to_embed(request)
    data = [{"object": "embedding", "index": i, "embedding": _embedding(text, request)} for i, text in enumerate(texts)]
    usage = {"prompt_tokens": prompt_tokens, "total_tokens": prompt_tokens}
    return {"object": "list", "model": request["model"], "data": data, "usage": usage}


def _embedding(text: object, request: Json) -> list[float] | str:
    """Noise that depends on the text alone."""
    size = min(request.get("dimensions") or 64, 4096)
    vector = [byte / 256 for byte in hashlib.shake_128(str(text).encode()).digest(size)]
    if request.get("encoding_format") == "base64":
        return base64.b64encode(struct.pack(f"<{size}f", *vector)).decode()
    return vector

import asyncio

import pytest

from benchseal.gateway import live, services
from benchseal.gateway.calls import CHAT
from benchseal.gateway.client import Access, Client
from benchseal.gateway.live import live_gateway
from benchseal.gateway.record import Record
from benchseal.model import RunSpec


@pytest.fixture
def pauses(monkeypatch):
    """Retries do not wait; the waits that they would have made are listed."""
    listed, real = [], live.pause
    for module in (live, services):
        monkeypatch.setattr(module, "pause", lambda *arguments: listed.append(real(*arguments)) or 0)
    return listed


@pytest.fixture
def ask(provider):
    """Send prompts (or whole requests) through one client at once. Returns the replies or errors, and the client."""

    def send(*prompts, model="m", record=None, proof=None, **flags):
        spec = RunSpec(model=model, **flags)
        requests = [
            {
                "model": model,
                **(prompt if isinstance(prompt, dict) else {"messages": [{"role": "user", "content": prompt}]}),
            }
            for prompt in prompts
        ]

        async def go():
            async with live_gateway(spec) as gateway:
                client = Client(gateway, Access.of(spec), record or Record(), proof=proof)
                replies = await asyncio.gather(
                    *(client.ask(CHAT, request) for request in requests), return_exceptions=True
                )
                return replies, client

        return asyncio.run(go())

    return send

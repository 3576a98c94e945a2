import asyncio
from importlib import import_module

import pytest

from benchseal.gateway import services, tries
from benchseal.gateway.access import Access, Models
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import CHAT
from benchseal.gateway.client import Client
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.live import Live
from benchseal.gateway.record import Record
from benchseal.gateway.server import Server
from benchseal.spec import RunSpec


@pytest.fixture
def pauses(monkeypatch):
    """Retries do not wait; the waits that they would have made are listed."""
    listed, real = [], tries.pause
    for module in (tries, services):
        monkeypatch.setattr(module, "pause", lambda *arguments: listed.append(real(*arguments)) or 0)
    return listed


@pytest.fixture
def through(provider, tmp_path, monkeypatch):
    """`through(use)` calls `use(client)` with a real SDK's client that points at a gateway."""
    monkeypatch.setenv("BENCHSEAL_SERVICE_STORE_HEADER", "X-API-Key: store-secret")

    async def serve(use, sdk="OpenAI", model="m", proof=None, clients=None, **flags):
        spec = RunSpec(model=model, embedding_model="e", services={"store": f"{provider.origin}/api"}, **flags)
        async with (
            Gateway(Live(spec.part(CallLimits))) as gateway,
            Server(
                ours := Client(gateway, Access.of(spec.part(Models)), Record(tmp_path / "calls"), proof=proof)
            ) as server,
        ):
            if clients is not None:
                clients.append(ours)
            door = await asyncio.get_running_loop().create_server(server.door(), "127.0.0.1", 0)
            variables = server.variables(f"http://127.0.0.1:{door.sockets[0].getsockname()[1]}")
            connect = getattr(import_module(sdk.lower()), sdk)  # only now, as an SDK takes a second to import
            try:
                with connect(
                    base_url=variables[f"{sdk.upper()}_BASE_URL"], api_key=variables[f"{sdk.upper()}_API_KEY"]
                ) as client:
                    return await asyncio.to_thread(use, client)
            finally:
                door.close()

    return lambda *arguments, **flags: asyncio.run(serve(*arguments, **flags))


@pytest.fixture
def ask(provider):
    """Send prompts (or whole requests) through one client at once. Returns the replies or errors, and the client."""

    def send(*prompts, model="m", route=CHAT, record=None, proof=None, **flags):
        spec = RunSpec(model=model, **flags)
        requests = [
            {
                "model": model,
                **(prompt if isinstance(prompt, dict) else {"messages": [{"role": "user", "content": prompt}]}),
            }
            for prompt in prompts
        ]

        async def go():
            async with Gateway(Live(spec.part(CallLimits))) as gateway:
                client = Client(gateway, Access.of(spec.part(Models)), record or Record(), proof=proof)
                replies = await asyncio.gather(
                    *(client.ask(route, request) for request in requests), return_exceptions=True
                )
                return replies, client

        return asyncio.run(go())

    return send

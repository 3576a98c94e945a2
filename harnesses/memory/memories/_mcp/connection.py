"""Connect to an MCP server with the official SDK, over standard input and output or through the gateway."""

import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import mcp
from mcp.client.stdio import stdio_client

from kit.programs import command_line

Transport = AbstractAsyncContextManager[Any]


@asynccontextmanager
async def connect(transport: Transport) -> AsyncIterator[Any]:
    """Gives a client with `list_tools` and `call_tool`."""
    if hasattr(mcp, "Client"):  # it finds out which revision of the protocol the server speaks
        async with mcp.Client(transport, mode="auto", cache=None) as client:
            yield client
        return
    async with transport as streams, mcp.ClientSession(*streams[:2]) as session:  # the server chose an older SDK
        await session.initialize()
        yield session


def to_process(command: Sequence[object], variables: Mapping[str, object]) -> Transport:
    program, *words = command_line([str(word) for word in command])
    env = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    transport: Transport = stdio_client(mcp.StdioServerParameters(command=program, args=words, env=env))
    return transport


@asynccontextmanager
async def to_service(name: str, path: str) -> AsyncIterator[Any]:
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    async def send(request: Any) -> Any:
        """The gateway passes on whole replies, and the stream that a GET opens has no end."""
        return httpx2.Response(405) if request.method == "GET" else await network.handle_async_request(request)

    base = os.environ[f"BENCHSEAL_SERVICE_{name.upper().replace('-', '_')}"]
    async with (
        httpx2.AsyncHTTPTransport() as network,
        httpx2.AsyncClient(transport=httpx2.MockTransport(send), timeout=None) as client,
        streamable_http_client(base + path, http_client=client) as streams,
    ):
        yield streams

"""One HTTP exchange with the outside, with secrets taken out of whatever comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from benchseal.gateway.faults import Passing

_TIMEOUT = aiohttp.ClientTimeout(total=900, sock_connect=10)
_SHORTEST_SECRET = 6  # local servers take placeholders such as "none", which are ordinary words


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    content: bytes


class Network:
    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    async def exchange(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes, secret: str
    ) -> Response | Passing:
        """Redirects are not followed: they would carry the secret to a host that the user did not name."""
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), timeout=_TIMEOUT, cookie_jar=aiohttp.DummyCookieJar()
        )
        try:
            async with self._session.request(
                method,
                url,
                headers=headers,
                data=body or None,
                allow_redirects=False,
                proxy=_proxy(url.scheme, url.host),
            ) as response:
                content = await response.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            return Passing(f"no connection: {getattr(error, 'strerror', None) or 'timed out'}", unreachable=True)
        except (aiohttp.ClientError, OSError) as error:
            return Passing(f"the connection broke: {type(error).__name__}")
        if len(secret) >= _SHORTEST_SECRET:
            content = content.replace(secret.encode(), b"[key]")
        return Response(response.status, response.headers, content)

    async def close(self) -> None:
        if self._session:
            await self._session.close()


@cache
def _proxy(scheme: str, host: str) -> str | None:
    return None if host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(host) else getproxies().get(scheme)

"""One HTTP exchange with the outside, limited in time and size, with secrets taken out of whatever comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any
from urllib.request import getproxies, proxy_bypass

import orjson
from yarl import URL

from benchseal import limits
from benchseal.base.download import trusted_certificates
from benchseal.gateway.deadlines import Deadlines
from benchseal.gateway.keys import is_placeholder
from benchseal.gateway.providers.faults import Retryable
from benchseal.gateway.providers.tokens import Tokens, tokens_in

if TYPE_CHECKING:
    import aiohttp

_CONNECTING_SECONDS = 10
_SHORTEST_SECRET = 6


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    content: bytes

    @cached_property
    def json(self) -> Any:
        """None if the content is not JSON."""
        try:
            return orjson.loads(self.content)
        except orjson.JSONDecodeError:
            return None

    @cached_property
    def tokens(self) -> Tokens | None:
        """Those that a reply or an error states."""
        return tokens_in(self.json) if isinstance(self.json, dict) else None


class GivenUp(Retryable):
    """The reply took too long or grew too large. The provider may bill it all the same."""


class Network:
    def __init__(self, call_timeout: float, concurrency: int, keep_alive: float = 15, usual_wait: float = 0) -> None:
        """An idle connection is used again for `keep_alive` seconds. With 0, each call has its own."""
        self._keep_alive = keep_alive
        self._session: aiohttp.ClientSession | None = None
        self._deadlines = Deadlines(call_timeout, concurrency, usual_wait)

    async def exchange(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes, secret: str
    ) -> Response | Retryable:
        """Redirects are not followed: they would carry the secret to a host that the user did not name."""
        import aiohttp  # slow, and most commands call nobody

        if not self._session:
            keep_alive = self._keep_alive or None
            connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=keep_alive, force_close=not keep_alive)
            self._session = aiohttp.ClientSession(
                connector=connector,
                timeout=aiohttp.ClientTimeout(sock_connect=_CONNECTING_SECONDS),
                cookie_jar=aiohttp.DummyCookieJar(),
            )
        most = limits.EMBEDDINGS_REPLY_BYTES if url.path.endswith("/embeddings") else limits.REPLY_BYTES
        try:
            certificates = trusted_certificates() if url.scheme == "https" else True
        except ConnectionError as error:
            return Retryable(str(error), unreachable=True)
        received = bytearray()
        try:
            async with (
                self._deadlines.waiting_for(url.raw_authority),
                self._session.request(
                    method,
                    url,
                    headers=headers,
                    data=body or None,
                    allow_redirects=False,
                    proxy=_proxy(url.scheme, url.host),
                    ssl=certificates,
                ) as response,
            ):
                async for piece in response.content.iter_any():
                    received += piece
                    if len(received) > most:
                        return GivenUp(f"a reply of over {limits.in_words(most)}")
        except aiohttp.ClientConnectorCertificateError as error:
            why = getattr(error.certificate_error, "verify_message", "not valid")
            return Retryable(
                f"its certificate: {why}; REQUESTS_CA_BUNDLE can name an issuer to trust", unreachable=True
            )
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            return Retryable(f"no connection: {getattr(error, 'strerror', None) or 'timed out'}", unreachable=True)
        except TimeoutError:
            return GivenUp(f"no reply within {self._deadlines.seconds:g} s; raise --call-timeout if it is only slow")
        except (aiohttp.ClientError, OSError) as error:
            return Retryable(f"the connection broke: {type(error).__name__}")
        content = bytes(received)
        # A key such as "anything" may be a word of an answer. In an error it is more likely a weak secret.
        if len(secret) >= _SHORTEST_SECRET and (response.status >= 400 or not is_placeholder(secret)):
            content = content.replace(secret.encode(), b"[key]")
        return Response(response.status, response.headers, content)

    async def close(self) -> None:
        if self._session:
            await self._session.close()


@cache
def _proxy(scheme: str, host: str) -> str | None:
    proxy = None if host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(host) else getproxies().get(scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy

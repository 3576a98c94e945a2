"""Remote stores: base URLs that the user allows, whose auth header is added out here."""

import asyncio
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from yarl import URL

from benchseal.errors import UsageError
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import OutageError, Reply, StopError
from benchseal.gateway.keys import secret_of
from benchseal.gateway.providers.faults import LONGEST_HINT_SECONDS, Retryable, pause
from benchseal.gateway.providers.network import Network, Response
from benchseal.gateway.providers.provider import check_url
from benchseal.gateway.providers.rate_limits import hinted_wait

MCP_SESSION = "mcp-session-id"  # the one header of a reply that its harness cannot do without

_NOT_PASSED_ON = (
    "host",
    "connection",
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "accept-encoding",
    "upgrade",
    "expect",
    "benchseal-question",
)
_HEADER = re.compile(r"([\w-]+):\s*([ -~]+)", re.ASCII)
_TRIES_AFTER_500 = 4
_RETRY_ID = re.compile(r"idempotency|attempt-id", re.IGNORECASE)


@dataclass(frozen=True)
class Service:
    name: str
    url: str = field(repr=False)
    auth: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def variable(self) -> str:
        return f"BENCHSEAL_SERVICE_{self.name.upper().replace('-', '_')}"


@dataclass(frozen=True)
class ServiceRequest:
    method: str
    target: str  # the path and query below the base URL, still percent-encoded
    headers: Mapping[str, str]
    body: bytes

    @property
    def stays_below_base(self) -> bool:
        return ".." not in re.split(r"[/\\;]", unquote(unquote(self.target.partition("?")[0])))

    @property
    def may_be_repeated(self) -> bool:
        return self.method in ("GET", "HEAD", "PUT", "DELETE") or any(map(_RETRY_ID.search, self.headers))


def find_service(name: str, url: str) -> Service:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name):
        raise UsageError(f"'{name}' cannot name a service. Use letters, digits, '-' and '_'.")
    check_url(url, f"The URL of the service {name}")
    variable = f"{Service(name, url).variable}_HEADER"
    if "?" in url or "#" in url:
        raise UsageError(f"The URL of the service {name} has a query. Put a key into {variable} instead.")
    header = os.environ.get(variable, "").strip()
    if header and not (match := _HEADER.fullmatch(header)):
        raise UsageError(f'{variable} must look like "X-API-Key: KEY" or "Authorization: Bearer KEY".')
    return Service(name, str(URL(url)).rstrip("/"), {match[1]: match[2]} if header and match else {})


class Stores:
    """Passes calls on to remote stores. Only a store's own answer comes back: anything else is an outage."""

    def __init__(self, limits: CallLimits) -> None:
        self._most_tries = limits.retries + 1
        self._reusing = Network(limits.call_timeout, limits.concurrency, keep_alive=1)
        self._fresh = Network(limits.call_timeout, limits.concurrency, keep_alive=0)
        self._erring: set[str] = set()

    async def close(self) -> None:
        await self._reusing.close()
        await self._fresh.close()

    async def relay(self, service: Service, request: ServiceRequest) -> Reply:
        """A write is sent again only if the store cannot have taken it, or can tell that it is a repeat."""
        for tries in range(1, self._most_tries + 1):
            sent = time.monotonic()
            response = await self._exchange(service, request)
            if isinstance(response, Retryable):
                fault, is_untouched = response, response.unreachable
            elif _is_its_answer(service, request, response.status, tries >= min(self._most_tries, _TRIES_AFTER_500)):
                return Reply(response.status, _stored(response), seconds=time.monotonic() - sent)
            else:
                fault = Retryable(f"HTTP {response.status}", hinted_wait(response.headers))
                is_untouched = response.status in (429, 503)
            is_safe = is_untouched or request.may_be_repeated
            if tries == self._most_tries or not is_safe or (fault.wait or 0) > LONGEST_HINT_SECONDS:
                break
            await asyncio.sleep(pause(fault, tries, 1 if fault.unreachable else 30))
        raise OutageError(f"The service {service.name} failed ({fault.cause}; tries: {tries}). Check it and its URL.")

    async def _exchange(self, service: Service, request: ServiceRequest) -> Response | Retryable:
        """Many servers close a connection after an error without saying so, which would break the next write.

        So a connection is used again only where a new one takes a TLS handshake, and until the store's first error.
        """
        replaced = (*_NOT_PASSED_ON, *map(str.lower, service.auth))
        headers = {name: value for name, value in request.headers.items() if name.lower() not in replaced}
        url, secret = URL(service.url + request.target, encoded=True), secret_of("".join(service.auth.values()))
        network = self._reusing if url.scheme == "https" and service.name not in self._erring else self._fresh
        response = await network.exchange(request.method, url, {**headers, **service.auth}, request.body, secret)
        if isinstance(response, Retryable) or (response.status >= 400 and response.status != 404):
            self._erring.add(service.name)
        return response


def _is_its_answer(service: Service, request: ServiceRequest, status: int, is_late: bool) -> bool:
    """Whether a status goes to the harness, or may pass. Raises for one that only the user can mend.

    A 500 may come from load or from the request. One that stays is the store's answer.
    """
    if status in (401, 402, 403, 407):
        refusal = f"The service {service.name} refused access (HTTP {status})."
        advice = f"Check the key in {service.variable}_HEADER, and what its account may do."
        raise (OutageError if status == 403 else StopError)(f"{refusal} {advice}")
    if status in (301, 302, 303, 307, 308):
        raise OutageError(f"The service {service.name} redirects (HTTP {status}). Give the URL that it leads to.")
    if status == 500:
        return is_late or not request.may_be_repeated
    return status not in (408, 429) and status < 502


def _stored(response: Response) -> dict[str, str]:
    """A reply of any kind as JSON. Latin-1 stands for bytes that are not UTF-8."""
    head = {"content_type": response.headers.get("content-type", "application/octet-stream")}
    head |= {MCP_SESSION: response.headers[MCP_SESSION]} if MCP_SESSION in response.headers else {}
    try:
        return head | {"encoding": "utf-8", "text": response.content.decode()}
    except UnicodeDecodeError:
        return head | {"encoding": "latin-1", "text": response.content.decode("latin-1")}

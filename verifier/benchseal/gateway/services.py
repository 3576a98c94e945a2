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
from benchseal.gateway.calls import OutageError, Reply, StopError
from benchseal.gateway.providers.faults import LONGEST_HINT_SECONDS, Retryable, hinted_wait, pause
from benchseal.gateway.providers.network import Network, Response
from benchseal.gateway.providers.provider import check_url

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


async def relay(network: Network, service: Service, request: ServiceRequest, most_tries: int) -> Reply:
    """A write is sent again only if the store cannot have taken it, or can tell that it is a repeat."""
    replaced = (*_NOT_PASSED_ON, *map(str.lower, service.auth))
    headers = {name: value for name, value in request.headers.items() if name.lower() not in replaced}
    secret = "".join(service.auth.values()).rpartition(" ")[2]
    url = URL(service.url + request.target, encoded=True)
    for tries in range(1, most_tries + 1):
        sent = time.monotonic()
        response = await network.exchange(request.method, url, {**headers, **service.auth}, request.body, secret)
        if isinstance(response, Retryable):
            fault, untouched = response, response.unreachable
        elif response.status == 401:
            raise StopError(f"The service {service.name} refused the key (HTTP 401). Check {service.variable}_HEADER.")
        elif _is_worth_repeating(request, response.status, is_late=tries >= min(most_tries, _TRIES_AFTER_500)):
            fault, untouched = Retryable(f"HTTP {response.status}", hinted_wait(response.headers)), True
        else:
            return Reply(response.status, _stored(response), seconds=time.monotonic() - sent)
        if (
            tries == most_tries
            or not (untouched or request.may_be_repeated)
            or (fault.wait or 0) > LONGEST_HINT_SECONDS
        ):
            break
        await asyncio.sleep(pause(fault, tries, 1 if fault.unreachable else 30))
    raise OutageError(f"The service {service.name} failed ({fault.cause}; {tries} tries). Check it and its URL.")


def _is_worth_repeating(request: ServiceRequest, status: int, is_late: bool) -> bool:
    """A 500 may come from load or from the request. One that stays is the store's answer, and goes to the harness."""
    is_passing = status in (502, 504) or (status == 500 and not is_late)
    return status in (429, 503) or (is_passing and request.may_be_repeated)


def _stored(response: Response) -> dict[str, str]:
    """A reply of any kind as JSON. Latin-1 stands for bytes that are not UTF-8."""
    head = {"content_type": response.headers.get("content-type", "application/octet-stream")}
    head |= {MCP_SESSION: response.headers[MCP_SESSION]} if MCP_SESSION in response.headers else {}
    try:
        return head | {"encoding": "utf-8", "text": response.content.decode()}
    except UnicodeDecodeError:
        return head | {"encoding": "latin-1", "text": response.content.decode("latin-1")}

"""What the gateway needs to know about a route."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Set

import orjson

from benchseal.gateway.calls import Json, Reply


class Route(ABC):
    output_limit: str  # the field that bounds a reply
    text_part = "text"  # the type of a prompt's text parts
    passed_headers: tuple[str, ...] = ()  # those of a harness that say how to read its request

    @abstractmethod
    def forbidden(self, request: Json) -> str | None:
        """What would reach the web, another model or anything that the provider keeps, or bill at another rate."""

    @abstractmethod
    def choices(self, body: Json) -> list[Json]:
        """A reply as the choices of a chat completion, to judge and to show it. A harness gets the reply itself."""

    @abstractmethod
    def reply(self, model: str, text: str, prompt_tokens: int, output_tokens: int, reply_id: str) -> Json:
        """A reply that no provider wrote."""

    @abstractmethod
    def stream(self, body: Json, options: object) -> Iterator[bytes]:
        """A finished reply as events. Fetching it whole is what makes retries, usage and the record exact."""

    def prompt(self, request: Json) -> list[Json]:
        """All that the model reads but the tools, in its order."""
        messages: list[Json] = request["messages"]
        return messages

    def set_prompt(self, request: Json, prompt: list[Json]) -> None:
        request["messages"] = prompt

    def error(self, reply: Reply) -> Reply:
        """The gateway's error, as this route's clients expect it."""
        return reply


def unlisted_field(fields: Json, free: Set[str], limited: Mapping[str, tuple[object, ...]]) -> str | None:
    """Providers add features often, so a field that is not known to be harmless is refused."""
    return next(
        (name for name, value in fields.items() if name not in free and value not in (None, *limited.get(name, ()))),
        None,
    )


def objects_under(request: Json, names: Iterable[str]) -> Iterator[Json]:
    """The objects that these fields hold, at any depth."""
    waiting = [request]
    while waiting:
        for value in map(waiting.pop().get, names):
            found = [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]
            waiting += found
            yield from found


def event(data: Json) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (data["type"].encode(), orjson.dumps(data))

"""The HTTP face of a client: the few routes that a sandbox can reach."""

import logging
from collections.abc import Collection

import orjson
from aiohttp import web

from benchseal import limits
from benchseal.gateway.calls import EMBEDDINGS, RESPONSES, Json, OutageError, Reply
from benchseal.gateway.client import Client
from benchseal.gateway.questions import QUESTION_HEADER, Purpose
from benchseal.gateway.routes import CHAT_ROUTES, MODEL_ROUTES
from benchseal.gateway.services import MCP_SESSION, Service, ServiceRequest
from benchseal.gateway.shared_text import SharedTextFinder

_FINAL = {"x-should-retry": "false"}  # the gateway has done the retrying, and SDKs would multiply it
_SILENT = logging.Logger("benchseal.gateway", logging.CRITICAL)  # a harness's bad HTTP is not for our terminal


class Door:
    """The way in for one launch. If that has only one question, every call is for it, whatever the harness says."""

    def __init__(self, client: Client, questions: Collection[int]) -> None:
        self.http = web.Server(self._handle, handler_cancellation=True, logger=_SILENT, access_log=None)
        self._client, self._access = client, client.access
        self._sole_question = next(iter(questions)) if len(questions) == 1 else None
        self._purposes: dict[str, Purpose] = {"none": "none", **{str(index): index for index in questions}}
        self._announced = ""
        self._shared_text = SharedTextFinder() if len(questions) > 1 else None

    def _purpose_of(self, request: web.BaseRequest) -> Purpose:
        named = request.headers.get(QUESTION_HEADER, self._announced)
        return self._purposes.get(named) if self._sole_question is None else self._sole_question

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        route, purpose = request.path.removeprefix("/v1/"), self._purpose_of(request)
        try:
            if request.method == "POST" and route in MODEL_ROUTES:
                return await self._model_call(route, request, purpose)
            if request.method == "POST" and request.path.startswith("/question/"):
                self._announced = request.path.removeprefix("/question/")
                return _json(Reply(200, {}))
            if request.method == "GET" and (listing := self._models(route)):
                return _json(Reply(200, listing))
            for service in self._access.services:
                base = f"/services/{service.name}"
                if f"{request.rel_url.raw_path}/".startswith(f"{base}/"):
                    target = request.rel_url.raw_path_qs.removeprefix(base)
                    return await self._service_call(service, target, request, purpose)
            open_routes = f"/v1/{', /v1/'.join(MODEL_ROUTES)}, /v1/models and the run's services"
            return _json(
                await self._client.refuse(
                    404, f"{request.method} {request.path[:80]} is not served. There are {open_routes}."
                )
            )
        except OutageError:
            return _json(Reply.error(503, "gateway_stopped", "The gateway has stopped this attempt."))
        except _BadRequestError as error:
            return _json(await self._client.refuse(400, str(error)))

    async def _model_call(self, route: str, http: web.BaseRequest, purpose: Purpose) -> web.StreamResponse:
        body = await _read(http)
        body, shared = self._shared_text.shorten(body) if self._shared_text else (body, None)
        request = _parse(route, body)
        options, streams, chat = request.get("stream_options"), request.get("stream"), CHAT_ROUTES.get(route)
        headers = {name: http.headers[name] for name in chat.passed_headers if name in http.headers} if chat else {}
        try:
            pending = self._client.ask(route, request, headers, purpose, shared)
        except orjson.JSONEncodeError:
            raise _BadRequestError("The request is nested too deeply.") from None
        del body, request  # the call keeps one copy, as bytes, which are several times smaller
        reply = await pending
        if chat and reply.status != 200:
            return _json(chat.error(reply))
        if chat and streams:
            return web.Response(body=b"".join(chat.stream(reply.body, options)), content_type="text/event-stream")
        return _json(reply)

    async def _service_call(
        self, service: Service, target: str, http: web.BaseRequest, purpose: Purpose
    ) -> web.StreamResponse:
        request = ServiceRequest(http.method, target, dict(http.headers), await _read(http))
        if not request.stays_below_base or request.method in ("TRACE", "CONNECT"):
            return _json(
                await self._client.refuse(403, f"Only ordinary requests below {service.name}'s base URL are allowed.")
            )
        reply = await self._client.relay(service, request, purpose)
        content = reply.body["text"].encode(reply.body["encoding"])
        session = {MCP_SESSION: reply.body[MCP_SESSION]} if MCP_SESSION in reply.body else {}
        headers = {"Content-Type": reply.body["content_type"], **session}
        return web.Response(status=reply.status, body=content, headers=headers)

    def _models(self, route: str) -> Json | None:
        models = [
            {"id": p.model, "object": "model", "created": 0, "owned_by": "benchseal"} for p in self._access.providers
        ]
        if route == "models":
            return {"object": "list", "data": models}
        return next((model for model in models if route == f"models/{model['id']}"), None)


class _BadRequestError(Exception):
    pass


async def _read(request: web.BaseRequest) -> bytes:
    chunks, size = [], 0
    async for chunk in request.content.iter_any():
        chunks.append(chunk)
        size += len(chunk)
        if size > limits.CALL_BYTES:
            raise _BadRequestError(f"A request may hold at most {limits.in_words(limits.CALL_BYTES)}.")
    return b"".join(chunks)


def _parse(route: str, body: bytes) -> Json:
    try:
        request = orjson.loads(body)
    except orjson.JSONDecodeError:
        request = None
    if not isinstance(request, dict):
        raise _BadRequestError("The request's body must be a JSON object.")
    name = "input" if route == RESPONSES else "messages"
    messages = request.get(name, [] if route in (EMBEDDINGS, RESPONSES) else None)
    is_text = route == RESPONSES and isinstance(messages, str)
    if not (is_text or (isinstance(messages, list) and all(isinstance(message, dict) for message in messages))):
        raise _BadRequestError(f"'{name}' must be a list of objects.")
    for name in ("n", "max_tokens", "max_completion_tokens", "max_output_tokens"):
        if request.get(name) is not None and not (isinstance(request[name], int) and request[name] > 0):
            raise _BadRequestError(f"'{name}' must be a whole number above 0.")
    return request


def _json(reply: Reply) -> web.Response:
    headers = None if reply.status == 200 else _FINAL
    return web.Response(
        status=reply.status, body=orjson.dumps(reply.body), content_type="application/json", headers=headers
    )

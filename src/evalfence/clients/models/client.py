"""Calls to models, and to any other HTTP endpoint that needs the same care."""

import json
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Self, TypeVar
from urllib.parse import urlsplit

from msgspec import Struct, field

from evalfence.clients.event_stream import is_event_stream, read_events
from evalfence.clients.models import prices
from evalfence.clients.models.endpoint import Endpoint, resolve
from evalfence.clients.models.evidence import Blame, Evidence
from evalfence.clients.models.failures import failure, quote
from evalfence.clients.models.pacing import Pacer
from evalfence.clients.models.request import Json, Request
from evalfence.clients.models.response import Response
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.wires import chat, embeddings, messages, messages_stream, responses
from evalfence.clients.models.wires.common import WRONG_SHAPE, ErrorReply, Reply
from evalfence.errors import CannotEvaluate, TrialFailed
from evalfence.records.structs import to_json
from evalfence.records.trials import Output

if TYPE_CHECKING:
    from evalfence.clients.models.transport import Transport

T = TypeVar("T")

_WIRES = {"chat": chat, "responses": responses, "messages": messages}
_ONE_REQUEST = {"requests": 1.0}
# OpenAI's JSON mode refuses a request that lacks the word.
_CONTROL = "This is a check of the connection. Reply OK, or with the shortest JSON that you may."

# Set by whoever pays for a call, to be told the cost of a control that the call sends.
bill_control: ContextVar[Callable[[float | None], None]] = ContextVar("bill_control", default=lambda cost: None)


class _Model(Struct):
    """One object of settings, and what its calls have shown."""

    settings: ModelSettings
    endpoint: Endpoint
    is_custom: bool
    evidence: Evidence = field(default_factory=Evidence)
    usage: dict[str, float] = field(default_factory=_ONE_REQUEST.copy)  # of a recent call, on average

    def note_tokens(self, sent: int, received: int) -> None:
        for unit, tokens in {"input-tokens": sent, "output-tokens": received, "tokens": sent + received}.items():
            self.usage[unit] = 0.9 * self.usage.get(unit, tokens) + 0.1 * tokens


class ModelClient:
    """Calls models. It is an async context manager, and opens nothing until its first call."""

    def __init__(self, env: Mapping[str, str], concurrency: int | None = None) -> None:
        self._env = env
        self._concurrency = concurrency
        self._transport: Transport | None = None
        self._pacers: dict[str, Pacer] = {}
        self._models: dict[int, _Model] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._transport:
            await self._transport.close()
            self._transport = None

    async def complete(self, settings: ModelSettings, request: Request) -> Output:
        """The model's answer. Raises TrialFailed where this request, unlike others, gets none."""
        model = self._model(settings)
        wire = _WIRES[model.endpoint.api]

        def read(body: Json) -> Reply:
            reply: Reply = wire.read(body, settings.model_name)
            if reply.is_blank():
                raise ErrorReply("the reply has no text and no tokens")
            return reply

        async def send(request: Request, blame: Blame) -> Reply:
            body = wire.write(settings, request, model.is_custom)
            reply, latency = await self._post(model, wire.PATH, body, read, blame, kind=bool(request.schema))
            output = reply.output
            output.latency = latency
            output.cost = self._charge(model, output.model, output.input_tokens, output.output_tokens, reply.billing)
            return reply

        async def send_control(blame: Blame) -> None:
            control = Request([{"role": "user", "content": _CONTROL}], request.tools, request.schema)
            reply = await send(control, blame)
            bill_control.get()(reply.output.cost)

        reply = await model.evidence.call(send, request, send_control)
        output = reply.output
        if reply.problem:
            no_answer = TrialFailed(f"{settings.model} gave no answer: {quote(reply.problem, model.endpoint)}")
            no_answer.cost = output.cost
            raise no_answer
        return output

    async def embed(self, settings: ModelSettings, texts: Sequence[str]) -> tuple[list[list[float]], float | None]:
        """A vector for each text, in order, and the cost."""
        if settings.route(self._env)[1] == "messages":
            raise CannotEvaluate(f"{settings.model} has no embeddings endpoint. Choose another provider.")
        model = self._model(settings)

        async def send(texts: Sequence[str], blame: Blame) -> tuple[list[list[float]], float | None]:
            read = partial(embeddings.read, wanted=len(texts))
            reply, _ = await self._post(model, embeddings.PATH, embeddings.write(settings, texts), read, blame)
            return reply.vectors, self._charge(model, reply.model, reply.tokens, 0, reply.billing)

        async def send_control(blame: Blame) -> None:
            _, cost = await send([_CONTROL], blame)
            bill_control.get()(cost)

        return await model.evidence.call(send, texts, send_control)

    def fetch(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        timeout: float,
        read: Callable[[Response], T],
        kind: Hashable = None,
        *,
        streamed: bool = False,
        usage: Mapping[str, float] = _ONE_REQUEST,
    ) -> Awaitable[T]:
        """A paced request. `read` sees every reply, whatever its status, and raises `Transient` to retry.

        For a `streamed` reply, `timeout` limits each silence. `usage` is what it takes of each rate limit.
        """
        if self._transport is None:
            from evalfence.clients.models.transport import Transport

            self._transport = Transport(self._env)
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        if origin not in self._pacers:
            self._pacers[origin] = Pacer(self._concurrency)
        pacer = self._pacers[origin]
        transport = self._transport

        async def attempt() -> T:
            response = await transport.send(origin, method, url, headers, body, timeout, streamed)
            if allowance := response.allowance(usage):
                pacer.advise(*allowance)
            return read(response)

        return pacer.call(attempt, kind)

    def _model(self, settings: ModelSettings) -> _Model:
        if id(settings) not in self._models:
            self._models[id(settings)] = _Model(settings, resolve(settings, self._env), settings.is_custom(self._env))
        return self._models[id(settings)]

    def _charge(
        self, model: _Model, served: str | None, sent: int | None, received: int | None, billing: prices.Billing
    ) -> float | None:
        """Counts a call's tokens towards the model's rate limits, and returns its cost."""
        if sent is not None and received is not None:
            model.note_tokens(sent, received)
        return prices.cost(model.settings, served, sent, received, billing, is_custom=model.is_custom)

    def _post(
        self, model: _Model, path: str, body: Json, parse: Callable[[Json], T], blame: Blame, kind: Hashable = None
    ) -> Awaitable[tuple[T, float]]:
        """Posts a JSON body, and returns the parsed reply and its latency."""
        settings, endpoint = model.settings, model.endpoint
        headers = endpoint.headers
        if endpoint.api == "messages":
            headers = {"anthropic-version": messages.version(body)} | headers

        def read(response: Response) -> tuple[T, float]:
            try:
                return parse(_successful_body(response)), response.latency
            except ErrorReply as reported:
                error = reported.error
            except WRONG_SHAPE:
                error = {"code": 502, "message": f"the reply is not in the format of {path}"}
            raise blame(failure(settings.model, endpoint, response, error))

        return self.fetch(
            "POST",
            endpoint.url(path),
            headers,
            to_json(body),
            settings.timeout,
            read,
            (settings.model, kind),
            streamed=bool(body.get("stream")),
            usage=model.usage,
        )


def _successful_body(response: Response) -> Json:
    """The JSON object of a reply. Raises ErrorReply with the server's JSON or text where it is an error."""
    if response.status < 300 and is_event_stream(response.headers):
        return messages_stream.assemble(read_events([response.body]))
    try:
        body = json.loads(response.body)
    except (ValueError, RecursionError):
        said = response.body.decode(errors="replace")
        if response.status < 300 and not said.lstrip().startswith("<"):
            said = "the reply is cut off, or is not JSON"  # its words may be the model's, and are no error's
        raise ErrorReply({"code": 502, "message": said}) from None
    if response.status >= 300 or not isinstance(body, dict) or body.get("error"):
        raise ErrorReply(body)
    return body

"""Calls to models, and to any other HTTP endpoint that needs the same care."""

import json
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import urlsplit

from evalfence.clients.models import prices
from evalfence.clients.models.endpoint import Endpoint, resolve
from evalfence.clients.models.failures import Filtered, failure
from evalfence.clients.models.pacing import Pacer
from evalfence.clients.models.request import Json, Request
from evalfence.clients.models.response import Response
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.wires import chat, common, messages, responses
from evalfence.errors import CannotEvaluate
from evalfence.records.trials import Output

if TYPE_CHECKING:
    from evalfence.clients.models.transport import Transport

T = TypeVar("T")

_WIRES = {"chat": chat, "responses": responses, "messages": messages}
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class ModelClient:
    """Calls models. It is an async context manager, and opens nothing until its first call."""

    def __init__(self, env: Mapping[str, str], concurrency: int | None = None) -> None:
        self._env = env
        self._concurrency = concurrency
        self._transport: Transport | None = None
        self._pacers: dict[str, Pacer] = {}
        self._endpoints: dict[Hashable, Endpoint] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._transport:
            await self._transport.close()
            self._transport = None

    async def complete(self, settings: ModelSettings, request: Request) -> Output:
        endpoint = self._endpoint(settings)
        wire = _WIRES[endpoint.api]
        body = wire.write(settings, request, settings.is_custom(self._env))
        try:
            reply, latency = await self._post(settings, wire.PATH, body, wire.read, bool(request.schema))
        except Filtered as refusal:
            return Output(str(refusal), finish="refusal")
        output: Output = reply.output
        output.latency = latency
        output.cost = prices.cost(
            settings,
            output.model,
            output.input_tokens,
            output.output_tokens,
            cached_tokens=reply.cached_tokens,
            cache_write_tokens=reply.cache_write_tokens,
            reported=reply.reported_cost,
            env=self._env,
        )
        return output

    async def embed(self, settings: ModelSettings, texts: Sequence[str]) -> tuple[list[list[float]], float | None]:
        """A vector for each text, in order, and the cost."""
        if settings.route(self._env)[1] == "messages":
            raise CannotEvaluate(f"{settings.model} has no embeddings endpoint. Choose another provider.")

        def read(body: Json) -> tuple[list[list[float]], Json, str]:
            rows = sorted(body["data"], key=lambda row: row.get("index", 0))
            vectors = [[float(number) for number in row["embedding"]] for row in rows]
            if len(vectors) != len(texts) or not all(
                vector and len(vector) == len(vectors[0]) and math.isfinite(sum(vector)) for vector in vectors
            ):
                raise common.ErrorReply("the reply lacks a usable vector for each text")
            return vectors, dict(body.get("usage") or {}), common.text(body.get("model"))

        body = settings.params | {"model": settings.model_name, "input": list(texts)}
        (vectors, usage, served), _ = await self._post(settings, "/embeddings", body, read)
        tokens = common.count(usage, "prompt_tokens")
        reported = common.reported_cost(usage)
        return vectors, prices.cost(settings, served, tokens, 0, reported=reported, env=self._env)

    async def fetch(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        timeout: float,
        read: Callable[[Response], T],
        kind: Hashable = None,
    ) -> T:
        """A paced request. `read` sees every reply, whatever its status, and raises `Transient` to retry."""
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
            response = await transport.send(origin, method, url, headers, body, timeout)
            if allowance := response.allowance():
                pacer.advise(*allowance)
            return read(response)

        return await pacer.call(attempt, kind)

    def _endpoint(self, settings: ModelSettings) -> Endpoint:
        key = (settings.model, settings.base_url, settings.api_key_env, settings.api)
        if key not in self._endpoints:
            self._endpoints[key] = resolve(settings, self._env)
        return self._endpoints[key]

    async def _post(
        self,
        settings: ModelSettings,
        path: str,
        body: Json,
        parse: Callable[[Json], T],
        kind: Hashable = None,
    ) -> tuple[T, float]:
        """Posts a JSON body, and returns the parsed reply and its latency."""
        endpoint = self._endpoint(settings)
        headers = endpoint.headers
        if endpoint.api == "messages":
            headers = headers | {"anthropic-version": messages.version(body)}

        def read(response: Response) -> tuple[T, float]:
            error: Any
            try:
                error = reply = json.loads(response.body)
            except (ValueError, RecursionError):
                error = response.body.decode(errors="replace")
                reply = None
            if response.status < 300 and isinstance(reply, dict) and not reply.get("error"):
                try:
                    return parse(reply), response.latency
                except common.ErrorReply as reported:
                    error = reported.error
                except _WRONG_SHAPE:
                    error = f"the reply is not in the format of {path}"
            raise failure(settings.model, endpoint, response, error)

        data = json.dumps(body).encode()
        return await self.fetch(
            "POST", endpoint.url(path), headers, data, settings.timeout, read, (settings.model, kind)
        )

"""OpenAI's Embeddings."""

import math
from collections.abc import Sequence

from msgspec import Struct

from evalfence.clients.models.prices import Billing
from evalfence.clients.models.request import Json
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.wires.common import ErrorReply, count, openai_billing, text

PATH = "/embeddings"


class Embeddings(Struct):
    vectors: list[list[float]]  # in the order of the texts
    model: str
    tokens: int | None
    billing: Billing


def write(settings: ModelSettings, texts: Sequence[str]) -> Json:
    return settings.params | {"model": settings.model_name, "input": list(texts)}


def read(body: Json, wanted: int) -> Embeddings:
    rows = sorted(body["data"], key=lambda row: row.get("index", 0))
    vectors = [[float(number) for number in row["embedding"]] for row in rows]
    usable = all(vector and len(vector) == len(vectors[0]) and math.isfinite(sum(vector)) for vector in vectors)
    if len(vectors) != wanted or not usable:
        raise ErrorReply({"code": 502, "message": "the reply lacks a usable vector for each text"})
    tokens = count(body.get("usage"), "prompt_tokens")
    return Embeddings(vectors, text(body.get("model")), tokens, openai_billing(body, "prompt_tokens_details"))

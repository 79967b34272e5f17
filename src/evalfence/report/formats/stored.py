"""A document as JSON, from which it can be rendered later."""

import json
from typing import Any

from msgspec import StructMeta
from msgspec.structs import asdict

from evalfence.report import document as model
from evalfence.report.document import Document

_KINDS = {name: kind for name, kind in vars(model).items() if isinstance(kind, StructMeta)}


def dumps(document: Document) -> str:
    return json.dumps(document, default=lambda part: {"part": type(part).__name__, **asdict(part)})


def loads(content: bytes) -> Document:
    """Raises ValueError unless it is a document as this release stores one."""
    try:
        document = json.loads(content, object_hook=_part)
    except (KeyError, TypeError) as error:
        raise ValueError(f"an unknown part: {error}") from None
    if not isinstance(document, Document):
        raise ValueError("not a document")
    return document


def _part(fields: dict[str, Any]) -> object:
    kind = _KINDS[fields.pop("part")]
    return kind(**fields)

"""The ids of documents, as retrievers return them and people list them."""

from typing import Any

from evalfence.files.json_values import json_or_missing, picker
from evalfence.records.names import as_text

_ID_KEYS = ("id", "_id", "id_", "doc_id", "document_id", "source")
# Where the id may stand one level down: LangChain's `metadata`, Haystack's `meta`, LlamaIndex's `node`, and the
# `kwargs` of a serialized LangChain document.
_WRAPPERS = ("metadata", "meta", "node", "document", "kwargs")


def listed(value: Any) -> list[Any]:
    """The items of a list, also of one that is written as JSON text. Anything else is a single item."""
    parsed = json_or_missing(value)
    if isinstance(parsed, list):
        return parsed
    return [] if value == "" else [value]


def document_id(item: Any, path: str | None = None) -> str | None:
    """The item's id as text, so that 7 and "7" are one document. None where it has no id."""
    if _is_scored_pair(item):
        item = item[0]
    if not isinstance(item, dict):
        return _as_id(item)
    if path:
        return _as_id(picker(path)(item))
    own = [_as_id(item.get(key)) for key in _ID_KEYS]
    wrapped = [document_id(item[key]) for key in _WRAPPERS if isinstance(item.get(key), dict)]
    return next(filter(None, own + wrapped), None)


def _is_scored_pair(item: Any) -> bool:
    """Whether it is `(document, score)`, as a similarity search returns it."""
    return isinstance(item, list) and len(item) == 2 and isinstance(item[1], int | float)


def _as_id(value: Any) -> str | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if isinstance(value, float) and value.is_integer():  # a column of a data frame
        value = int(value)
    return as_text(value).strip() or None

"""Normal forms and hashes, by which names and values are compared."""

import json
from hashlib import sha256
from typing import Any
from unicodedata import normalize

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
_readable = json.JSONEncoder(ensure_ascii=False).encode


def fold(name: str) -> str:
    """A name without its letter case and stray spaces, which make no difference to a header or a category."""
    return " ".join(normalize("NFKC", name).split()).casefold()


def variable_name(field: str) -> str:
    """The template variable that a field fills: the column `Ticket Text` fills `{{ ticket_text }}`."""
    return fold(field).replace(" ", "_")


def fingerprint(*parts: Any) -> str:
    """A hash of JSON values that ignores the order of keys."""
    return sha256(_canonical(parts).encode()).hexdigest()[:32]


def as_text(value: Any) -> str:
    """The value as text: a string as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return str(value) if isinstance(value, float) else _readable(value)

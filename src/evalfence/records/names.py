"""When two names, or two values, are the same."""

import json
from hashlib import sha256
from typing import Any
from unicodedata import normalize

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
_readable = json.JSONEncoder(ensure_ascii=False).encode


def fold(name: str) -> str:
    """Letter case and stray spaces make no difference to a header or a category."""
    return " ".join(normalize("NFKC", name).split()).casefold()


def fingerprint(*parts: Any) -> str:
    """A hash of JSON values that ignores the order of keys."""
    return sha256(_canonical(parts).encode()).hexdigest()[:32]


def as_text(value: Any) -> str:
    """Text stays as it is; any other value is written as JSON."""
    if isinstance(value, str):
        return value
    return str(value) if isinstance(value, float) else _readable(value)

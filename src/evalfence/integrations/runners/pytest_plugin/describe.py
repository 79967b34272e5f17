"""What is known of a test before it runs: its id, category and parameters."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import pytest

from .source import Source

# Markers that say how a test is run, and not what it is about.
_MECHANICS = {
    *("parametrize", "skip", "skipif", "xfail", "usefixtures", "filterwarnings", "asyncio", "anyio", "trio"),
    *("timeout", "flaky", "repeat", "order", "dependency", "xdist_group", "django_db", "vcr", "langsmith", "slow"),
}
# The fields that define a DeepEval golden or a pydantic-evals case. Its others may hold the app's answer.
_CASE_FIELDS = ("input", "inputs", "expected_output")
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]+")


def describe(item: pytest.Item, shared: set[str]) -> dict[str, Any]:
    parameters = _parameters(item)
    source = Source(item)
    category, *tags = _groups(item, shared)
    return {
        "id": stable_id(item.nodeid, item.config),
        "category": category,
        "tags": tags,
        "file": str(item.path),
        "line": (item.location[1] or 0) + 1,
        "parameters": parameters,
        "checks": [parameters or stable_id(item.name.partition("[")[2], item.config), *source.parts],
        "files": sorted(source.files),
    }


def stable_id(text: str, config: pytest.Config) -> str:
    """The text without what differs between two runs or checkouts: memory addresses, and the project's path."""
    return _ADDRESS.sub("0x", text).replace(f"{config.rootpath}/", "")


def shared_markers(items: list[pytest.Item]) -> set[str]:
    """The markers that every test has, which therefore group nothing."""
    markers = [{marker.name for marker in item.iter_markers()} for item in items]
    return set.intersection(*markers) if markers else set()


def _groups(item: pytest.Item, shared: set[str]) -> list[str]:
    """The test's category, and then its tags."""
    markers = list(item.iter_markers())
    named = [str(marker.args[0]) for marker in markers if marker.name == "category" and marker.args]
    ignored = {"category", *shared, *_MECHANICS}
    names = named + [marker.name for marker in markers if marker.name not in ignored]
    if names:
        return list(dict.fromkeys(names))
    group = item.getparent(pytest.Class)
    return [group.name if group else item.nodeid.partition("::")[0]]


def _parameters(item: pytest.Item) -> dict[str, Any]:
    """The parameters that are plain data. Other objects have no text that is sure to be the same in the next run."""
    values = item.callspec.params if hasattr(item, "callspec") else {}
    plain = {}
    for name, value in values.items():
        try:
            fields = {field: getattr(value, field) for field in _CASE_FIELDS if hasattr(value, field)}
            text = json.dumps(fields or value, default=_plain, skipkeys=True)
        except Exception:  # it holds itself, or one of its properties raises
            continue
        data = json.loads(stable_id(text, item.config), parse_constant=str)
        if data is not None and not name.startswith("__"):
            plain[name] = data
    return plain


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    fields = getattr(type(value), "__dataclass_fields__", None) or getattr(type(value), "model_fields", ())
    return {name: getattr(value, name, None) for name in fields} or None


def as_json(value: Any) -> Any:
    """A recorded property as a JSON value."""
    try:
        return json.loads(json.dumps(value, default=_shown), parse_constant=str)
    except (TypeError, ValueError):
        return str(value)


def _shown(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else str(value)

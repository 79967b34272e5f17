"""A merge gate for LLM features."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalfence.api import ConfigError, EvalfenceError, Result, Row, Run, check, compare, run

__all__ = ["ConfigError", "EvalfenceError", "Result", "Row", "Run", "check", "compare", "run"]


def __getattr__(name: str) -> object:
    # Loaded at first use, so that the command starts quickly.
    if name in __all__:
        return getattr(import_module("evalfence.api"), name)
    raise AttributeError(f"module 'evalfence' has no attribute {name!r}")

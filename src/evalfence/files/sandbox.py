"""Jinja's sandbox, with limits on the time and size of what it renders."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from jinja2 import nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

RENDER_SECONDS = 5.0
MAX_CHARACTERS = 64_000_000
_MAX_NUMBER_BITS = 100_000


def _check_size(size: int) -> None:
    if size > MAX_CHARACTERS:
        raise OverflowError(f"it grows past the limit of {MAX_CHARACTERS:,} characters")


def _sized(value: Any) -> Any:
    if isinstance(value, str | list | tuple):
        _check_size(len(value))
    return value


def _bounded_join(pieces: Iterable[str]) -> str:
    kept = []
    size = 0
    for piece in pieces:
        size += len(piece)
        _check_size(size)
        kept.append(piece)
    return "".join(kept)


class _AddLimits(NodeTransformer):
    """Passes each loop and each `~` through a filter that checks a limit, as Jinja has no hook on them."""

    def visit_For(self, node: nodes.For) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        node.iter = nodes.Filter(node.iter, "_timed", [], [], None, None, lineno=node.lineno)
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:  # noqa: N802
        return nodes.Filter(self.generic_visit(node), "_sized", [], [], None, None, lineno=node.lineno)


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "*", "**"})
    concat = staticmethod(_bounded_join)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Jinja runs a filter while compiling unless it takes the context.
        self.filters["_timed"] = pass_context(lambda _, items: self._timed(items))
        self.filters["_sized"] = _sized
        self.start_clock()

    def start_clock(self) -> None:
        self._deadline = time.monotonic() + RENDER_SECONDS

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError(f"it takes over the limit of {RENDER_SECONDS:g} s")

    def _timed(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._check_time()
            yield item

    def compile(self, source: Any, name: Any = None, filename: Any = None, *args: Any, **options: Any) -> Any:
        """Compiles a template, or a file that it includes, with the limits built in."""
        tree = self.parse(source, name, filename) if isinstance(source, str) else source
        limited = _AddLimits().visit(tree).set_environment(self)
        return super().compile(limited, name, filename, *args, **options)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # `order.items` means the key, not the dict's method
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call(self, context: Context, function: Any, /, *args: Any, **options: Any) -> Any:
        self._check_time()
        return _sized(super().call(context, function, *args, **options))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            if bits > _MAX_NUMBER_BITS:
                raise OverflowError("a number in it grows too large")
        elif operator == "*":
            repeated, times = (right, left) if isinstance(left, int) else (left, right)
            if isinstance(repeated, str | list | tuple) and isinstance(times, int):
                _check_size(len(repeated) * times)
        return _sized(super().call_binop(context, operator, left, right))

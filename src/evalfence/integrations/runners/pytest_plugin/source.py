"""The code that decides whether a test passes, as parts that a comment or a new layout leaves as they are."""

from __future__ import annotations

import ast
import copy
import hashlib
import inspect
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from .tidy import Tidy, called_name, number_locals

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_TEST_FOLDERS = {"test", "tests", "eval", "evals"}
# Every test that uses a table repeats its parts, so a longer one is taken as a whole.
_MOST_PARTS = 300


class Source:
    """A test's own code, with the fixtures, helpers and constants of the test suite that it uses."""

    def __init__(self, item: pytest.Item) -> None:
        self.parts: list[str] = []
        self.files = {str(item.path)}
        self._test_file = item.path
        self._seen: set[tuple[str, str]] = set()
        function = getattr(item, "function", None)
        if function is None:
            self.parts.append(item.name)
            return
        self._add_function(function)
        # pytest has no public way from a test to the functions of its fixtures.
        for definitions in item._fixtureinfo.name2fixturedefs.values():  # type: ignore[attr-defined] # noqa: SLF001
            fixture = definitions[-1].func
            file = _file_of(fixture)
            if file == item.path or (file.name == "conftest.py" and file.is_relative_to(item.config.rootpath)):
                self._add_function(fixture)

    def _add_function(self, function: Any) -> None:
        function = inspect.unwrap(function)
        module = sys.modules.get(getattr(function, "__module__", ""))
        self._add(str(_file_of(function)), getattr(function, "__name__", ""), module, _line_of(function))

    def _add(self, file: str, name: str, module: Any, line: int | None = None) -> None:
        """Adds what `file` defines under `name`, and then whatever that uses."""
        if (file, name) in self._seen:
            return
        self._seen.add((file, name))
        self.files.add(file)
        for definition in _definitions(file, name, line):
            self.parts += definition.parts
            for used in definition.uses:
                self._add(file, used, module)
                helper = getattr(module, "__dict__", {}).get(used)
                if self._is_assertion_helper(helper):
                    self._add_function(helper)

    def _is_assertion_helper(self, value: Any) -> bool:
        """Whether it is a function that asserts, imported from a folder of tests. Any other import is the app."""
        if not inspect.isfunction(value):
            return False
        file = _file_of(value)
        if file.parent.name not in _TEST_FOLDERS or file.parent not in self._test_file.parents:
            return False
        return any(definition.asserts for definition in _definitions(str(file), value.__name__, None))


def _file_of(function: Any) -> Path:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Path(code.co_filename if code else "")


def _line_of(function: Any) -> int | None:
    code = getattr(function, "__code__", None)
    return code.co_firstlineno if code else None


@dataclass(frozen=True)
class _Definition:
    parts: list[str]
    uses: list[str]
    asserts: bool


@cache
def _statements(file: str) -> dict[str, list[ast.stmt]]:
    """The statements of a module and of its classes, by the name that each defines."""
    try:
        statements = list(ast.parse(Path(file).read_bytes()).body)
    except (OSError, SyntaxError, ValueError):
        return {}
    by_name: dict[str, list[ast.stmt]] = {}
    for statement in statements:
        if isinstance(statement, ast.ClassDef):
            statements += statement.body
        for name in _defined_names(statement):
            by_name.setdefault(name, []).append(statement)
    return by_name


def _defined_names(statement: ast.stmt) -> set[str]:
    if isinstance(statement, (*_FUNCTIONS, ast.ClassDef)):
        return {statement.name}
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


@cache
def _definitions(file: str, name: str, line: int | None) -> list[_Definition]:
    """What a file defines under a name. `line` picks among namesakes, such as the methods of two classes."""
    definitions = []
    for statement in _statements(file).get(name, ()):
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
        if line is None or first == line:
            definitions.append(_define(copy.deepcopy(statement)))
    return definitions


def _define(statement: ast.stmt) -> _Definition:
    """Splits a statement so that one more assertion, or one more row in a table, only adds a part."""
    statement = Tidy().visit(statement) or ast.Pass()
    rows = _take_rows(statement.value) if isinstance(statement, ast.Assign) else []
    if isinstance(statement, _FUNCTIONS):
        texts = _function_parts(statement)
    else:
        texts = [ast.unparse(part) for part in (statement, *rows)]
    nodes = [node for part in (statement, *rows) for node in ast.walk(part)]
    uses = {node.id for node in nodes if isinstance(node, ast.Name)}
    uses -= {node.arg for node in nodes if isinstance(node, ast.arg)}
    uses -= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    uses |= {node.attr for node in nodes if isinstance(node, ast.Attribute) and _is_self(node.value)}
    asserts = any(isinstance(node, ast.Assert) for node in nodes)
    if len(texts) > _MOST_PARTS:
        texts = ["\n".join(texts)]
    return _Definition([hashlib.sha256(ascii(text).encode()).hexdigest()[:16] for text in texts], sorted(uses), asserts)


def _function_parts(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[str]:
    """Each assertion with the steps that lead to it. What is added at the end of a test cannot weaken the rest."""
    function.decorator_list = []  # the parameters count by their values
    function.returns = None
    if ast.get_docstring(function) is not None:
        del function.body[0]
    number_locals(function)
    is_test = function.name.startswith("test")
    steps = f"{type(function).__name__}({ast.unparse(function.args)})"
    parts = []
    for statement in function.body:
        text = f"{steps}\n{ast.unparse(statement)}"
        only_observes = isinstance(statement, ast.Assert) or called_name(statement) == "record_property"
        if not only_observes:
            steps = text
        if only_observes or is_test:
            parts.append(text)
    return parts if is_test else [*parts, steps]


def _take_rows(table: ast.expr | None) -> list[ast.AST]:
    """Takes the rows out of a literal table. A flat list stays whole, as it may be the answers that are accepted."""
    rows: list[ast.AST] = []
    if isinstance(table, ast.Dict):
        rows += [ast.Dict([key], [value]) for key, value in zip(table.keys, table.values)]  # noqa: B905 (Python 3.9)
        table.keys = []
        table.values = []
    elif isinstance(table, (ast.List, ast.Tuple)) and not any(isinstance(row, ast.Constant) for row in table.elts):
        rows += table.elts
        table.elts = []
    return rows


def _is_self(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"

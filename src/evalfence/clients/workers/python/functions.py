"""Imports the user's functions, and works out the arguments that each takes."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from inspect import Parameter
from pathlib import Path
from typing import Any

Arguments = tuple[list[Any], dict[str, Any]]


class Missing(Exception):
    """A module or an object has no function of some name. `choices` are the names that it has."""

    def __init__(self, path: list[str], owner: object) -> None:
        names = [name for name in dir(owner) if not name.startswith("_")]
        self.choices = [".".join([*path, name]) for name in names]


class Fields(dict):  # type: ignore[type-arg]  # plain, so that it subclasses alike on every version
    """A case's fields. The letter case of a spreadsheet's header makes no difference."""

    def __missing__(self, name: Any) -> Any:
        for key, value in self.items():
            if isinstance(name, str) and key.casefold() == name.casefold():
                return value
        raise KeyError(name)

    def get(self, name: Any, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default


class Result(Fields):
    """A trial's result, whose parts can be read as attributes too, as a rubric reads them."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"`result` has no `{name}`. It has {', '.join(self)}")
        return self[name]


class Function:
    """A function or a method of the user's. `name` may have dots, as `graph.ainvoke` has."""

    def __init__(self, file: str | None, module: str | None, name: str) -> None:
        found: Any = importlib.import_module(module) if module else import_file(file)
        path = name.split(".")
        for depth, step in enumerate(path):
            owner = found
            found = getattr(owner, step, None)
            if found is None or (depth == len(path) - 1 and not callable(found)):
                raise Missing(path[:depth], owner)
        self.call: Callable[..., Any] = found
        self.is_async = inspect.iscoroutinefunction(found) or inspect.iscoroutinefunction(type(found).__call__)
        self._parameters = parameters_of(self.call)
        self._named = [each for each in self._parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
        # LangChain's runnables call their whole state `input`.
        self._names_of_all = ("inputs", "input") if path[-1] in ("invoke", "ainvoke") else ("inputs",)
        self._result = next((each for each in self._named[2:] if each.name == "result" or is_required(each)), None)
        self.takes_result = self._result is not None
        self._takes_only_output = len(self._parameters) == len(self._named) == 1
        self._takes_all = cache(self._first_takes_all)

    def arguments(self, request: dict[str, Any]) -> Arguments:
        if "inputs" in request:
            return self._target_arguments(request["inputs"], request["columns"])
        if self._takes_only_output:
            return [request["output"]], {}
        arguments = [request["output"], Fields(request["case"])]
        if self._result is None:
            return arguments, {}
        if self._result.kind == Parameter.POSITIONAL_ONLY:
            return [*arguments, Result(request["result"])], {}
        return arguments, {self._result.name: Result(request["result"])}

    def _target_arguments(self, inputs: dict[str, Any], columns: list[str]) -> Arguments:
        """Fills each parameter from the input of its name. `columns` are the names of the whole suite's inputs."""
        takes_all = self._takes_all(tuple(columns))
        unused = {parameter_name(name): name for name in inputs}
        by_position: list[Any] = [Fields(inputs)] if takes_all else []
        by_name: dict[str, Any] = {}
        for parameter in self._named[1:] if takes_all else self._named:
            if takes_all and not is_required(parameter):
                continue
            name = unused.pop(parameter_name(parameter.name), None)
            if parameter.name in self._names_of_all:
                value = Fields(inputs)
            elif name is not None:
                value = inputs[name]
            elif is_required(parameter):
                raise TypeError(f"the function takes `{parameter.name}`, but the case's inputs are {list(inputs)}")
            else:
                continue
            if parameter.kind == parameter.POSITIONAL_ONLY:
                by_position.append(value)
            else:
                by_name[parameter.name] = value
        if not takes_all and any(each.kind == each.VAR_KEYWORD for each in self._parameters):
            by_name |= {name: inputs[name] for name in unused.values()}
        return by_position, by_name

    def _first_takes_all(self, columns: tuple[str, ...]) -> bool:
        """Whether the first parameter gets all the inputs as one dict."""
        if not self._parameters:
            return False
        first = self._parameters[0]
        if first.kind in (first.KEYWORD_ONLY, first.VAR_KEYWORD):
            return False
        if first.kind == first.VAR_POSITIONAL or first.name in self._names_of_all:
            return True
        filled = set(map(parameter_name, columns))
        if parameter_name(first.name) in filled or (is_required(first) and first.annotation in (str, "str")):
            return False
        others = [each for each in self._named[1:] if parameter_name(each.name) in filled]
        # Beside others that the inputs fill, it is one more of them, and a required one is then reported as missing.
        return not any(is_required(each) or not is_required(first) for each in others)


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # native code may have no signature
        return [Parameter("arguments", Parameter.VAR_POSITIONAL)]


def is_required(parameter: Parameter) -> bool:
    return parameter.default is parameter.empty


@cache
def parameter_name(column: str) -> str:
    """The parameter that a column fills: `ticket_text` for `Ticket Text`."""
    return re.sub(r"\W+", "_", column.strip()).casefold()


@cache
def import_file(path: str) -> Any:
    file = Path(path)
    top = file.parent
    while (top / "__init__.py").exists():
        top = top.parent
    sys.path.insert(0, str(top))
    if top != file.parent:  # part of a package, so its relative imports must work
        return importlib.import_module(".".join(file.relative_to(top).with_suffix("").parts))
    namesake = sys.modules.get(file.stem)
    if getattr(namesake, "__file__", None) == path:  # another grader's file has imported it
        return namesake
    name = f"_user_{file.stem}" if namesake else file.stem
    spec = importlib.util.spec_from_file_location(name, file)
    if not (spec and spec.loader):
        raise ImportError(f"{file.name} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module

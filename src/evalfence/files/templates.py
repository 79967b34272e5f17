"""Sandboxed Jinja templates, filled once from a case's fields."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.meta import find_referenced_templates, find_undeclared_variables

from evalfence.errors import ConfigError, suggest
from evalfence.files.project import Project
from evalfence.files.sandbox import Sandbox
from evalfence.records.names import as_text, variable_name


def _printed(value: Any) -> Any:
    """What `{{ value }}` prints: text as it is, nothing for None, and JSON for the rest."""
    if isinstance(value, jinja2.Undefined):
        return value
    if callable(value):  # `ticket.title` found the text's method
        raise jinja2.UndefinedError(f"{getattr(value, '__name__', '')!r} is undefined")
    return "" if value is None else as_text(value)


def _invalid(where: str, error: jinja2.TemplateSyntaxError) -> ConfigError:
    return ConfigError(
        f"{where}: this is not a valid Jinja template ({error.message}). "
        "If you mean the braces as plain text, put them between {% raw %} and {% endraw %}."
    )


def _is_name(node: nodes.Node, name: str) -> bool:
    return isinstance(node, nodes.Name) and node.name == name


class Template:
    """A compiled template. `filename` and `first_line` say where its source stands, for errors."""

    def __init__(self, source: str, filename: str, project: Project, first_line: int = 1) -> None:
        self._filename = filename
        self._wrap: Callable[[str], str] | None = None
        environment = Sandbox(
            undefined=jinja2.StrictUndefined,
            keep_trailing_newline=True,
            finalize=self._print,
            loader=jinja2.FunctionLoader(lambda name: project.read_text(project.confine(name), "prompt")),
        )
        environment.filters["tojson"] = _to_json
        self._sandbox = environment
        try:
            tree = environment.parse(source)
            self.variables = find_undeclared_variables(tree)
            self._template = environment.from_string(tree)
        except jinja2.TemplateSyntaxError as error:
            raise _invalid(f"{filename}:{first_line + error.lineno - 1}", error) from None
        except (RecursionError, SyntaxError):  # Python's own limits, met by the compiled template
            raise ConfigError(f"{filename}:{first_line}: the template is nested too deeply. Flatten it.") from None
        self._template.globals = dict(self._template.globals)  # a ChainMap, which is slow to copy at each render
        self.includes = [name for name in find_referenced_templates(tree) if name]
        self._tree = tree
        is_fixed = not ("{%" in source or "{{" in source)
        self._single_braced = re.findall(r"\{(\w+)\}", source) if is_fixed else []

    def keys_of(self, variable: str) -> set[str]:
        """The keys that it reads straight from a variable, as `variable.key` or `variable["key"]`."""
        keys = set()
        for node in self._tree.find_all((nodes.Getattr, nodes.Getitem)):
            if isinstance(node, nodes.Getattr) and _is_name(node.node, variable):
                keys.add(node.attr)
            elif (
                isinstance(node, nodes.Getitem) and _is_name(node.node, variable) and isinstance(node.arg, nodes.Const)
            ):
                keys.add(str(node.arg.value))
        return keys if variable in self.variables else set()

    def _print(self, value: Any) -> Any:
        printed = _printed(value)
        return self._wrap(printed) if self._wrap and isinstance(printed, str) else printed

    def render(self, fields: Mapping[str, Any], wrap: Callable[[str], str] | None = None) -> str:
        """Fills the template. Each text that `{{ }}` prints goes through `wrap`."""
        self._wrap = wrap
        for name in self._single_braced:
            if variable_name(name) in map(variable_name, fields):
                raise ConfigError(
                    f"{self._filename} has `{{{name}}}`, which is never filled. Write `{{{{ {name} }}}}`."
                )
        values = self._values(fields)
        self._sandbox.start_clock()
        try:
            return self._template.render(values)
        except jinja2.UndefinedError as error:
            missing = min(self.variables - values.keys(), default="")
            if missing == "expected" and "output" not in fields:  # a rubric may name it
                raise ConfigError(f"{self._filename} names `expected`, which a target never sees. Remove it.") from None
            raise ConfigError(
                f"{self._filename} needs a value that the case lacks: {error.message}. {suggest(missing, fields)}"
            ) from None
        except jinja2.TemplateSyntaxError as error:  # in a file that it includes
            raise _invalid(f"{error.name}:{error.lineno}", error) from None
        except ConfigError:
            raise
        except Exception as error:  # a template can raise whatever its filters do
            raise ConfigError(
                f"{self._filename} cannot be filled in: {error}. Correct the template or the case."
            ) from None

    def _values(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The fields under their own names, and under the spellings that the template may use for them."""
        if not self.includes and self.variables <= fields.keys():
            return dict(fields)
        values = {variable_name(name): value for name, value in fields.items()}
        for name in self.variables:
            if variable_name(name) in values:
                values[name] = values[variable_name(name)]
        return values | dict(fields)


def compile_tree(
    value: Any, filename: str, project: Project, keep_types: bool = False
) -> Callable[[Mapping[str, Any]], Any]:
    """Fills each text in a JSON value on its own, so that a case's quotes cannot change the structure.

    With `keep_types`, a text that is just `{{ name }}` becomes that field's value, such as a list.
    """
    if isinstance(value, dict):
        entries = {key: compile_tree(item, filename, project, keep_types) for key, item in value.items()}
        return lambda fields: {key: render(fields) for key, render in entries.items()}
    if isinstance(value, list):
        items = [compile_tree(item, filename, project, keep_types) for item in value]
        return lambda fields: [render(fields) for render in items]
    if not (isinstance(value, str) and "{" in value):
        return lambda _: value
    whole = re.fullmatch(r"\{\{\s*([\w.]+)\s*\}\}", value)
    if keep_types and whole:
        as_json = Template(f"{{{{ {whole[1]} | tojson }}}}", filename, project)
        return lambda fields: json.loads(as_json.render(fields))
    return Template(value, filename, project).render


def _to_json(value: Any, indent: int | None = None) -> str:
    # str() of an undefined value raises the error that names it.
    return json.dumps(value, ensure_ascii=False, indent=indent, default=str)

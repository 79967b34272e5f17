"""A test's variables to a case's inputs, and the templates that read them."""

from contextlib import suppress
from itertools import product
from math import prod
from pathlib import PurePosixPath
from typing import Any

from evalfence.errors import ConfigError
from evalfence.files.templates import Template
from evalfence.integrations.promptfoo.source import Part, Source, Unconvertible, is_file
from evalfence.records.trials import input_name

MAX_COMBINATIONS = 100_000


def _compile(text: str, source: Source) -> Template:
    try:
        template = Template(text, "its template", source.project)
    except ConfigError as error:
        raise Unconvertible(f"Jinja cannot read it ({error})") from None
    if "env" in template.variables or template.includes:
        raise Unconvertible("its template reads the environment or another file")
    return template


def convert_template(text: str, source: Source) -> tuple[str, set[str]]:
    """The template as it must be written for a case's inputs, and the variables that it reads."""
    variables = _compile(text, source).variables
    renamed = (name for name in sorted(variables) if input_name(name) != name)
    return "".join(f"{{% set {name} = {input_name(name)} %}}" for name in renamed) + text, variables


def fill_in(value: Any, variables: dict[str, Any], source: Source) -> Any:
    """The value with the test's variables put into its templates. A missing one is blank, as in promptfoo."""
    if isinstance(value, list):
        return [fill_in(item, variables, source) for item in value]
    if not (isinstance(value, str) and ("{{" in value or "{%" in value)):
        return value
    template = _compile(value, source)
    try:
        return template.render(dict.fromkeys(template.variables, "") | variables)
    except ConfigError as error:
        raise Unconvertible(str(error).rstrip(".")) from None


def read_vars(part: Part, folder: str, source: Source) -> dict[str, Any]:
    """The variables under `vars`, which is a mapping or names files that hold one."""
    variables: dict[str, Any] = {}
    if isinstance(part.value, str | list):
        for reference in part.listed():
            for name in source.files(str(reference.value), folder):
                source.note_copy(reference.where, name)
                variables |= source.document(name).mapping()
    else:
        variables = part.mapping()
    for value in variables.values():
        for item in filter(is_file, value if isinstance(value, list) else [value]):
            source.note_copy(part.where, item)
    return variables


def combinations(variables: dict[str, Any], expand: bool, source: Source) -> list[dict[str, Any]]:
    """The variables of each test that one stands for. To promptfoo, a list or a glob means a test for each."""
    choices = [_choices(value, expand, source) for value in variables.values()]
    if prod(map(len, choices)) > MAX_COMBINATIONS:
        raise Unconvertible(f"its lists make over {MAX_COMBINATIONS:,} tests")
    tests = [dict(zip(variables, values, strict=True)) for values in product(*choices)]
    for test in tests:
        for name, value in test.items():
            with suppress(Unconvertible):  # then its braces are just text
                if isinstance(value, str) and "{{" in value and _compile(value, source).variables <= test.keys():
                    test[name] = fill_in(value, test, source)
    return tests


def _choices(value: Any, expand: bool, source: Source) -> list[Any]:
    if is_file(value):
        return [_content(name, source) for name in source.files(value)]
    if expand and isinstance(value, list) and value and isinstance(value[0], str):
        return [choice for item in value for choice in _choices(item, False, source)]
    return [value]


def _content(name: str, source: Source) -> Any:
    if PurePosixPath(name).suffix.lower() in (".yaml", ".yml"):
        return source.value(name)
    if name.lower().endswith((".pdf", ".svg")):
        raise Unconvertible(f"`{name}` is an attachment, which a `model` target takes through `attach`")
    return source.text(name).strip()

"""The JSON Schemas by which editors complete a config and a judge's file."""

import ast
import inspect
import json
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from evalfence.files.tables.source import TableSource
from evalfence.graders.judge.settings import JudgeSettings
from evalfence.records.settings import Settings
from evalfence.suite.settings import SuiteSettings

FILE_NAMES = {"config": "evalfence.schema.json", "judge": "judge.schema.json"}
_MODELS: dict[str, type[BaseModel]] = {"config": SuiteSettings, "judge": JudgeSettings}
_DRAFT = "http://json-schema.org/draft-07/schema#"  # the one that every editor reads


class _AsTyped(GenerateJsonSchema):
    """Writes the schema of a file as people type it, with the short forms that validators turn into long ones."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        text = super().str_schema(schema)
        return text | {"type": ["string", "number"]} if schema.get("coerce_numbers_to_str") else text

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        model = super().model_schema(schema)
        docstrings = _docstrings(schema["cls"])
        for name, field in schema["cls"].model_fields.items():
            if name in docstrings:
                model["properties"][field.alias or name]["description"] = docstrings[name]
        return model | {"type": ["object", "string"]} if schema["cls"] is TableSource else model


def _docstrings(model: type) -> dict[str, str]:
    """The docstring of each field. pydantic can read them too, but would do so at the start of every command."""
    found = {}
    for base in reversed(model.__mro__[: model.__mro__.index(Settings)]):
        (definition,) = ast.parse(inspect.getsource(base)).body
        for statement, after in pairwise(ast.iter_child_nodes(definition)):
            match statement, after:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[name] = inspect.cleandoc(text)
    return found


def schema_text(kind: str) -> str:
    schema = _MODELS[kind].model_json_schema(ref_template="#/definitions/{model}", schema_generator=_AsTyped)
    definitions = schema.pop("$defs")
    whole = {"$schema": _DRAFT, **schema, "title": f"evalfence {kind}", "definitions": definitions}
    return json.dumps(whole, indent=2) + "\n"

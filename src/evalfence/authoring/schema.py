"""The JSON Schemas by which editors complete a config and a judge's file."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from evalfence.config.settings import SuiteSettings
from evalfence.graders.judge.settings import JudgeSettings
from evalfence.tables.source import TableSource

FILE_NAMES = {"config": "evalfence.schema.json", "judge": "judge.schema.json"}
_MODELS: dict[str, type[BaseModel]] = {"config": SuiteSettings, "judge": JudgeSettings}
_DRAFT = "http://json-schema.org/draft-07/schema#"  # the one that every editor reads


class _AsTyped(GenerateJsonSchema):
    """Also allows the short forms that validators turn into the long ones."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        text = super().str_schema(schema)
        return text | {"type": ["string", "number"]} if schema.get("coerce_numbers_to_str") else text

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        model = super().model_schema(schema)
        return model | {"type": ["object", "string"]} if schema["cls"] is TableSource else model

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"oneOf": super().tagged_union_schema(schema)["oneOf"]}  # `discriminator` is OpenAPI's


def schema_text(kind: str) -> str:
    schema = _MODELS[kind].model_json_schema(ref_template="#/definitions/{model}", schema_generator=_AsTyped)
    definitions = schema.pop("$defs")
    whole = {"$schema": _DRAFT, **schema, "title": f"evalfence {kind}", "definitions": definitions}
    return json.dumps(whole, indent=2) + "\n"

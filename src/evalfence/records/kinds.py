"""A setting that is one of several kinds, such as a grader."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from evalfence.records.settings import Settings


class OneOf:
    """An annotation that validates a value as the kind that it names.

    It imports only that kind. With a union, every command would wait for the import and the validator of every kind.
    """

    def __init__(self, package: str, kinds: Mapping[str, str], kind_of: Callable[[Any], str]) -> None:
        """`kinds` gives each name's `module:Class` within `package`. `kind_of` finds the name, or raises ValueError."""
        self._classes = {name: f"{package}.{path}" for name, path in kinds.items()}
        self._kind_of = kind_of

    def load_all(self) -> dict[str, type[Settings]]:
        """The class of each kind, by its name."""
        return {name: self._load(name) for name in self._classes}

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self._validate)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        kinds = self.load_all().values()
        for kind in kinds:
            kind.model_rebuild()
        choices = core_schema.union_schema([kind.__pydantic_core_schema__ for kind in kinds])
        return {"oneOf": handler(choices)["anyOf"]}

    def _validate(self, value: Any) -> Settings:
        return self._load(self._kind_of(value)).model_validate(value)

    def _load(self, name: str) -> type[Settings]:
        kind: type[Settings] = resolve_name(self._classes[name])
        return kind

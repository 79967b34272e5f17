"""The answer is JSON that fits a schema."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, Literal

from pydantic import Field

from evalfence.clients.services import Services
from evalfence.errors import ConfigError, Unscored
from evalfence.files.json_values import MISSING, parse_json
from evalfence.files.project import Project
from evalfence.graders.base import Answer, Grader, Result


class JsonSchema(Grader):
    type: Literal["json_schema"]
    definition: str | dict[str, Any] = Field(default_factory=dict, alias="schema")
    """A JSON Schema, or a file that holds one. Without it, any JSON passes."""
    _validator: Any = None

    def paths(self) -> list[str]:
        return [self.definition] if isinstance(self.definition, str) else []

    def load(self, project: Project, env: Mapping[str, str]) -> Any:
        from jsonschema import Draft202012Validator, SchemaError, validators
        from referencing import Registry
        from referencing.jsonschema import DRAFT202012

        from evalfence.graders.schema_keywords import KEYWORDS, formats, refuse_idle, refuse_slips

        schema = project.read_value(self.definition, "config")
        folder = self.definition.rpartition("/")[0] if isinstance(self.definition, str) else ""
        files: dict[str, Any] = {}
        _gather(schema, "", folder or ".", project, files)
        draft = (
            validators.validator_for(schema, Draft202012Validator) if isinstance(schema, dict) else Draft202012Validator
        )
        try:
            for document in (schema, *files.values()):
                draft.check_schema(document)
                refuse_slips(document)
        except SchemaError as error:
            raise ConfigError(f"the schema is not valid at {error.json_path}: {error.message}. Mend it.") from None
        refuse_idle(schema)

        def plain(document: Any) -> Any:
            """On a `$ref` to a document with `$schema`, the library would go back to its own untimed keywords."""
            if not isinstance(document, dict) or validators.validator_for(document, draft) is not draft:
                return document
            return {key: part for key, part in document.items() if key != "$schema"}

        # A registry with no `retrieve` never uses the network.
        registry = Registry().with_resources(
            (name, DRAFT202012.create_resource(plain(file))) for name, file in files.items()
        )
        timed = validators.extend(draft, KEYWORDS)  # type: ignore[no-untyped-call]
        self._validator = timed(plain(schema), registry=registry, format_checker=formats())
        return schema, files

    async def check(self, answer: Answer, services: Services) -> Result:
        from referencing.exceptions import Unresolvable

        if (document := answer.value if self.field else parse_json(answer.value)) is MISSING:
            return Result(0, "the output is not JSON")
        try:
            problems = list(islice(self._validator.iter_errors(document), 3))
        except (Unresolvable, RecursionError) as error:
            raise Unscored(f"a $ref in the schema cannot be followed: {error}") from None
        found = "; ".join(f"{problem.json_path}: {problem.message[:200]}" for problem in problems)
        return Result(0, found) if problems else Result(1, "fits the schema")


def _gather(part: Any, base: str, folder: str, project: Project, files: dict[str, Any]) -> None:
    """Reads the files that `$ref`s name, so that a bad one shows before any call."""
    from urllib.parse import urljoin, urlsplit

    reference = part.get("$ref") if isinstance(part, dict) else None
    name = urljoin(base, reference).partition("#")[0] if isinstance(reference, str) else ""
    if name and name != base and name not in files:
        if urlsplit(name).scheme:
            raise ConfigError(f"the $ref `{reference}` is never fetched. Save it beside the schema and name that file.")
        files[name] = project.read_value(project.confine(f"{folder}/{name}"), "config")
        _gather(files[name], name, folder, project, files)
    for child in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        _gather(child, base, folder, project, files)

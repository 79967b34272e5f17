"""The answer is JSON that fits a schema."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, Literal

from pydantic import Field

from evalfence.clients.services import Services
from evalfence.errors import ConfigError, Unscored
from evalfence.files.json_values import MISSING, json_or_missing
from evalfence.files.project import Project
from evalfence.graders.base import Grader, Rating, TrialView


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

        from evalfence.graders.schema_keywords import KEYWORDS, formats, refuse_misspelt_keywords, refuse_no_checks

        schema = project.read_value(self.definition, "config")
        folder = self.definition.rpartition("/")[0] if isinstance(self.definition, str) else ""
        files: dict[str, Any] = {}
        _read_referenced_files(schema, "", folder or ".", project, files)
        draft = (
            validators.validator_for(schema, Draft202012Validator) if isinstance(schema, dict) else Draft202012Validator
        )
        try:
            for document in (schema, *files.values()):
                draft.check_schema(document)
                refuse_misspelt_keywords(document)
        except SchemaError as error:
            raise ConfigError(f"the schema is not valid at {error.json_path}: {error.message}. Correct it.") from None
        refuse_no_checks(schema)

        def without_dialect(document: Any) -> Any:
            """Drops `$schema`, on which the library would go back to its own untimed keywords after a `$ref`."""
            if not isinstance(document, dict) or validators.validator_for(document, draft) is not draft:
                return document
            return {key: part for key, part in document.items() if key != "$schema"}

        # A registry with no `retrieve` never uses the network.
        registry = Registry().with_resources(
            (name, DRAFT202012.create_resource(without_dialect(file))) for name, file in files.items()
        )
        timed = validators.extend(draft, KEYWORDS)  # type: ignore[no-untyped-call]
        self._validator = timed(without_dialect(schema), registry=registry, format_checker=formats())
        return schema, files

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        from referencing.exceptions import Unresolvable

        document = trial.answer if self.field else json_or_missing(trial.answer)
        if document is MISSING:
            return Rating(0, "the output is not JSON")
        try:
            problems = list(islice(self._validator.iter_errors(document), 3))
        except (Unresolvable, RecursionError) as error:
            raise Unscored(f"a $ref in the schema cannot be followed: {error}") from None
        found = "; ".join(f"{problem.json_path}: {problem.message[:200]}" for problem in problems)
        return Rating(0, found) if problems else Rating(1, "fits the schema")


def _read_referenced_files(part: Any, base: str, folder: str, project: Project, files: dict[str, Any]) -> None:
    """Reads the files that `$ref`s name, so that a bad one shows before any call."""
    from urllib.parse import urljoin, urlsplit

    reference = part.get("$ref") if isinstance(part, dict) else None
    name = urljoin(base, reference).partition("#")[0] if isinstance(reference, str) else ""
    if name and name != base and name not in files:
        if urlsplit(name).scheme:
            raise ConfigError(f"the $ref `{reference}` is never fetched. Save it beside the schema and name that file.")
        files[name] = project.read_value(project.confine(f"{folder}/{name}"), "config")
        _read_referenced_files(files[name], name, folder, project, files)
    if isinstance(part, dict | list):
        children = part.values() if isinstance(part, dict) else part
        for child in children:
            _read_referenced_files(child, base, folder, project, files)

"""What the front matter of a `.prompty` file says, in the layouts of both Prompty 1 and Prompty 2."""

import re
from pathlib import PurePosixPath
from typing import Any

from pydantic.alias_generators import to_snake

from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.records.names import as_text

Json = dict[str, Any]

_FILE_REFERENCE = re.compile(r"\$\{file:(.+)\}", re.IGNORECASE)
_PROPERTY_KEYS = {"kind", "type", "default", "description", "sample", "example", "required"}
_OPTION_NAMES = {
    "maxOutputTokens": "max_tokens",
    "stopSequences": "stop",
    "allowMultipleToolCalls": "parallel_tool_calls",
}


class FrontMatter:
    def __init__(self, value: Any, name: str, project: Project) -> None:
        self._folder = PurePosixPath(name).parent
        self._project = project
        self.where = project.path_from_root(name)
        self._top = self._mapping(value, "the front matter")
        model = self._loaded(self._top.get("model"))
        self._model = {"id": model} if isinstance(model, str) else self._mapping(model, "`model`")
        self._inputs = self._properties(self._top.get("inputs") or self._top.get("inputSchema"))
        self._refuse_what_cannot_be_sent()

    def _refuse_what_cannot_be_sent(self) -> None:
        if "mustache" in as_text(self._top.get("template")).lower():
            raise ConfigError(f"{self.where}: its template is Mustache, and only Jinja is read. Use a `python` target.")
        if self._top.get("base"):
            raise ConfigError(
                f"{self.where}: evalfence does not support `base`. Copy that file's settings into this one."
            )
        for name, declared in self._inputs.items():
            if _kind(declared) in ("image", "file", "audio"):
                raise ConfigError(
                    f"{self.where}: the input `{name}` is of the kind `{_kind(declared)}`. "
                    "Take it out of the file, and name it in the target's `attach`."
                )

    def defaults(self) -> Json:
        """The values of inputs that a case may leave out. A `sample` is none."""
        given = {name: declared["default"] for name, declared in self._inputs.items() if "default" in declared}
        return dict(self._resolved(given))

    def threads(self) -> list[str]:
        """The inputs that hold a conversation."""
        return [name for name, declared in self._inputs.items() if _kind(declared) == "thread"]

    def model_name(self) -> str | None:
        """The model or deployment that it names, unless it takes that from the environment."""
        server = self._mapping(self._model.get("configuration") or self._model.get("connection"), "`model`")
        name = self._model.get("id") or server.get("azure_deployment")
        if not name and "configuration" in self._model:
            name = server.get("name") or server.get("model")
        return name if isinstance(name, str) and "${" not in name else None

    def params(self, provider: str, overridden: Json) -> Json:
        """The fields of the request, by the provider's names, less those that the config sets."""
        options = self._options()
        params = {}
        for name, value in options.items():
            if name == "stopSequences" and provider == "anthropic":
                params["stop_sequences"] = value
            elif name not in ("additionalProperties", "tools", "stream"):
                params[_OPTION_NAMES.get(name) or to_snake(name)] = value
        params |= self._mapping(options.get("additionalProperties"), "`additionalProperties`")
        return dict(self._resolved({name: value for name, value in params.items() if name not in overridden}))

    def tools(self) -> Any:
        """The tools that the model may call, as a target's `tools` takes them."""
        declared = self._loaded(self._top.get("tools"))
        if not declared:
            return self._resolved(self._options().get("tools") or [])
        if not isinstance(declared, list):
            raise ConfigError(f"{self.where}: `tools` must be a list.")
        return [self._tool(self._mapping(tool, "a tool")) for tool in declared]

    def output_schema(self) -> Json | None:
        """The schema of `outputs`. In Prompty 1, which has no `kind`, they only describe the answer."""
        outputs = self._properties(self._top.get("outputs") or self._top.get("outputSchema"))
        if not any("kind" in declared for declared in outputs.values()):
            return None
        return self._object_schema(outputs) | {"required": list(outputs), "additionalProperties": False}

    def _options(self) -> Json:
        return self._mapping(self._model.get("options") or self._model.get("parameters"), "the model's parameters")

    def _tool(self, tool: Json) -> Json:
        name = tool.get("name") or tool.get("id")
        if _kind(tool) != "function":
            raise ConfigError(
                f"{self.where}: the tool `{name}` is not of the kind `function`. Use a `python` target to run it."
            )
        bound = self._mapping(tool.get("bindings"), "`bindings`")
        parameters = {key: value for key, value in self._properties(tool.get("parameters")).items() if key not in bound}
        return {"name": name, "description": tool.get("description"), "parameters": self._object_schema(parameters)}

    def _object_schema(self, properties: dict[str, Json]) -> Json:
        schemas = {name: self._schema(declared) for name, declared in properties.items()}
        required = [name for name, declared in properties.items() if declared.get("required")]
        return {"type": "object", "properties": schemas, "required": required}

    def _schema(self, declared: Json) -> Json:
        kind = _kind(declared) or "string"
        schema: Json = {"type": "number" if kind == "float" else kind}
        if declared.get("properties"):
            schema = self._object_schema(self._properties(declared["properties"]))
        if declared.get("items"):
            schema["items"] = self._schema(self._mapping(declared["items"], "`items`"))
        if declared.get("enumValues"):
            schema["enum"] = declared["enumValues"]
        if declared.get("description"):
            schema["description"] = declared["description"]
        return schema

    def _properties(self, value: Any) -> dict[str, Json]:
        """Declarations by name. They may be a list or a mapping, in which a bare value is a default."""
        value = self._loaded(value)
        if isinstance(value, dict) and isinstance(value.get("properties"), dict | list):
            value = value["properties"]
        if isinstance(value, list):
            items = [self._mapping(item, "each input, output or parameter") for item in value]
            return {as_text(item.get("name")): item for item in items}
        properties = {}
        for name, item in self._mapping(value, "each list of inputs, outputs or parameters").items():
            is_declaration = isinstance(item, dict) and item.keys() & _PROPERTY_KEYS
            properties[name] = item if is_declaration else {"default": item}
        return properties

    def _mapping(self, value: Any, what: str) -> Json:
        value = self._loaded(value)
        if not isinstance(value, dict | None):
            raise ConfigError(f"{self.where}: {what} must be a mapping, but is `{as_text(value)[:60]}`.")
        return value or {}

    def _loaded(self, value: Any) -> Any:
        """The value, or the content of the file that it names as `${file:path}`."""
        reference = _FILE_REFERENCE.fullmatch(value) if isinstance(value, str) else None
        if not reference:
            return value
        name = self._project.confine(str(self._folder / reference[1]))
        if name.lower().endswith((".json", ".yaml", ".yml")):
            return self._project.read_value(name, "prompt")
        return self._project.read_text(name, "prompt")

    def _resolved(self, value: Any) -> Any:
        """The value with every file in it read. The environment is not read, as a prompt could then send a secret."""
        if isinstance(value, dict):
            return {key: self._resolved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._resolved(item) for item in value]
        if isinstance(value, str) and value.lower().startswith("${env:"):
            raise ConfigError(f"{self.where}: `{value[:60]}` is not read from the environment. Write the value itself.")
        return self._loaded(value)


def _kind(declared: Json) -> Any:
    return declared.get("kind") or declared.get("type")

"""The `model` target: a prompt that is filled from each case, and sent to a model."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from evalfence.clients.models.request import check_messages
from evalfence.clients.models.settings import ModelSettings
from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.records.names import fingerprint
from evalfence.records.run import TargetInfo
from evalfence.records.settings import validated
from evalfence.records.trials import Case, CaseRun
from evalfence.targets.base import TargetSettings
from evalfence.targets.model import ModelTarget
from evalfence.targets.prompt import Prompt
from evalfence.targets.prompty import Prompty, is_prompty
from evalfence.targets.prompty_settings import FrontMatter


class ModelTargetSettings(ModelSettings, TargetSettings):
    key: ClassVar[str] = "model"
    prompt: str | None = None
    """A Jinja template file. A `.yaml` or `.json` file is a list of `{role, content}`. A `.prompty` file works too."""
    system: str | None = None
    """A Jinja template file for the system prompt."""
    messages: str | None = None
    """The case's field that holds a conversation, or a user's message. It follows the prompt."""
    attach: list[str] = Field(default_factory=list)
    """The case's fields that hold paths of images or PDFs to send."""
    tools: str | list[dict[str, Any]] = Field(default_factory=list)
    """The tools that the model may call, or a JSON or YAML file of them."""
    output_schema: str | dict[str, Any] | None = None
    """A JSON Schema for structured output, or a file that holds it."""

    @model_validator(mode="after")
    def _has_something_to_send(self) -> Self:
        if not (self.prompt or self.messages):
            raise ValueError("a `model` target needs a `prompt` file, or `messages` to name a field of the cases.")
        for setting, name in (("prompt", self.prompt), ("system", self.system)):
            if name and ("{{" in name or "\n" in name):
                raise ValueError(f"`{setting}` names a template file. Save this text as {setting}.md, and name that.")
        return self

    def build(self, project: Project, env: Mapping[str, str]) -> "PromptedModel":
        self.fill_model(env)
        for name in (self.prompt, self.system):
            if name and is_prompty(name):
                front_matter = Prompty(name, project).front_matter
                self._add_settings_of(front_matter)
                return PromptedModel(self, project, env, front_matter)
        return PromptedModel(self, project, env)

    def _add_settings_of(self, front_matter: FrontMatter) -> None:
        """Takes from a `.prompty` file what the config leaves unset, so that a change to it there is tested."""
        params = front_matter.params(self.provider, self.params) | self.params
        validated(ModelSettings.model_validate, {"model": self.model, "params": params}, lambda _: front_matter.where)
        self.params = params
        self.tools = self.tools or front_matter.tools()
        self.output_schema = self.output_schema or front_matter.output_schema()


class PromptedModel(ModelTarget):
    def __init__(
        self,
        settings: ModelTargetSettings,
        project: Project,
        env: Mapping[str, str],
        front_matter: FrontMatter | None = None,
    ) -> None:
        self._front_matter = front_matter
        tools = project.read_value(settings.tools, "prompt")
        schema = project.read_value(settings.output_schema, "prompt")
        if not (isinstance(tools, list) and all(isinstance(tool, dict) for tool in tools)):
            raise ConfigError("`tools` must be a list. Write each as `{name, description, parameters}`.")
        if not isinstance(schema, dict | None):
            raise ConfigError("`output_schema` must be a JSON Schema object.")
        super().__init__(settings, tools, schema, project)
        self._prompt = Prompt(project, settings.system, settings.prompt, settings.messages, settings.attach)
        # As text, since the order of a schema's properties is the order in which the model answers.
        ordered = json.dumps([tools, schema, sorted(settings.params.items())])
        self._identity = fingerprint(settings.identity(env), ordered)
        stored = settings.model_dump(mode="json", include=set(ModelSettings.model_fields), exclude_none=True)
        self.info = TargetInfo(
            settings.key,
            settings.model,
            fingerprint(self._identity, self._prompt.fingerprint),
            replay={"settings": stored, "tools": tools, "schema": schema},
        )

    def check_matches_app(self) -> None:
        named = self._front_matter.model_name() if self._front_matter else None
        if self._front_matter and named and not f"/{self.settings.model}".endswith(f"/{named}"):
            raise ConfigError(
                f"{self._front_matter.where} names the model `{named}`, but the target would test "
                f"`{self.settings.model}`. Make the two the same, or take the name out of that file."
            )

    def prepare(self, case: Case) -> CaseRun:
        messages = self._prompt.render(case)
        try:
            check_messages(messages)
        except ValueError as error:
            raise ConfigError(str(error)) from None
        return CaseRun(case, messages, fingerprint(self._identity, messages))

"""Renders a prompt's files and a case's inputs as the messages that a model is sent."""

import mimetypes
from collections.abc import Mapping, Sequence
from typing import Any

from evalfence.clients.models.request import MEDIA_TYPES
from evalfence.errors import ConfigError, suggest
from evalfence.files.json_values import json_or_missing
from evalfence.files.project import Project
from evalfence.files.templates import Template, compile_tree
from evalfence.files.yaml import parse_yaml
from evalfence.records.names import as_text, fingerprint, variable_name
from evalfence.records.trials import Case
from evalfence.targets.prompty import Prompty, is_prompty

Message = dict[str, Any]

MAX_ATTACHMENT_BYTES = 32 * 2**20


class Prompt:
    """Gives, in order, the system prompt, the prompt's own turns, then the case's conversation."""

    def __init__(
        self,
        project: Project,
        system: str | None,
        prompt: str | None,
        conversation: str | None,
        attach: Sequence[str],
    ) -> None:
        self._project = project
        self._conversation = conversation
        self._attach = attach
        files = [(role, name) for role, name in (("system", system), ("user", prompt)) if name]
        sources = [(role, name, project.read_text(name, "prompt")) for role, name in files]
        self._parts = [self._compile(*source) for source in sources]
        self.fingerprint = fingerprint([(role, text) for role, _, text in sources], conversation, attach)

    def _compile(self, role: str, name: str, text: str) -> Any:
        if is_prompty(name):
            prompty = Prompty(name, self._project)
            return lambda inputs: prompty.render(inputs, _turns)
        where = self._project.path_from_root(name)
        if role == "system" or not name.lower().endswith((".yaml", ".yml", ".json")):
            template = Template(text, where, self._project)
            return lambda inputs: [{"role": role, "content": template.render(inputs)}]
        turns = parse_yaml(text, where).value
        if not isinstance(turns, list):
            raise ConfigError(
                f"{where}:1: expected a list of messages. Write each as `- {{role: user, content: ...}}`."
            )
        return compile_tree(turns, where, self._project)

    def render(self, case: Case) -> list[Message]:
        messages = [message for part in self._parts for message in part(case.inputs)]
        if self._conversation:
            turns = _input(case.inputs, self._conversation)
            messages += _turns(turns)
        names = [name for field in self._attach for name in _file_names(_input(case.inputs, field))]
        if names:
            messages = _with_files(messages, [self._reference(name) for name in names])
        return messages

    def _reference(self, name: str) -> dict[str, str]:
        """An attachment as a run stores it: with the file's hash, and not its bytes."""
        media_type = "image/webp" if name.lower().endswith(".webp") else mimetypes.guess_type(name)[0]
        if media_type not in MEDIA_TYPES:
            raise ConfigError(f"`{name}` cannot be attached. Use a PNG, JPEG, GIF, WebP or PDF file.")
        digest = self._project.digest(self._project.confine(name), "cases", MAX_ATTACHMENT_BYTES)
        return {"type": "file", "media_type": str(media_type), "name": name, "data": "", "sha256": digest}


def _input(inputs: Mapping[str, Any], field: str) -> Any:
    for name, value in inputs.items():
        if variable_name(name) == variable_name(field):
            return value
    raise ConfigError(f"it has no field `{field}`. {suggest(field, inputs)}")


def _turns(value: Any) -> list[Message]:
    turns = json_or_missing(value)  # a spreadsheet's cell holds the list as text
    if isinstance(value, list) or (isinstance(turns, list) and turns and all(isinstance(t, dict) for t in turns)):
        return list(turns)
    return [{"role": "user", "content": as_text(value) if isinstance(value, int | float) else value}]


def _file_names(value: Any) -> list[str]:
    names = json_or_missing(value)
    return [str(name) for name in (names if isinstance(names, list) else [value]) if name]


def _with_files(messages: list[Message], files: list[dict[str, str]]) -> list[Message]:
    """Adds files to the last turn if that is the user's, and otherwise as a new turn."""
    last = messages[-1] if messages else None
    if not (isinstance(last, dict) and last.get("role") == "user"):
        return [*messages, {"role": "user", "content": files}]
    content = last.get("content")
    parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
    return [*messages[:-1], last | {"content": [*files, *parts]}]

"""A `.prompty` file: YAML front matter, then a Jinja template whose lines such as `user:` start each message."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from uuid import uuid4

from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.files.templates import Template
from evalfence.files.yaml import parse_yaml
from evalfence.records.names import variable_name
from evalfence.targets.prompty_settings import FrontMatter

Message = dict[str, Any]

_DELIMITER = re.compile(r"^[ \t]*(?:---|\+\+\+)[ \t]*$", re.MULTILINE)
# A loop over a conversation writes the role as `{{ turn.role }}:`.
_ROLE_LINE = re.compile(
    r"^[ \t]*(?:#[ \t]*)?(system|developer|user|assistant|\{\{ *\S{0,80}role\S{0,80} *\}\})(?:\[.*\])?[ \t]*:[ \t]*$",
    re.MULTILINE | re.IGNORECASE,
)
_THREAD = "thread:"


def is_prompty(name: str) -> bool:
    return name.lower().endswith(".prompty")


class Prompty:
    def __init__(self, name: str, project: Project) -> None:
        where = project.path_from_root(name)
        text = project.read_text(name, "prompt").replace("\r", "\n")
        head, body = _split(text, where)
        self.front_matter = FrontMatter(parse_yaml(head, where).value if head.strip() else None, name, project)
        self._defaults = self.front_matter.defaults()
        self._threads = self.front_matter.threads()
        # Roles are marked before the template is filled, with a word that no case can hold. So a line such as
        # `system:` in a case's text stays text.
        self._mark = uuid4().hex
        body = _ROLE_LINE.sub(lambda line: self._marked(line[1]), body)
        if self._threads:
            body = body.replace("![thread]", self._marked(_THREAD + self._threads[0]))
        self._template = Template(body, where, project, head.count("\n") + 1)

    def _marked(self, tag: str) -> str:
        return f"{self._mark}{tag}{self._mark}"

    def render(self, inputs: Mapping[str, Any], read_turns: Callable[[Any], list[Message]]) -> list[Message]:
        """The messages for one case. `read_turns` reads an input of the kind `thread`."""
        given = set(map(variable_name, inputs))
        values = {name: value for name, value in self._defaults.items() if variable_name(name) not in given}
        values |= inputs
        by_variable = {variable_name(name): value for name, value in values.items()}
        values |= {name: self._marked(_THREAD + name) for name in self._threads}
        first, *rest = self._template.render(values).split(self._mark)
        role = "system"
        messages = _message(role, first)
        for tag, text in zip(rest[::2], rest[1::2], strict=True):
            if tag.startswith(_THREAD):
                turns = by_variable.get(variable_name(tag.removeprefix(_THREAD)))
                messages += read_turns(turns) if turns else []
            else:
                role = tag.strip().lower()
            messages += _message(role, text)
        return messages


def _message(role: str, text: str) -> list[Message]:
    """The text as a message, or none if it is blank, which providers refuse."""
    return [{"role": role, "content": text.strip("\n")}] if text.strip() else []


def _split(text: str, where: str) -> tuple[str, str]:
    """The front matter and the body. The two keep every line end between them, so that errors name the right line."""
    before, *rest = _DELIMITER.split(text, maxsplit=2)
    if before.strip() or not rest:
        return "", text
    if len(rest) == 1:
        raise ConfigError(f"{where}:1: the front matter is never closed. End it with a line of `---`.")
    return before + rest[0], rest[1]

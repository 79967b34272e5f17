"""Sends rendered requests to a model. A baseline's are sent again from its run alone."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from evalfence.clients.models.request import Request
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.services import Services
from evalfence.errors import ConfigError, Unscored
from evalfence.files.project import Project
from evalfence.records.conversation import Message
from evalfence.records.run import TargetInfo
from evalfence.records.trials import CaseRun, Output
from evalfence.targets.base import Target


class ModelTarget(Target):
    """Answers requests that are already rendered, such as those of a stored run."""

    opaque = False
    runs_apart = True

    def __init__(
        self,
        settings: ModelSettings,
        tools: Sequence[dict[str, Any]],
        schema: dict[str, Any] | None,
        project: Project,
    ) -> None:
        self.settings = settings
        self._tools = tools
        self._schema = schema
        self._project = project

    @staticmethod
    def replaying(info: TargetInfo, project: Project) -> "ModelTarget | None":
        if not info.replay:
            return None
        settings = ModelSettings.model_validate(info.replay["settings"])
        return ModelTarget(settings, info.replay["tools"], info.replay["schema"], project)

    async def call(self, entry: CaseRun, trial: int, services: Services) -> Output:
        messages = _inline_files(entry.request, self._project)
        if messages is None:
            raise Unscored("an attachment has changed since this request was made")
        return await services.models.complete(self.settings, Request(messages, self._tools, self._schema))


def _inline_files(messages: list[Message], project: Project) -> list[Message] | None:
    """The messages with their attachments' bytes, or None if a file is no longer as it was."""
    inlined = []
    for message in messages:
        parts = message.get("content")
        if isinstance(parts, list):
            parts = [_inline(part, project) if "sha256" in part else part for part in parts]
            if None in parts:
                return None
            message = message | {"content": parts}
        inlined.append(message)
    return inlined


def _inline(part: dict[str, str], project: Project) -> dict[str, str] | None:
    try:
        if project.digest(project.confine(part["name"]), "cases") != part["sha256"]:
            return None
    except ConfigError:
        return None
    data = b64encode(project.read_bytes(part["name"], "cases")).decode()
    return {"type": "file", "media_type": part["media_type"], "name": part["name"].rpartition("/")[2], "data": data}

"""Picks the kind of target from the key that the config uses."""

from typing import Annotated, Any

from pydantic import Discriminator, Tag

from evalfence.targets.command import CommandSettings
from evalfence.targets.http import HttpSettings
from evalfence.targets.model import ModelTargetSettings
from evalfence.targets.outputs.target import OutputsSettings
from evalfence.targets.python import PythonSettings

_KEYS = ("model", "python", "command", "http", "outputs")


def _tag(settings: Any) -> str | None:
    found = [key for key in _KEYS if key in settings] if isinstance(settings, dict) else []
    return f"<{found[0]}>" if len(found) == 1 else None


AnyTarget = Annotated[
    Annotated[ModelTargetSettings, Tag("<model>")]
    | Annotated[PythonSettings, Tag("<python>")]
    | Annotated[CommandSettings, Tag("<command>")]
    | Annotated[HttpSettings, Tag("<http>")]
    | Annotated[OutputsSettings, Tag("<outputs>")],
    Discriminator(
        _tag,
        custom_error_type="explained",
        custom_error_message=f"`target` needs exactly one of these keys: {', '.join(_KEYS)}.",
    ),
]

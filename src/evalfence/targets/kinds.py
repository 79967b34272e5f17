"""Picks the kind of target from the key that the config uses. A new kind is added to `_Kinds`."""

from typing import TYPE_CHECKING, Annotated, Any, Union, get_args

from pydantic import Discriminator, Tag

from evalfence.targets.command import CommandSettings
from evalfence.targets.function import NodeSettings, PythonSettings
from evalfence.targets.http import HttpSettings
from evalfence.targets.model import ModelTargetSettings
from evalfence.targets.outputs.target import OutputsSettings
from evalfence.targets.tests import TestsSettings

_Kinds = (
    ModelTargetSettings
    | PythonSettings
    | NodeSettings
    | CommandSettings
    | HttpSettings
    | OutputsSettings
    | TestsSettings
)
_KEYS = [kind.key for kind in get_args(_Kinds)]


def _tag(settings: Any) -> str | None:
    """The one kind that the settings name. Its brackets keep it from being taken for a setting in an error's path."""
    if not isinstance(settings, dict):
        return None
    found = [key for key in _KEYS if key in settings]
    return f"<{found[0]}>" if len(found) == 1 else None


if TYPE_CHECKING:
    AnyTarget = _Kinds
else:
    _tagged = tuple(Annotated[kind, Tag(f"<{kind.key}>")] for kind in get_args(_Kinds))
    AnyTarget = Annotated[
        Union[_tagged],  # noqa: UP007 (`|` cannot take a tuple)
        Discriminator(
            _tag,
            custom_error_type="explained",
            custom_error_message=f"`target` needs exactly one of these keys: {', '.join(_KEYS)}.",
        ),
    ]

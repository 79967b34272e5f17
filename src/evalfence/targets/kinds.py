"""Picks the kind of target from the key that the config uses. A new kind is added to `KINDS`."""

from typing import Annotated, Any

from evalfence.records.kinds import OneOf
from evalfence.targets.base import TargetSettings

KINDS = {
    "model": "prompted:ModelTargetSettings",
    "python": "function:PythonSettings",
    "node": "function:NodeSettings",
    "command": "command:CommandSettings",
    "http": "http:HttpSettings",
    "outputs": "outputs.target:OutputsSettings",
    "tests": "tests:TestsSettings",
}


def _kind_of(settings: Any) -> str:
    found = [key for key in KINDS if isinstance(settings, dict) and key in settings]
    if len(found) != 1:
        raise ValueError(f"`target` needs exactly one of these keys: {', '.join(KINDS)}.")
    return found[0]


AnyTarget = Annotated[TargetSettings, OneOf("evalfence.targets", KINDS, _kind_of)]

"""Keeps credentials away from users' code and out of everything that is stored or shown."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from math import isfinite
from typing import Any, TypeVar, cast

from evalfence.errors import TrialFailed

T = TypeVar("T")

MAX_OUTPUT_DEPTH = 64

_RUNNER_CREDENTIALS = re.compile(
    r"INPUT_.*|ACTIONS_.*|(GITHUB|GH)(_ENTERPRISE)?_TOKEN|GITHUB_(OUTPUT|ENV|PATH|STATE|STEP_SUMMARY)"
)
_SECRET_NAME = re.compile(
    r"(^|[_-])((API)?KEYS?|PAT|CREDENTIALS?|AUTHORIZATION)($|[_-])|(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE)($|[_-])",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_NOT_THE_SECRET_ITSELF = re.compile(r"[_-](PATH|FILE|DIR|URL|NAME)$", re.IGNORECASE)
# Short or wordlike values, such as the password `postgres`, also stand in honest outputs.
_SECRET_VALUE = re.compile(r".{16,}|(?=.*[^A-Za-z]).{8,}", re.DOTALL)


def user_environment(env: Mapping[str, str]) -> dict[str, str]:
    """What a target or grader may see: nothing that writes to GitHub or to the job's results."""
    in_actions = env.get("GITHUB_ACTIONS") == "true"
    return {name: value for name, value in env.items() if not (in_actions and _RUNNER_CREDENTIALS.fullmatch(name))}


class Scrubber:
    """Makes foreign text safe to store: no secrets, and no characters that UTF-8 cannot hold."""

    def __init__(self, env: Mapping[str, str], secret_variables: Iterable[str] = ()) -> None:
        names = {name for name in env if _SECRET_NAME.search(name) and not _NOT_THE_SECRET_ITSELF.search(name)}
        values = {env.get(name, "").strip() for name in names.union(secret_variables)}
        values.update(password for value in env.values() for password in _PASSWORD_IN_URL.findall(value))
        secrets = set(filter(_SECRET_VALUE.fullmatch, values))
        secrets |= {json.dumps(secret)[1:-1] for secret in secrets}  # as a dump of a key of several lines has it
        self._secrets = sorted(secrets, key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text if text.isascii() else text.encode(errors="replace").decode()

    def record(self, record: T) -> T:
        """A copy of a dataclass or a JSON value with every text in it scrubbed, in whichever field it stands."""
        return cast(T, self._scrub(record, 0))

    def _scrub(self, value: Any, depth: int) -> Any:
        """`depth` counts the levels of JSON, and not our own records round it."""
        if isinstance(value, str):
            return self.text(value)
        if depth > MAX_OUTPUT_DEPTH:
            raise TrialFailed(f"the output is nested over the limit of {MAX_OUTPUT_DEPTH} levels")
        if isinstance(value, float):
            return value if isfinite(value) else str(value)
        if value is None or isinstance(value, int):
            return value
        if isinstance(value, dict):
            return {self.text(key): self._scrub(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self._scrub(item, depth + 1) for item in value]
        if isinstance(value, tuple):
            return tuple(self._scrub(item, depth) for item in value)
        if is_dataclass(value) and not isinstance(value, type):
            parts = {field.name: self._scrub(getattr(value, field.name), depth) for field in fields(value)}
            return replace(value, **parts)
        return value

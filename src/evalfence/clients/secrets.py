"""Keeps credentials away from users' code and out of everything that is stored or shown."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from math import isfinite
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import asdict

from evalfence.clients.secret_values import secrets_in
from evalfence.errors import TrialFailed
from evalfence.files.dotenv import dotenv_variables
from evalfence.files.project import Project
from evalfence.records.structs import replace
from evalfence.records.trials import Case

T = TypeVar("T")

MAX_OUTPUT_DEPTH = 64

_RUNNER_CREDENTIALS = re.compile(
    r"INPUT_.*|ACTIONS_.*|(GITHUB|GH)(_ENTERPRISE)?_TOKEN|GITHUB_(OUTPUT|ENV|PATH|STATE|STEP_SUMMARY)"
)
# These are kept only on request, since the token is also the one that uploads artifacts.
_OIDC_VARIABLES = ("ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN")
_KEY_SHAPES = (
    r"sk-(?:proj|svcacct|admin|ant|or)-[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter
    r"sk-[A-Za-z\d][A-Za-z\d_]{19}[\w-]*",  # OpenAI's older keys, DeepSeek, LiteLLM
    r"AIza[\w-]{35,}",  # Google
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",  # AWS
    r"(?:ABSK|bedrock-api-key-)[A-Za-z\d+/=]{40,}",  # Bedrock
    r"(?:gsk_|xai-|pplx-|hf_|r8_|fw_|csk-)[A-Za-z\d]{24,}",  # Groq, xAI, Perplexity, Hugging Face and other hosts
    r"gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{30,}",
)
# A key starts a word, or follows an escape such as `\n` or `%20`.
_PROVIDER_KEY = re.compile(rf"(?:(?<![A-Za-z\d])|(?<=\\[nrt])|(?<=%\w\w))(?:{'|'.join(_KEY_SHAPES)})", re.ASCII)
# Quicker to search for, so it spares nearly every text the full pattern.
_MAYBE_PROVIDER_KEY = re.compile("|".join(_KEY_SHAPES), re.ASCII)


def user_environment(env: Mapping[str, str]) -> dict[str, str]:
    """What a target or grader may see: nothing that writes to GitHub or to the job's results."""
    if env.get("GITHUB_ACTIONS") != "true":
        return dict(env)
    kept = _OIDC_VARIABLES if env.get("EVALFENCE_KEEP_OIDC") == "true" else ()
    return {name: value for name, value in env.items() if name in kept or not _RUNNER_CREDENTIALS.fullmatch(name)}


class Scrubber:
    """Makes foreign text safe to store: no secrets, and no characters that UTF-8 cannot hold."""

    def __init__(
        self, env: Mapping[str, str], secret_variables: Iterable[str] = (), project: Project | None = None
    ) -> None:
        """Learns the secrets in `env`, and in the `.env` files of `project`."""
        variables = list(env.items())
        if project:
            variables += dotenv_variables(project)
        sent = set(secret_variables)
        secrets = set()
        for name, value in variables:
            secrets |= secrets_in(name, value, sent)
        secrets |= {json.dumps(secret)[1:-1] for secret in secrets}  # as a dump of a key of several lines has it
        self._secrets = sorted(secrets, key=len, reverse=True)

    def text(self, text: str, case: Case | None = None, mask: str = "***") -> str:
        """The text with a mask for each secret. What only looks like a key stays where `case` itself holds it."""
        for secret in self._secrets:
            text = text.replace(secret, mask)
        if _MAYBE_PROVIDER_KEY.search(text):
            text = _PROVIDER_KEY.sub(partial(_hidden, case, mask), text)
        return _encodable(text)

    def record(self, record: T, case: Case | None = None, mask: str = "***") -> T:
        """A record or a JSON value with every text scrubbed. A record is copied only if that changes it."""
        return cast(T, _change_texts(record, lambda text: self.text(text, case, mask), 0))


def _hidden(case: Case | None, mask: str, key: re.Match[str]) -> str:
    is_test_data = case is not None and key[0] in str([case.inputs, case.expected])
    return key[0] if is_test_data else mask


def storable(record: T) -> T:
    """A record or a JSON value as JSON in UTF-8 can hold it. Its secrets stay."""
    return cast(T, _change_texts(record, _encodable, 0))


def _encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def _change_texts(value: Any, change: Callable[[str], str], depth: int) -> Any:
    """The value with each text changed. `depth` counts the levels of JSON, and not our own records round it."""
    if isinstance(value, str):
        return change(value)
    if depth > MAX_OUTPUT_DEPTH:
        raise TrialFailed(f"the output is nested over the limit of {MAX_OUTPUT_DEPTH} levels")
    if isinstance(value, float):
        return value if isfinite(value) else str(value)
    if isinstance(value, Struct):
        return _change_fields(value, change, depth)
    if isinstance(value, dict):
        return {change(key): _change_texts(item, change, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_change_texts(item, change, depth + 1) for item in value]
    if isinstance(value, tuple):
        return tuple(_change_texts(item, change, depth) for item in value)
    return value


def _change_fields(record: Any, change: Callable[[str], str], depth: int) -> Any:
    changes = {}
    for name, part in asdict(record).items():
        if part and not isinstance(part, int):  # most are empty
            changed = _change_texts(part, change, depth)
            if changed != part:
                changes[name] = changed
    return replace(record, **changes) if changes else record

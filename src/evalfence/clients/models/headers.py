"""The headers that a gateway needs, from the settings and from the variables that the providers' SDKs read."""

import re
from collections.abc import Mapping

from evalfence.clients.variables import check_spelling, variables_in
from evalfence.errors import CannotEvaluate

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# These say where a request goes and where it ends. Another `Host` would take the key to another server.
_RESERVED = re.compile(r"host|x-forwarded-host|forwarded|content-length|transfer-encoding|connection", re.IGNORECASE)
_CREDENTIAL = re.compile(r"auth(orization)?$|(api|subscription)[-_]?key$|token$|secret|password|cookie", re.IGNORECASE)


def check_headers(headers: Mapping[str, str]) -> None:
    """Raises ValueError for a header in the settings that cannot be sent, or may not be stored."""
    for name, value in headers.items():
        if not _is_sendable(name, value):
            raise ValueError("a header needs a name without spaces or colons, and a value on one line")
        if _RESERVED.fullmatch(name):
            raise ValueError(f"`{name}` cannot be set in `headers`. To call another server, set `base_url`")
        if "{{" in value:
            raise ValueError(f"`{{{{ ... }}}}` is not filled in `{name}`. Write a variable as `${{NAME}}`")
        check_spelling([value])
        if _CREDENTIAL.search(name) and not variables_in([value]):
            raise ValueError(
                f"`{name}` holds a credential, and run files store these settings. "
                "Put it in an environment variable, and write `${NAME}` here"
            )


def listed_headers(variable: str, env: Mapping[str, str]) -> dict[str, str]:
    """The headers in a variable that holds a `Name: value` on each line."""
    headers = {}
    for line in env.get(variable, "").split("\n"):
        name, colon, value = line.partition(":")
        if colon:
            headers[name.strip()] = value.strip()
    if not all(_is_sendable(name, value) for name, value in headers.items()):
        raise CannotEvaluate(f"{variable} holds a header that cannot be sent. Write each as `Name: value` on a line.")
    return headers


def _is_sendable(name: str, value: str) -> bool:
    return bool(_NAME.fullmatch(name)) and value.isprintable()

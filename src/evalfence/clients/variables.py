"""`${NAME}` in a setting, which is filled from the environment."""

import re
from collections.abc import Iterable, Mapping

from evalfence.errors import ConfigError, MissingKey

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_OTHER_SPELLING = re.compile(r"\$\{(?!\w+\})[^}]*\}|(?<![^\s/])\$[A-Z][A-Z\d_]+(?!\S)")


def variables_in(texts: Iterable[str]) -> list[str]:
    return [name for text in texts for name in _VARIABLE.findall(text)]


def check_spelling(texts: Iterable[str]) -> None:
    """Raises ValueError for a variable in a spelling that is not filled."""
    found = _OTHER_SPELLING.search(" ".join(texts))
    if found:
        raise ValueError(f"`{found[0]}` would be sent as written. Write a variable as `${{NAME}}`.")


def fill_variables(text: str, env: Mapping[str, str], user: str) -> str:
    """The text with its variables' values. `user` says who needs them, as in "The `http` target"."""

    def value(match: re.Match[str]) -> str:
        found = env.get(match[1], "").strip()
        if not found:
            raise MissingKey(f"{user} needs the environment variable {match[1]}, which is not set.")
        if not found.isprintable():
            raise ConfigError(f"The environment variable {match[1]} holds a line break. Set it to one line.")
        return found

    return _VARIABLE.sub(value, text)

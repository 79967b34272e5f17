"""Tells which values of environment variables are secrets."""

import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

_CREDENTIAL_NAME = re.compile(
    r"(^|[_-])(PAT|CREDENTIALS?|AUTHORIZATION)($|[_-])"
    r"|(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE)($|[_-])"
    r"|(API|ACCESS|AUTH|PRIVATE|SIGNING|ENCRYPTION|MASTER)[_-]?KEYS?($|[_-])",
    re.IGNORECASE,
)
# A key may open a door, or it may be the name of a column.
_KEY_NAME = re.compile(r"(^|[_-])KEYS?($|[_-])", re.IGNORECASE)
_NOT_THE_SECRET_ITSELF = re.compile(r"[_-](PATH|FILE|DIR|URL|NAME)$", re.IGNORECASE)
# Short or wordlike values, such as the password `postgres`, also stand in honest outputs.
_DISTINCT = re.compile(r".{16,}|(?=.*[^A-Za-z]).{8,}", re.DOTALL)
_WORD = re.compile(r"[A-Z]?[a-z]{2,15}([A-Z][a-z]{1,14}){0,3}\d?|[A-Z]{1,15}|\d{1,8}|\w{0,4}")
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_URL = re.compile(r"[a-z][a-z\d+]*://(?:(?P<user>[^/\s@]*)@)?[^/\s?]*(?P<rest>\S*)")
_HOST = re.compile(r"(localhost|[\d.]+|[\w.-]+\.[a-z]+)(:\d+)?|[\w-]+:\d+")
_SHORTEST_TOKEN_IN_ANY_URL = 16


def secrets_in(name: str, value: str, sent: Collection[str]) -> set[str]:
    """The secrets in one variable. `sent` names the variables that the config sends to a server."""
    value = value.strip()
    found = set(_PASSWORD_IN_URL.findall(value))
    url = _URL.fullmatch(value)
    if url:
        shortest = 0 if name in sent else _SHORTEST_TOKEN_IN_ANY_URL
        found.update(token for token in _tokens_in(url) if len(token) >= shortest)
        found.update([unquote(part) for part in found])
    if _is_secret(name, value, name in sent, is_url=url is not None):
        found.add(value)
    return set(filter(_DISTINCT.fullmatch, found))


def _is_secret(name: str, value: str, is_sent: bool, is_url: bool) -> bool:
    if _NOT_THE_SECRET_ITSELF.search(name) and (is_url or not is_sent):
        return False
    is_key = _KEY_NAME.search(name) is not None
    if _CREDENTIAL_NAME.search(name) or (is_key and is_sent):
        return True
    if is_url:
        return False
    if is_sent:
        return not (_HOST.fullmatch(value) and _is_words(value))
    return is_key and not _is_words(value)


def _tokens_in(url: re.Match[str]) -> Iterator[str]:
    """The parts of a URL's user, path and query that are not words."""
    for part in re.split(r"[/?&=#]", f"{url['user'] or ''}/{url['rest']}"):
        if not _is_words(part):
            yield part


def _is_words(value: str) -> bool:
    """Whether it reads as a name, such as `customer_id`, `createdAt` or `gpt-4o-mini`."""
    return all(_WORD.fullmatch(part) for part in re.split(r"[_.,:/#-]", value))

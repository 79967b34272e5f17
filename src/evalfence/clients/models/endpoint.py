"""Settings and the environment, resolved to an address and its credentials."""

from collections.abc import Mapping

from msgspec import Struct

from evalfence.clients.models.headers import listed_headers
from evalfence.clients.models.providers import PROVIDERS, Api
from evalfence.clients.models.settings import ModelSettings, url_problem
from evalfence.clients.secrets import user_environment
from evalfence.clients.variables import fill_variables
from evalfence.errors import CannotEvaluate, MissingKey

_OPENAI_ACCOUNT = {"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"}
_SHORTEST_SECRET = 4  # a header may also be a flag, such as `1`


class Endpoint(Struct, frozen=True):
    base_url: str
    api: Api
    key_env: str | None
    secrets: tuple[str, ...]  # what the headers took from the environment
    headers: dict[str, str]  # by names in lower case

    def __repr__(self) -> str:
        return f"<the endpoint of a {self.api} API>"  # so that no traceback shows a secret

    def url(self, path: str) -> str:
        base, mark, query = self.base_url.partition("?")
        return base + path + mark + query


def resolve(settings: ModelSettings, env: Mapping[str, str]) -> Endpoint:
    url_env = PROVIDERS[settings.provider].url_env
    url, api = settings.route(env)
    key_env, key = _find_key(settings, env)
    if url is None:
        missing = "AWS_REGION" if settings.provider == "bedrock" else url_env
        raise CannotEvaluate(f"{settings.model} has no address. Set the environment variable {missing}.")
    if problem := url_problem(url):
        raise CannotEvaluate(f"The URL in {url_env} {problem}.")
    usual = _usual_headers(settings, env)
    headers = {"Content-Type": "application/json"}
    if key_env:
        headers |= _authorization(settings.provider, api, key_env, key)
    headers |= usual
    headers = {name.lower(): value for name, value in headers.items()}
    # A pull request can edit `headers`, so they cannot read the runner's own credentials.
    readable = user_environment(env)
    for name, value in (settings.headers or {}).items():
        headers[name.lower()] = fill_variables(value, readable, f"The header `{name}` of {settings.model}")
    values = [env[name].strip() for name in settings.header_variables()]
    values += [value.rpartition(" ")[2] for value in usual.values()]  # without a scheme, such as `Bearer`
    secrets = [value for value in values if len(value) >= _SHORTEST_SECRET]
    if key:
        secrets.append(key)
    return Endpoint(url, api, key_env, tuple(secrets), headers)


def _usual_headers(settings: ModelSettings, env: Mapping[str, str]) -> dict[str, str]:
    """The headers that the provider's own SDK takes from the environment."""
    if not settings.uses_provider_variables:
        return {}
    headers = {}
    if settings.provider == "openai":
        headers = {header: env[name].strip() for name, header in _OPENAI_ACCOUNT.items() if env.get(name)}
    headers_env = PROVIDERS[settings.provider].headers_env
    if headers_env:
        headers |= listed_headers(headers_env, env)
    return headers


def _find_key(settings: ModelSettings, env: Mapping[str, str]) -> tuple[str | None, str]:
    preset = PROVIDERS[settings.provider]
    usual = preset.key_envs if settings.uses_provider_variables else ()
    names = (settings.api_key_env,) if settings.api_key_env else usual
    for name in sorted(names, key=lambda name: name != preset.preferred_key_env):
        if key := env.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise CannotEvaluate(
                    f"{name} holds a line break or another character that no key has. Set it again, to the key alone."
                )
            return name, key
    if settings.api_key_env or (names and preset.needs_key):
        raise MissingKey(f"{settings.model} needs a key. Set the environment variable {' or '.join(names)}.")
    return None, ""


def _authorization(provider: str, api: Api, key_env: str, key: str) -> dict[str, str]:
    if not key_env.endswith(("_AD_TOKEN", "_AUTH_TOKEN")):
        if provider == "azure":
            return {"api-key": key, "x-api-key": key} if api == "messages" else {"api-key": key}
        if provider == "anthropic" and api == "messages":
            return {"x-api-key": key}
    return {"Authorization": f"Bearer {key}"}

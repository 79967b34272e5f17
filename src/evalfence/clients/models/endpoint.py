"""Settings and the environment, resolved to an address and its credentials."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evalfence.clients.models.providers import PROVIDERS, Api
from evalfence.clients.models.settings import ModelSettings, url_problem
from evalfence.errors import CannotEvaluate, MissingKey

_OPENAI_ACCOUNT = {"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"}


@dataclass(frozen=True, slots=True)
class Endpoint:
    base_url: str
    api: Api
    key_env: str | None
    key: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)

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
    headers = {"Content-Type": "application/json"}
    if key_env:
        headers |= _authorization(settings.provider, api, key_env, key)
    if settings.provider == "openai" and not settings.base_url:
        headers |= {header: env[name].strip() for name, header in _OPENAI_ACCOUNT.items() if env.get(name)}
    return Endpoint(url, api, key_env, key, headers)


def _find_key(settings: ModelSettings, env: Mapping[str, str]) -> tuple[str | None, str]:
    preset = PROVIDERS[settings.provider]
    # A pull request can edit `base_url`, so the provider's usual key never follows it.
    usual = () if settings.base_url else preset.key_envs
    names = (settings.api_key_env,) if settings.api_key_env else usual
    for name in names:
        if key := env.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise CannotEvaluate(f"{name} holds a line break or another character that no key has.")
            return name, key
    if settings.api_key_env or (names and preset.needs_key):
        raise MissingKey(f"{settings.model} needs a key. Set the environment variable {' or '.join(names)}.")
    return None, ""


def _authorization(provider: str, api: Api, key_env: str, key: str) -> dict[str, str]:
    if not key_env.endswith(("_AD_TOKEN", "_AUTH_TOKEN")):
        if api == "messages" and provider in ("anthropic", "azure"):
            return {"x-api-key": key}
        if provider == "azure":
            return {"api-key": key}
    return {"Authorization": f"Bearer {key}"}

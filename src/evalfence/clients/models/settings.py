"""Which model to call, and how. Run files store these settings, so they hold no secret."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field, field_validator

from evalfence.clients.models.headers import check_headers
from evalfence.clients.models.providers import PROVIDERS, Api, azure_route, bedrock_route, is_openai_url
from evalfence.clients.secrets import Scrubber, user_environment
from evalfence.clients.variables import check_spelling, fill_variables, variables_in
from evalfence.errors import ConfigError, MissingKey, suggest
from evalfence.records.settings import Settings

_RESERVED_PARAMS = {
    "model": "name it in `model`",
    "messages": "they come from the prompt",
    "input": "it comes from the prompt",
    "stream": "a reply is streamed where it needs to be",
    "api_key": "name its variable in `api_key_env`",
}


class Price(Settings):
    input: float = Field(ge=0)
    """US dollars per million input tokens."""
    output: float = Field(ge=0)
    """US dollars per million output tokens, reasoning included."""
    cached_input: float | None = Field(None, ge=0)
    """US dollars per million input tokens read from the provider's cache; `input` if absent."""


class ModelSettings(Settings):
    model: str
    """`provider/name`, such as `openai/gpt-6-luna`. `${NAME}` is filled from the environment."""
    base_url: str | None = None
    """Another server to call. It is sent a key only if `api_key_env` names one."""
    api_key_env: str | None = None
    """The name of the environment variable that holds the key."""
    headers: dict[str, Annotated[str, Field(coerce_numbers_to_str=True)]] | None = None
    """More headers to send, as for a gateway. `${NAME}` is filled from the environment, and is never stored."""
    api: Api | None = None
    """The wire format, where the provider's usual one is not wanted."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Fields of the request, such as `max_tokens`. Only what is set here is sent."""
    price: Price | None = None
    """The price, where the built-in list lacks it or yours differs."""
    timeout: float = Field(300, gt=0)
    """Seconds that one try may take, or that a streamed reply may be silent."""
    _model_variables: tuple[str, ...] = ()

    @field_validator("model")
    @classmethod
    def _known_provider(cls, model: str) -> str:
        check_spelling([model])
        provider = model.partition("/")[0]
        return model if variables_in([provider]) else _checked_model(model)

    @field_validator("headers", mode="after")
    @classmethod
    def _safe_headers(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        check_headers(headers or {})
        return headers or None

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if problem := url_problem(url.strip()):
            raise ValueError(f"the URL {problem}")
        return url.strip()

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise ValueError("give the name of an environment variable, such as MY_API_KEY, not the key")
        return name

    @field_validator("params")
    @classmethod
    def _sendable(cls, params: dict[str, Any]) -> dict[str, Any]:
        for name, advice in _RESERVED_PARAMS.items():
            if params.get(name):
                raise ValueError(f"`{name}` cannot be set in `params`: {advice}")
        try:
            json.dumps(params, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise ValueError(f"`params` must hold only JSON values: {error}") from None
        return params

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def model_name(self) -> str:
        """The name that the provider knows."""
        return self.model.partition("/")[2]

    @property
    def uses_provider_variables(self) -> bool:
        """Whether the provider's usual key and headers are sent.

        A pull request can edit `base_url`, so they follow it only to the provider itself.
        """
        return self.base_url is None or (self.provider == "openai" and is_openai_url(self.base_url))

    def fill_model(self, env: Mapping[str, str]) -> None:
        """Fills the variables in `model`. It is done on loading, so that runs and fingerprints have the real name."""
        names = variables_in([self.model])
        if not names:
            return
        try:
            model = fill_variables(self.model, user_environment(env), "`model`")
            if Scrubber(env, self.secret_variables()).text(model) != model:
                raise ValueError("it would hold a secret, and reports show the model's name. Use another variable.")
            self.model = _checked_model(model)
        except MissingKey as error:
            raise ConfigError(str(error)) from None
        except ValueError as error:
            raise ConfigError(f"`model` is `{self.model}`: {error}") from None
        self._model_variables = tuple(names)

    def model_variables(self) -> tuple[str, ...]:
        """The environment variables that `model` was filled from."""
        return self._model_variables

    def header_variables(self) -> list[str]:
        return variables_in((self.headers or {}).values())

    def secret_variables(self) -> list[str]:
        key = [self.api_key_env] if self.api_key_env else []
        return [*key, *self.header_variables()]

    def route(self, env: Mapping[str, str]) -> tuple[str | None, Api]:
        """The base URL, or None where a variable is missing, and the wire format."""
        preset = PROVIDERS[self.provider]
        url, api = preset.url, preset.api
        if self.provider == "bedrock":
            url, api = bedrock_route(self.model_name, env)
        given = self.base_url or env.get(preset.url_env or "", "").strip()
        if not given:
            return url, self.api or api
        base, mark, query = given.partition("?")
        base = base.rstrip("/")
        if self.provider == "azure":
            routed, api = azure_route(self.model_name, base, self.api)
            return (base + mark + query if query else routed), api
        root = "/v1" if api == "messages" else preset.root
        if not base.endswith((root, "/v1")) and not query:
            base = base.removesuffix(root.rpartition("/")[0]) + root
        # Nearly every server that imitates OpenAI speaks Chat Completions alone.
        if (self.provider == "openai" and not is_openai_url(base)) or "/deployments/" in base:
            api = "chat"
        return base + mark + query, self.api or api

    def is_custom(self, env: Mapping[str, str]) -> bool:
        """Whether calls go to another server than the provider's own."""
        usual = PROVIDERS[self.provider].url
        if usual is None:
            return self.base_url is not None
        url, _ = self.route(env)
        return url != usual and not (self.provider == "openai" and is_openai_url(url))

    def identity(self, env: Mapping[str, str]) -> dict[str, Any]:
        """All that affects the answer, for cache keys."""
        if variables_in([self.model]):
            raise ConfigError(f"`{self.model}` holds a variable, which is not filled here. Write the name out.")
        url, api = self.route(env)
        if url and url_problem(url):
            url = None  # it will never be called, and may hold a secret
        identity = {"url": url, "api": api, "model": self.model, "params": self.params}
        if self.headers:  # a gateway may pick the model by one
            identity["headers"] = self.headers
        return identity


def _checked_model(model: str) -> str:
    """A model's name in its usual form. Raises ValueError if it names no known provider."""
    provider, _, name = model.partition("/")
    provider, name = provider.strip().lower(), name.strip()
    if provider not in PROVIDERS or not name:
        hint = suggest(provider, PROVIDERS) if name else ""
        if not hint.startswith("Did"):
            hint = "For any other, use `openai/NAME` with `base_url`."
        raise ValueError(f"`{model}` is not `provider/name` with one of the providers {', '.join(PROVIDERS)}. {hint}")
    return f"{provider}/{name}"


def url_problem(url: str) -> str | None:
    """What is wrong with a base URL, in words that do not repeat it: it may hold a secret."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\s#]", url):
        return "must look like https://host/v1"
    if "@" in parts.netloc or any(name != "api-version" for name, _ in parse_qsl(parts.query, True)):
        return (
            "may hold no user name, password or query other than `api-version`; "
            "put the key in a variable and name that in `api_key_env`"
        )
    if ending := re.search(r"/(chat/completions|responses|messages|embeddings)/?$", parts.path):
        return f"must end before `/{ending[1]}`, which is added to it"
    return None

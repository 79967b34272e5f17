"""A promptfoo provider to a model's settings."""

import re
from typing import Any

from evalfence.clients.models.wires.common import CAP_NAMES
from evalfence.integrations.promptfoo.source import Part, Source, Unconvertible, is_data, is_file

# Longer prefixes come first.
_PREFIXES: dict[str, tuple[str, str | None]] = {
    "openai:responses:": ("openai", "responses"),
    "openai:embeddings:": ("openai", None),
    "openai:embedding:": ("openai", None),
    "openai:chat:": ("openai", "chat"),
    "openai:": ("openai", "chat"),
    "anthropic:messages:": ("anthropic", None),
    "anthropic:": ("anthropic", None),
    "azure:responses:": ("azure", "responses"),
    "azure:chat:": ("azure", "chat"),
    "azureopenai:chat:": ("azure", "chat"),
    "google:": ("gemini", None),
    "openrouter:": ("openrouter", None),
    "ollama:chat:": ("ollama", None),
    "ollama:embeddings:": ("ollama", None),
}
_SETTINGS = {"apiBaseUrl": "base_url", "apiKeyEnvar": "api_key_env"}
_PARAMS = (
    *("temperature", "top_p", "top_k", "seed", "stop", "frequency_penalty", "presence_penalty"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "reasoning_effort", "response_format"),
)
# These are agents, which promptfoo names as it names chat models.
_AGENT = re.compile(r"claude-code|codex(-app-server|-desktop)?|.*-sdk|agents?|chatkit")
# promptfoo sends these providers a temperature of 0 and a cap on tokens, unless the model takes no temperature.
_GIVEN_DEFAULTS = ("openai", "azure", "openrouter", "anthropic")
_TAKES_NO_TEMPERATURE = re.compile(r"(^|[/:])(o\d|gpt-[5-9])|claude-[a-z]+-([5-9]|4[-.][7-9])(?!\d)|embed")
_DEFAULT_CAP = 1024


def model_settings(provider: Part, source: Source) -> dict[str, Any]:
    if is_file(provider.value) and is_data(provider.value):
        source.note_copy(provider.where, provider.value)
        provider = source.document(source.files(provider.value)[0])
    if isinstance(provider.value, str):
        provider = Part({"id": provider.value}, provider.where)
    name = str(provider["id"].value)
    prefix = next((prefix for prefix in _PREFIXES if name.startswith(prefix)), "")
    model = name.removeprefix(prefix)
    # What is left of `openai:assistant:x` names another API, and no model.
    is_other_api = prefix in ("openai:", "anthropic:", "google:") and ":" in model and not model.startswith("ft:")
    if not prefix or is_other_api or _AGENT.fullmatch(model):
        raise Unconvertible("it is not a chat model of a provider that evalfence calls")
    ours, api = _PREFIXES[prefix]
    config = {key: value for key, value in provider["config"].mapping().items() if _is_plain(value)}
    settings: dict[str, Any] = {"model": f"{ours}/{model}"}
    if api:
        settings["api"] = api
    settings |= {setting: config[key] for key, setting in _SETTINGS.items() if key in config}
    params = {key: value for key, value in config.items() if key in _PARAMS}
    params = _defaults(ours, api, model, params) | params
    if params:
        settings["params"] = params
    source.note_others(provider, ("id", "label", "config"))
    source.note_others(provider["config"], config.keys() & {*_SETTINGS, *_PARAMS})
    return settings


def _defaults(provider: str, api: str | None, model: str, params: dict[str, Any]) -> dict[str, Any]:
    """The parameters that promptfoo sends where the config names none."""
    if provider not in _GIVEN_DEFAULTS or _TAKES_NO_TEMPERATURE.search(model):
        return {}
    defaults = {}
    if not (provider == "anthropic" and "top_p" in params):  # Anthropic takes only one of the two
        defaults["temperature"] = 0
    if not any(name in params for name in CAP_NAMES):
        defaults["max_output_tokens" if api == "responses" else "max_tokens"] = _DEFAULT_CAP
    return defaults


def _is_plain(value: Any) -> bool:
    """Whether a value stands for itself, and is neither a file's name nor a template."""
    return "file://" not in str(value) and "{{" not in str(value)

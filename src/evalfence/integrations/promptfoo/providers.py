"""A promptfoo provider to a model's settings."""

from typing import Any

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


def model_settings(provider: Part, source: Source) -> dict[str, Any]:
    if is_file(provider.value) and is_data(provider.value):
        provider = source.document(source.files(provider.value)[0])
    if isinstance(provider.value, str):
        provider = Part({"id": provider.value}, provider.where)
    name = str(provider["id"].value)
    prefix = next((prefix for prefix in _PREFIXES if name.startswith(prefix)), "")
    model = name.removeprefix(prefix)
    # What is left of `openai:assistant:x` names another API, and no model.
    is_other_api = prefix in ("openai:", "anthropic:", "google:") and ":" in model and not model.startswith("ft:")
    if not prefix or is_other_api:
        raise Unconvertible("it is not a chat model of a provider that evalfence calls")
    ours, api = _PREFIXES[prefix]
    config = {key: value for key, value in provider["config"].mapping().items() if _is_plain(value)}
    settings: dict[str, Any] = {"model": f"{ours}/{model}"}
    if api:
        settings["api"] = api
    settings |= {setting: config[key] for key, setting in _SETTINGS.items() if key in config}
    params = {key: value for key, value in config.items() if key in _PARAMS}
    if params:
        settings["params"] = params
    source.note_others(provider, ("id", "label", "config"))
    source.note_others(provider["config"], config.keys() & {*_SETTINGS, *_PARAMS})
    return settings


def _is_plain(value: Any) -> bool:
    """Whether a value stands for itself, and is neither a file's name nor a template."""
    return "file://" not in str(value) and "{{" not in str(value)

"""Where each provider listens, what it speaks, and which variables configure it."""

import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

Api = Literal["chat", "responses", "messages"]


class Provider(Struct, frozen=True):
    url: str | None  # None where it differs for every customer
    api: Api = "chat"
    url_env: str | None = None
    root: str = ""  # the path that the provider's own tools add to a bare host
    key_envs: tuple[str, ...] = ()  # the first that is set is used
    preferred_key_env: str | None = None  # unless this one of them is set
    headers_env: str | None = None
    needs_key: bool = True
    price_list: str | None = None  # its id in genai-prices


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1",
        "responses",
        url_env="OPENAI_BASE_URL",
        key_envs=("OPENAI_API_KEY",),
        headers_env="OPENAI_CUSTOM_HEADERS",
        price_list="openai",
    ),
    "azure": Provider(
        None,
        "responses",
        url_env="AZURE_OPENAI_ENDPOINT",
        key_envs=("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
        preferred_key_env="AZURE_OPENAI_AD_TOKEN",
        price_list="azure",
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1",
        "messages",
        url_env="ANTHROPIC_BASE_URL",
        root="/v1",
        key_envs=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        headers_env="ANTHROPIC_CUSTOM_HEADERS",
        price_list="anthropic",
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        url_env="GOOGLE_GEMINI_BASE_URL",
        root="/v1beta/openai",
        key_envs=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        price_list="google",
    ),
    "bedrock": Provider(None, url_env="AWS_BEDROCK_BASE_URL", key_envs=("AWS_BEARER_TOKEN_BEDROCK",), price_list="aws"),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        url_env="OPENROUTER_BASE_URL",
        key_envs=("OPENROUTER_API_KEY",),
        price_list="openrouter",
    ),
    "ollama": Provider(
        "http://localhost:11434/v1",
        url_env="OLLAMA_BASE_URL",
        root="/v1",
        key_envs=("OLLAMA_API_KEY",),
        needs_key=False,
    ),
    "vllm": Provider(
        "http://localhost:8000/v1",
        url_env="VLLM_BASE_URL",
        root="/v1",
        key_envs=("VLLM_API_KEY",),
        needs_key=False,
    ),
    "llamacpp": Provider(
        "http://localhost:8080/v1",
        url_env="LLAMACPP_BASE_URL",
        root="/v1",
        key_envs=("LLAMA_API_KEY",),
        needs_key=False,
    ),
}


def is_openai_url(url: str | None) -> bool:
    """Whether a base URL is OpenAI's own: the global one, or a region's, such as `eu.api.openai.com`."""
    return bool(url and re.fullmatch(r"https://([a-z-]+\.)?api\.openai\.com/v1/?", url, re.IGNORECASE))


def azure_route(model: str, base: str, api: Api | None) -> tuple[str, Api]:
    """The URL and wire format of a deployment at an Azure address. Claude has a path and format of its own."""
    if "/deployments/" in base:
        return base, api or "chat"
    host = re.sub(r"/(openai|anthropic)(/v1)?$", "", base)
    if api is None:
        is_claude = "claude" in model.lower() or base.removeprefix(host).startswith("/anthropic")
        api = "messages" if is_claude else "responses"
    if host.endswith("/v1"):  # a gateway's own path
        return base, api
    return host + ("/anthropic/v1" if api == "messages" else "/openai/v1"), api


def bedrock_route(model: str, env: Mapping[str, str]) -> tuple[str | None, Api]:
    """The URL and wire format of a Bedrock model. Each family has its own path and format."""
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION")
    path: str
    api: Api
    if "anthropic." in model:
        path, api = "/anthropic/v1", "messages"
    elif "openai.gpt-" in model and "gpt-oss" not in model:
        path, api = "/openai/v1", "responses"
    else:
        path, api = "/v1", "chat"
    return (f"https://bedrock-mantle.{region}.api.aws{path}" if region else None), api

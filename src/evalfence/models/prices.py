"""What a call costs, in US dollars. Unknown is None, never zero."""

from collections.abc import Mapping
from functools import lru_cache

from evalfence.models.providers import PROVIDERS
from evalfence.models.settings import ModelSettings


def cost(
    settings: ModelSettings,
    served_model: str | None,
    input_tokens: int | None,
    output_tokens: int | None,
    *,
    cached_tokens: int | None = None,
    cache_write_tokens: int | None = None,
    reported: float | None = None,
    env: Mapping[str, str] | None = None,
) -> float | None:
    """By the price in the settings, else as the provider reported, else by the built-in list.

    `input_tokens` includes those read from and written to the provider's cache. `env` tells
    whether a variable sends the calls to another server, which the list does not cover.
    """
    if input_tokens is None or output_tokens is None:
        return reported
    cached = min(cached_tokens or 0, input_tokens)
    if price := settings.price:
        cached_price = price.input if price.cached_input is None else price.cached_input
        return (
            (input_tokens - cached) * price.input + cached * cached_price + output_tokens * price.output
        ) / 1e6
    price_list = PROVIDERS[settings.provider].price_list
    if reported is not None or price_list is None or settings.is_custom(env or {}):
        return reported
    written = min(cache_write_tokens or 0, input_tokens - cached)
    # An Azure deployment can have any name, so there only the served model tells the price.
    names = (
        [served_model]
        if settings.provider == "azure" and served_model
        else [served_model, settings.model_name]
    )
    for name in filter(None, names):
        if (listed := _listed(price_list, name, input_tokens, output_tokens, cached, written)) is not None:
            return listed
    return None


@lru_cache(maxsize=4096)
def _listed(price_list: str, model: str, sent: int, received: int, cached: int, written: int) -> float | None:
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=sent, output_tokens=received, cache_read_tokens=cached, cache_write_tokens=written
    )
    try:
        return float(calc_price(usage, model, provider_id=price_list).total_price)
    except LookupError:
        return None

"""What a call costs, in US dollars. Unknown is None, never zero."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from evalfence.clients.models.providers import PROVIDERS
from evalfence.clients.models.settings import ModelSettings

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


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
    """The cost of a call: by the price in the settings, else as the provider reported, else by the built-in list.

    `input_tokens` includes those read from and written to the provider's cache. `env` tells
    whether a variable sends the calls to another server, which the list does not cover.
    """
    if input_tokens is None or output_tokens is None:
        return reported
    cached = min(cached_tokens or 0, input_tokens)
    written = min(cache_write_tokens or 0, input_tokens - cached)
    if price := settings.price:
        cached_price = price.input if price.cached_input is None else price.cached_input
        input_cost = (input_tokens - cached) * price.input + cached * cached_price
        return (input_cost + output_tokens * price.output) / 1e6
    price_list = PROVIDERS[settings.provider].price_list
    if reported is not None or price_list is None or settings.is_custom(env or {}):
        return reported
    # An Azure deployment can have any name, so there only the served model tells the price.
    names = [served_model] if settings.provider == "azure" and served_model else [served_model, settings.model_name]
    for name in filter(None, names):
        listed = _listed_cost(price_list, name, input_tokens, output_tokens, cached, written)
        if listed is not None:
            return listed
    return None


@cache
def _listed_prices(price_list: str, model: str) -> "ModelPrice | None":
    """The model's entry in genai-prices, or None if it has none."""
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(input_tokens=1), model, provider_id=price_list).model_price
    except LookupError:
        return None


@lru_cache(maxsize=2**14)  # the same counts recur, and the library takes some 50 microseconds a call
def _listed_cost(price_list: str, model: str, sent: int, received: int, cached: int, written: int) -> float | None:
    from genai_prices import Usage

    prices = _listed_prices(price_list, model)
    if prices is None:
        return None
    usage = Usage(input_tokens=sent, output_tokens=received, cache_read_tokens=cached, cache_write_tokens=written)
    return float(prices.calc_price(usage)["total_price"])

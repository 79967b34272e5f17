"""What a call costs, in US dollars. Unknown is None, never zero."""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from evalfence.clients.models.providers import PROVIDERS
from evalfence.clients.models.settings import ModelSettings

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


class Billing(NamedTuple):
    """What a reply says about its price, beyond its counts of input and output tokens."""

    cached_tokens: int | None = None  # input that was read from the provider's cache
    cache_write_tokens: int | None = None  # input that was written to it
    hour_cache_write_tokens: int | None = None  # those of the written that are kept for an hour
    service_tier: str | None = None
    speed: str | None = None
    reported_cost: float | None = None


_PLAIN = Billing()


def cost(
    settings: ModelSettings,
    served_model: str | None,
    input_tokens: int | None,
    output_tokens: int | None,
    billing: Billing = _PLAIN,
    *,
    is_custom: bool,
) -> float | None:
    """The cost of a call: by the price in the settings, else as the provider reported, else by the built-in list.

    `input_tokens` includes those read from and written to the provider's cache. The list covers no custom server.
    """
    if input_tokens is None or output_tokens is None:
        return billing.reported_cost
    cached = min(billing.cached_tokens or 0, input_tokens)
    if price := settings.price:
        cached_price = price.input if price.cached_input is None else price.cached_input
        input_cost = (input_tokens - cached) * price.input + cached * cached_price
        return (input_cost + output_tokens * price.output) / 1e6
    if billing.reported_cost is not None or is_custom:
        return billing.reported_cost
    prices = _find_prices(settings, served_model, billing)
    if prices is None:
        return None
    from genai_prices import Usage

    written = min(billing.cache_write_tokens or 0, input_tokens - cached)
    usage = Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=cached,
        cache_write_tokens=written,
        cache_write_1h_tokens=min(billing.hour_cache_write_tokens or 0, written),
    )
    return float(prices.calc_price(usage)["total_price"])


def _find_prices(settings: ModelSettings, served_model: str | None, billing: Billing) -> "ModelPrice | None":
    price_list = PROVIDERS[settings.provider].price_list
    if price_list is None:
        return None
    # The reply has the last word, since a provider may serve another tier than was asked for.
    service_tier = billing.service_tier or str(settings.params.get("service_tier"))
    speed = billing.speed or str(settings.params.get("speed"))
    # An Azure deployment can have any name, so there only the served model tells the price.
    names = [served_model] if settings.provider == "azure" and served_model else [served_model, settings.model_name]
    for name in filter(None, names):
        prices = _listed_prices(price_list, name, service_tier, speed)
        if prices is not None:
            return prices
    return None


@cache
def _listed_prices(price_list: str, model: str, service_tier: str, speed: str) -> "ModelPrice | None":
    """The model's entry in genai-prices, or None if it has none."""
    from genai_prices import Usage, calc_price

    context = {"service_tier": service_tier, "speed": speed}
    try:
        return calc_price(Usage(input_tokens=1), model, provider_id=price_list, price_context=context).model_price
    except LookupError:
        return None

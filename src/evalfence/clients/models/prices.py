"""What a call costs, in US dollars. Unknown is None, never zero."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from evalfence.clients.models.providers import PROVIDERS
from evalfence.clients.models.settings import ModelSettings

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


@dataclass(frozen=True, slots=True)
class Billing:
    """What a reply says about its price, beyond its counts of input and output tokens."""

    cached_tokens: int | None = None  # input that was read from the provider's cache
    cache_write_tokens: int | None = None  # input that was written to it
    hour_cache_write_tokens: int | None = None  # those of the written that are kept for an hour
    service_tier: str | None = None
    speed: str | None = None
    reported_cost: float | None = None


@dataclass(frozen=True, slots=True)
class _Rates:
    """US dollars for a call and for each token. The last three are on top of `input`, and may be negative."""

    call: float
    input: float
    output: float
    cached: float
    written: float
    written_for_hour: float


@dataclass(frozen=True, slots=True)
class _Tiers:
    """A model's rates by the length of the input."""

    ends: list[int]  # the most input tokens that each tier covers, but for the last
    rates: list[_Rates]


_PLAIN = Billing()


def cost(
    settings: ModelSettings,
    served_model: str | None,
    input_tokens: int | None,
    output_tokens: int | None,
    billing: Billing = _PLAIN,
    *,
    env: Mapping[str, str] | None = None,
) -> float | None:
    """The cost of a call: by the price in the settings, else as the provider reported, else by the built-in list.

    `input_tokens` includes those read from and written to the provider's cache. `env` tells
    whether a variable sends the calls to another server, which the list does not cover.
    """
    if input_tokens is None or output_tokens is None:
        return billing.reported_cost
    cached = min(billing.cached_tokens or 0, input_tokens)
    if price := settings.price:
        cached_price = price.input if price.cached_input is None else price.cached_input
        input_cost = (input_tokens - cached) * price.input + cached * cached_price
        return (input_cost + output_tokens * price.output) / 1e6
    if billing.reported_cost is not None or settings.is_custom(env or {}):
        return billing.reported_cost
    tiers = _find_tiers(settings, served_model, billing)
    if tiers is None:
        return None
    rates = tiers.rates[bisect_left(tiers.ends, input_tokens)]
    written = min(billing.cache_write_tokens or 0, input_tokens - cached)
    written_for_hour = min(billing.hour_cache_write_tokens or 0, written)
    cache_cost = cached * rates.cached + written * rates.written + written_for_hour * rates.written_for_hour
    return rates.call + input_tokens * rates.input + output_tokens * rates.output + cache_cost


def _find_tiers(settings: ModelSettings, served_model: str | None, billing: Billing) -> _Tiers | None:
    price_list = PROVIDERS[settings.provider].price_list
    if price_list is None:
        return None
    # The reply has the last word, since a provider may serve another tier than was asked for.
    service_tier = billing.service_tier or str(settings.params.get("service_tier"))
    speed = billing.speed or str(settings.params.get("speed"))
    # An Azure deployment can have any name, so there only the served model tells the price.
    names = [served_model] if settings.provider == "azure" and served_model else [served_model, settings.model_name]
    for name in filter(None, names):
        tiers = _listed_tiers(price_list, name, service_tier, speed)
        if tiers:
            return tiers
    return None


@cache
def _listed_tiers(price_list: str, model: str, service_tier: str, speed: str) -> _Tiers | None:
    """The model's rates in genai-prices, or None if it has none."""
    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices

    context = {"service_tier": service_tier, "speed": speed}
    try:
        prices = calc_price(Usage(input_tokens=1), model, provider_id=price_list, price_context=context).model_price
    except LookupError:
        return None
    tiered = [price for price in vars(prices).values() if isinstance(price, TieredPrices)]
    ends = sorted({tier.start for price in tiered for tier in price.tiers})
    return _Tiers(ends, [_rates_at(prices, end + 1) for end in (0, *ends)])


def _rates_at(prices: "ModelPrice", input_tokens: int) -> _Rates:
    """The rates at a length of input, found by asking the library what one more token of each kind would cost.

    Within a tier a price is linear in the counts. Asking the library for each call takes many times as long.
    """
    from genai_prices import Usage

    def price(**counts: int) -> Decimal:
        return prices.calc_price(Usage(**{"input_tokens": input_tokens} | counts))["total_price"]

    plain = price()
    per_input = price(input_tokens=input_tokens + 1) - plain
    with_write = price(cache_write_tokens=1)
    return _Rates(
        call=float(plain - input_tokens * per_input),
        input=float(per_input),
        output=float(price(output_tokens=1) - plain),
        cached=float(price(cache_read_tokens=1) - plain),
        written=float(with_write - plain),
        written_for_hour=float(price(cache_write_tokens=1, cache_write_1h_tokens=1) - with_write),
    )

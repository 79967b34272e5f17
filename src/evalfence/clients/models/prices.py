"""What a call costs, in US dollars. Unknown is None, never zero."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from evalfence.clients.models.providers import PROVIDERS
from evalfence.clients.models.settings import ModelSettings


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
    written = min(cache_write_tokens or 0, input_tokens - cached)
    if price := settings.price:
        cached_price = price.input if price.cached_input is None else price.cached_input
        per_million = _Tier(0, 0, price.input, price.output, cached_price, price.input)
        return per_million.cost(input_tokens, output_tokens, cached, written) / 1e6
    price_list = PROVIDERS[settings.provider].price_list
    if reported is not None or price_list is None or settings.is_custom(env or {}):
        return reported
    # An Azure deployment can have any name, so there only the served model tells the price.
    names = [served_model] if settings.provider == "azure" and served_model else [served_model, settings.model_name]
    for name in filter(None, names):
        if tiers := _tiers(price_list, name):
            tier = next((tier for tier in tiers if input_tokens > tier.above), tiers[-1])
            return tier.cost(input_tokens, output_tokens, cached, written)
    return None


@dataclass(frozen=True, slots=True)
class _Tier:
    """Dollars per token, for requests of more than `above` input tokens."""

    above: int
    per_call: float
    input: float
    output: float
    cached: float
    written: float

    def cost(self, sent: int, received: int, cached: int, written: int) -> float:
        inputs = (sent - cached - written) * self.input + cached * self.cached + written * self.written
        return self.per_call + inputs + received * self.output


@cache
def _tiers(price_list: str, model: str) -> list[_Tier]:
    """Highest first. The library is too slow to ask for every call, so its rates are read off once."""
    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices

    try:
        prices = calc_price(Usage(input_tokens=1), model, provider_id=price_list).model_price
    except LookupError:
        return []

    def total(sent: int, received: int = 0, cached: int = 0, written: int = 0) -> Decimal:
        usage = Usage(input_tokens=sent, output_tokens=received, cache_read_tokens=cached, cache_write_tokens=written)
        return prices.calc_price(usage)["total_price"]

    def tier(above: int) -> _Tier:
        first, second = above + 1, above + 2
        base = total(first)
        steps = total(second), total(first, received=1), total(second, cached=1), total(second, written=1)
        rates = [step - base for step in steps]
        return _Tier(above, float(base - first * rates[0]), *map(float, rates))

    tiered = [price for price in vars(prices).values() if isinstance(price, TieredPrices)]
    starts = {0, *(step.start for price in tiered for step in price.tiers)}
    return [tier(above) for above in sorted(starts, reverse=True)]

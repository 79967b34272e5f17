import pytest
from genai_prices import Usage, calc_price
from hypothesis import example, given
from hypothesis import strategies as st

from evalfence.clients.models import prices
from evalfence.clients.models.prices import Billing
from evalfence.clients.models.providers import PROVIDERS
from evalfence.clients.models.settings import ModelSettings

LUNA = ModelSettings(model="openai/gpt-6-luna")
MODELS = [
    "openai/gpt-6-luna",
    "anthropic/claude-sonnet-4-5",
    "anthropic/claude-haiku-5-5",
    "gemini/gemini-2.5-pro",
]
TOKENS = st.integers(0, 200_000)


def cost(settings, *usage, env=None):
    return prices.cost(settings, *usage, is_custom=settings.is_custom(env or {}))


@given(st.sampled_from(MODELS), st.sampled_from(["default", "flex", "priority"]), *[TOKENS] * 5)
@example("gemini/gemini-2.5-pro", "default", 200_000, 10, 0, 0, 0)
@example("gemini/gemini-2.5-pro", "default", 200_001, 10, 0, 0, 0)
def test_listed_prices_equal_the_librarys(model, tier, plain, received, cached, briefly, for_hour):
    settings = ModelSettings(model=model)
    written = briefly + for_hour
    sent = plain + cached + written
    usage = Usage(
        input_tokens=sent,
        output_tokens=received,
        cache_read_tokens=cached,
        cache_write_tokens=written,
        cache_write_1h_tokens=for_hour,
    )
    price_list = PROVIDERS[settings.provider].price_list
    listed = calc_price(usage, settings.model_name, provider_id=price_list, price_context={"service_tier": tier})
    ours = cost(settings, None, sent, received, Billing(cached, written, for_hour, tier))
    assert ours == pytest.approx(float(listed.total_price))


def test_the_tier_that_was_served_is_priced_and_else_the_one_asked_for():
    flex = ModelSettings(model=LUNA.model, params={"service_tier": "flex"})
    assert cost(flex, None, 10, 10) == pytest.approx(cost(LUNA, None, 10, 10) / 2)
    assert cost(flex, None, 10, 10, Billing(service_tier="default")) == cost(LUNA, None, 10, 10)


def test_openais_regional_hosts_have_its_prices():
    assert cost(LUNA, None, 10, 10, env={"OPENAI_BASE_URL": "https://eu.api.openai.com/v1"}) == cost(LUNA, None, 10, 10)


def test_the_users_price_beats_the_reported_one_which_beats_the_list():
    priced = ModelSettings(model=LUNA.model, price={"input": 1, "output": 2})
    assert cost(priced, None, 10**6, 10**6, Billing(cached_tokens=5, reported_cost=9)) == 3
    assert cost(LUNA, None, 10, 10, Billing(reported_cost=9)) == 9


def test_the_served_model_is_priced_and_else_the_named_one():
    assert cost(LUNA, "gpt-6.3-astra", 10, 10) > cost(LUNA, "unheard-of", 10, 10) == cost(LUNA, None, 10, 10)


def test_an_azure_deployment_is_priced_by_what_it_served():
    deployment = ModelSettings(model="azure/gpt-4o")
    assert cost(deployment, "gpt-4o-mini", 10, 10) < cost(deployment, None, 10, 10)
    assert cost(deployment, "unheard-of", 10, 10) is None


def test_unknown_is_none():
    assert cost(LUNA, None, None, 10) is None
    assert cost(LUNA, None, 10, 10, env={"OPENAI_BASE_URL": "https://a.example/v1"}) is None
    assert cost(ModelSettings(model=LUNA.model, base_url="https://a.example/v1"), "gpt-6-luna", 10, 10) is None
    assert cost(ModelSettings(model="openai/unheard-of"), None, 10, 10) is None
    assert cost(ModelSettings(model="ollama/gpt-6-luna"), None, 10, 10) is None

import pytest
from pydantic import ValidationError

from evalfence.clients.models.endpoint import resolve
from evalfence.clients.models.providers import PROVIDERS
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.transport import find_proxy
from evalfence.errors import CannotEvaluate, MissingKey
from tests.clients.models.calls import ask
from tests.support.model_server import ModelServer

EUROPE = "https://eu.api.openai.com/v1"
LOOK_ALIKE = "https://eu.api.openai.com.example/v1"
FOUNDRY = "https://a.example/anthropic/v1"
REGION = {"AWS_REGION": "us-east-1"}
MANTLE = "https://bedrock-mantle.us-east-1.api.aws"
DEPLOYMENT = "https://a.example/openai/deployments/d?api-version=2024-10-21"


@pytest.mark.parametrize(
    ("model", "env", "url", "api"),
    [
        ("openai/m", {"OPENAI_BASE_URL": ""}, "https://api.openai.com/v1", "responses"),
        (
            "openai/m",
            {"OPENAI_BASE_URL": "https://api.openai.com/v1/"},
            "https://api.openai.com/v1",
            "responses",
        ),
        ("openai/m", {"OPENAI_BASE_URL": EUROPE}, EUROPE, "responses"),
        ("openai/m", {"OPENAI_BASE_URL": LOOK_ALIKE}, LOOK_ALIKE, "chat"),
        ("azure/claude-haiku-5-5", {"AZURE_OPENAI_ENDPOINT": "https://a.example/openai/v1/"}, FOUNDRY, "messages"),
        ("azure/prod", {"AZURE_OPENAI_ENDPOINT": "https://a.example/anthropic/"}, FOUNDRY, "messages"),
        ("azure/m", {"AZURE_OPENAI_ENDPOINT": "https://a.example/ai/v1"}, "https://a.example/ai/v1", "responses"),
        ("Anthropic/m", {}, "https://api.anthropic.com/v1", "messages"),
        ("gemini/m", {}, "https://generativelanguage.googleapis.com/v1beta/openai", "chat"),
        ("openrouter/a/b", {}, "https://openrouter.ai/api/v1", "chat"),
        ("azure/m", {}, None, "responses"),
        (
            "azure/m",
            {"AZURE_OPENAI_ENDPOINT": "https://a.example/openai/"},
            "https://a.example/openai/v1",
            "responses",
        ),
        ("azure/m", {"AZURE_OPENAI_ENDPOINT": DEPLOYMENT}, DEPLOYMENT, "chat"),
        ("bedrock/openai.gpt-6-luna", REGION, f"{MANTLE}/openai/v1", "responses"),
        ("bedrock/openai.gpt-oss-120b", REGION, f"{MANTLE}/v1", "chat"),
        ("bedrock/anthropic.claude-haiku-5-5", REGION, f"{MANTLE}/anthropic/v1", "messages"),
        ("ollama/m", {}, "http://localhost:11434/v1", "chat"),
        ("vllm/m", {}, "http://localhost:8000/v1", "chat"),
        ("llamacpp/m", {}, "http://localhost:8080/v1", "chat"),
    ],
)
def test_presets_resolve_without_a_key(model, env, url, api):
    identity = ModelSettings(model=model).identity(env)
    assert (identity["url"], identity["api"]) == (url, api)


@pytest.mark.parametrize(
    ("provider", "key_env", "path", "header", "value"),
    [
        ("openai", "OPENAI_API_KEY", "/chat/completions", "authorization", "Bearer k"),
        ("azure", "AZURE_OPENAI_API_KEY", "/openai/v1/responses", "api-key", "k"),
        ("azure", "AZURE_OPENAI_AD_TOKEN", "/openai/v1/responses", "authorization", "Bearer k"),
        ("anthropic", "ANTHROPIC_API_KEY", "/v1/messages", "x-api-key", "k"),
        ("anthropic", "ANTHROPIC_AUTH_TOKEN", "/v1/messages", "authorization", "Bearer k"),
        ("gemini", "GEMINI_API_KEY", "/v1beta/openai/chat/completions", "authorization", "Bearer k"),
        ("bedrock", "AWS_BEARER_TOKEN_BEDROCK", "/chat/completions", "authorization", "Bearer k"),
        ("openrouter", "OPENROUTER_API_KEY", "/chat/completions", "authorization", "Bearer k"),
        ("ollama", "UNRELATED", "/v1/chat/completions", "authorization", None),
        ("vllm", "VLLM_API_KEY", "/v1/chat/completions", "authorization", "Bearer k"),
        ("llamacpp", "LLAMA_API_KEY", "/v1/chat/completions", "authorization", "Bearer k"),
    ],
)
def test_presets_follow_their_variables(server, provider, key_env, path, header, value):
    env = {PROVIDERS[provider].url_env: server.origin, key_env: "k\n"}
    assert ask(server, env=env, model=f"{provider}/m", base_url=None).value == "hello"
    assert (server.requests[0].path, server.requests[0].headers[header]) == (path, value)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_base_url_gets_a_key_only_if_one_is_named(server, provider):
    env = dict.fromkeys([*PROVIDERS[provider].key_envs, "OPENAI_ORG_ID"], "usual") | {"MINE": "named"}
    ask(server, env=env, model=f"{provider}/m")
    ask(server, env=env, model=f"{provider}/m", api_key_env="MINE")
    unnamed, named = (str(request.headers) for request in server.requests)
    assert "usual" not in unnamed + named
    assert "named" in named


@pytest.mark.parametrize(("url", "key"), [(EUROPE, "k"), (LOOK_ALIKE, None), (EUROPE.replace("https", "http"), None)])
def test_the_usual_key_follows_a_base_url_only_to_openai_itself(url, key):
    endpoint = resolve(ModelSettings(model="openai/m", base_url=url), {"OPENAI_API_KEY": "k"})
    assert endpoint.headers.get("authorization") == (key and f"Bearer {key}")


def test_azure_prefers_an_entra_token_to_a_key(server):
    env = {"AZURE_OPENAI_ENDPOINT": server.origin, "AZURE_OPENAI_API_KEY": "key", "AZURE_OPENAI_AD_TOKEN": "token"}
    ask(server, env=env, model="azure/m", base_url=None)
    headers = server.requests[0].headers
    assert (headers["authorization"], headers["api-key"]) == ("Bearer token", None)


def test_claude_on_azure_is_under_its_own_path_whatever_the_deployment_is_called(server):
    env = {"AZURE_OPENAI_ENDPOINT": server.origin, "AZURE_OPENAI_API_KEY": "key"}
    ask(server, env=env, model="azure/prod", base_url=None, api="messages")
    assert (server.requests[0].path, server.requests[0].headers["x-api-key"]) == ("/anthropic/v1/messages", "key")


def test_a_missing_key_is_named_before_any_request(server):
    with pytest.raises(MissingKey, match="OPENAI_API_KEY"):
        ask(server, env={"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": ""}, base_url=None)
    with pytest.raises(MissingKey, match="MINE"):
        ask(server, api_key_env="MINE")
    assert not server.requests


@pytest.mark.parametrize(
    ("env", "problem"),
    [
        ({}, "Set the environment variable AZURE_OPENAI_ENDPOINT"),
        ({"AZURE_OPENAI_ENDPOINT": "no scheme"}, "AZURE_OPENAI_ENDPOINT must look like"),
        ({"AZURE_OPENAI_API_KEY": "two\nlines"}, "AZURE_OPENAI_API_KEY holds a line break"),
    ],
)
def test_a_bad_variable_is_named(server, env, problem):
    with pytest.raises(CannotEvaluate, match=problem):
        ask(server, env={"AZURE_OPENAI_API_KEY": "k"} | env, model="azure/m", base_url=None)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"model": "gpt-6-luna"}, "openai, azure, anthropic"),
        ({"model": "antropic/m"}, "Did you mean `anthropic`"),
        ({"model": "openai/"}, "provider/name"),
        ({"base_url": "localhost:8000"}, "must look like"),
        ({"base_url": "http://a.example:port"}, "must look like"),
        ({"base_url": "https://me:pw@a.example"}, "no user name"),
        ({"base_url": "https://a.example/v1?key=k"}, "api_key_env"),
        ({"base_url": "https://a.example/v1/chat/completions"}, "must end before"),
        ({"api_key_env": "sk-123"}, "not the key"),
        ({"params": {"stream": True}}, "streamed where"),
        ({"params": {"temperature": float("nan")}}, "only JSON values"),
        ({"timeout": 0}, "greater than 0"),
    ],
)
def test_bad_settings_are_refused(settings, problem):
    with pytest.raises(ValidationError, match=problem):
        ModelSettings(**{"model": "openai/m"} | settings)


def test_identity_changes_only_with_what_affects_the_answer():
    def identity(env=None, **settings):
        return ModelSettings(**{"model": "openai/m"} | settings).identity(env or {})

    plain = identity()
    assert identity({"OPENAI_API_KEY": "k"}, timeout=1, api_key_env="K", price={"input": 1, "output": 1}) == plain
    assert plain not in [
        identity(model="openai/n"),
        identity(api="chat"),
        identity(params={"seed": 1}),
        identity(base_url="https://a.example/v1"),
        identity({"OPENAI_BASE_URL": "https://a.example/v1"}),
    ]


def test_a_password_in_a_variables_url_stays_out_of_the_identity():
    identity = ModelSettings(model="openai/m").identity({"OPENAI_BASE_URL": "https://me:secret@a.example/v1"})
    assert "secret" not in str(identity)


def test_calls_go_through_the_proxy_unless_exempt(server):
    with ModelServer(lambda _: "proxied") as proxy:
        assert ask(server, env={"HTTP_PROXY": proxy.origin}).value == "proxied"
        assert ask(server, env={"HTTP_PROXY": proxy.origin, "no_proxy": "x, 127.0.0.1"}).value == "hello"
    assert [request.path for request in proxy.requests] == [f"{server.url}/chat/completions"]


def test_the_proxy_is_chosen_by_scheme_and_domain():
    env = {"HTTPS_PROXY": "p.example:3128", "NO_PROXY": ".inside.example"}
    assert find_proxy("https://a.example", env) == "http://p.example:3128"
    assert find_proxy("http://a.example", env) is None
    assert find_proxy("https://a.inside.example", env) is None

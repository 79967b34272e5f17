"""`headers`, and `${NAME}` in them and in `model`."""

import pytest
from pydantic import ValidationError

from evalfence.clients.models.settings import ModelSettings
from evalfence.errors import CannotEvaluate, ConfigError, MissingKey
from tests.clients.models.calls import ask
from tests.support.model_server import error, last_text
from tests.support.workspace import numbered


@pytest.fixture
def suite(workspace, server):
    server.reply = lambda _: "right"
    workspace.cases(numbered(10))
    return workspace


def test_headers_are_filled_and_replace_the_usual_ones(server):
    headers = {"X-Team": "blue", "X-Retries": 0, "AUTHORIZATION": "Token ${GATE}"}
    ask(server, env={"GATE": "opens\n", "KEY": "k"}, api_key_env="KEY", headers=headers)
    sent = server.requests[0].headers
    assert (sent["x-team"], sent["x-retries"], sent.get_all("authorization")) == ("blue", "0", ["Token opens"])


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_sdks_variable_of_headers_is_sent_but_never_to_a_base_url(server, provider):
    values = {"BASE_URL": server.url, "API_KEY": "k", "CUSTOM_HEADERS": "X-Team: blue\r\n\nX-To: http://a"}
    env = {f"{provider.upper()}_{name}": value for name, value in values.items()}
    ask(server, env=env, model=f"{provider}/m", base_url=None)
    ask(server, env=env, model=f"{provider}/m")
    sent = [(request.headers["x-team"], request.headers["x-to"]) for request in server.requests]
    assert sent == [("blue", "http://a"), (None, None)]


def test_a_header_from_the_sdks_variable_is_hidden_in_errors(server):
    server.reply = lambda body: error(401, "bad", body.headers["x-gate"])
    env = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "k", "OPENAI_CUSTOM_HEADERS": "x-gate: Bearer sesame"}
    with pytest.raises(CannotEvaluate, match=r"Bearer \*\*\*"):
        ask(server, env=env, base_url=None)


@pytest.mark.parametrize("name", ["UNSET", "GITHUB_TOKEN", "INPUT_TOKEN", "ACTIONS_RUNTIME_TOKEN"])
def test_a_header_cannot_read_a_missing_variable_or_the_runners_credentials(server, name):
    env = dict.fromkeys(["GITHUB_TOKEN", "INPUT_TOKEN", "ACTIONS_RUNTIME_TOKEN"], "t") | {"GITHUB_ACTIONS": "true"}
    with pytest.raises(MissingKey, match=name):
        ask(server, env=env, headers={"x-a": f"${{{name}}}"})
    assert not server.requests


@pytest.mark.parametrize(
    ("headers", "problem"),
    [
        ({"Host": "elsewhere.example"}, "cannot be set"),
        ({"x-a": "1\r\nHost: elsewhere.example"}, "on one line"),
        ({"x a": "1"}, "without spaces"),
        ({"Helicone-Auth": "Bearer pasted"}, "holds a credential"),
        ({"x-a": "Bearer $TOKEN"}, "sent as written"),
        ({"x-a": "${{ secrets.TOKEN }}"}, "not filled"),
    ],
)
def test_bad_headers_are_refused(headers, problem):
    with pytest.raises(ValidationError, match=problem):
        ModelSettings(model="openai/m", headers=headers)


def test_a_headers_variable_reaches_no_result(suite, server, monkeypatch):
    monkeypatch.setenv("GATE", "9fK2sesame7Qx4")
    echoes = {"0": error(400, "odd", "9fK2sesame7Qx4"), "1": "9fK2sesame7Qx4"}
    server.reply = lambda body: echoes.get(last_text(body), "right")
    suite.prompted(server, "{{ n }}", target={"headers": {"x-gate": "${GATE}"}})
    suite.record()
    suite.check()
    assert server.requests[0].headers["x-gate"] == "9fK2sesame7Qx4"
    assert not [file for file in suite.folder.rglob("*") if file.is_file() and b"sesame" in file.read_bytes()]


def test_an_edited_header_is_evaluated_and_the_baseline_keeps_its_own(suite, server):
    server.reply = lambda body: "right" if body.headers["x-route"] == "large" else "wrong"
    suite.prompted(server, "{{ n }}", target={"headers": {"x-route": "large"}})
    suite.record()
    suite.prompted(server, "{{ n }}", target={"headers": {"x-route": "small"}})
    assert suite.check()["verdict"] == "block"


@pytest.mark.parametrize(("name", "prefix"), [("openai/${CHOSEN}", ""), ("${CHOSEN}", "OpenAI/")])
def test_a_model_from_a_variable_is_compared_with_the_one_that_was_recorded(suite, server, monkeypatch, name, prefix):
    server.reply = lambda body: "right" if body["model"] == "large" else "wrong"
    suite.prompted(server, "{{ n }}", target={"model": name})
    monkeypatch.setenv("CHOSEN", f"{prefix}large")
    assert suite.record()["target"]["label"] == "openai/large"
    monkeypatch.setenv("CHOSEN", f"{prefix}small")
    assert suite.check()["verdict"] == "block"


def test_a_graders_model_is_filled(suite, server, monkeypatch):
    monkeypatch.setenv("CHOSEN", "openai/e")
    suite.prompted(server, "{{ n }}", graders=[{"type": "similar", "model": "${CHOSEN}", "base_url": server.url}])
    suite.record()
    assert {request["model"] for request in server.requests} == {"m", "e"}


def test_a_judges_model_is_filled(suite, server, monkeypatch):
    server.reply = lambda body: '{"reasoning": "It is.", "verdict": "pass"}' if body["model"] == "j" else "right"
    suite.write("judge.yaml", f"model: ${{CHOSEN}}\nbase_url: {server.url}\nrubric: Is it right?")
    suite.prompted(server, "{{ n }}", graders=[{"type": "judge", "judge": "judge.yaml", "trust": "unchecked"}])
    assert "judge.yaml:1" in suite.refusal()
    monkeypatch.setenv("CHOSEN", "openai/j")
    suite.record()
    assert {request["model"] for request in server.requests} == {"m", "j"}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("openai/${UNSET}", "needs the environment variable UNSET"),
        ("${CHOSEN}", "`gpt` is not `provider/name`"),
        ("openai/$CHOSEN", "sent as written"),
        ("openai/${MY_API_KEY}", "would hold a secret"),
    ],
)
def test_a_model_that_cannot_be_filled_is_refused(suite, server, monkeypatch, name, said):
    monkeypatch.setenv("CHOSEN", "gpt")
    monkeypatch.setenv("MY_API_KEY", "open-sesame-42")
    suite.prompted(server, "{{ n }}", target={"model": name})
    printed = suite.refusal()
    assert said in printed
    assert "sesame" not in printed


def test_an_experiment_keeps_a_gateways_headers_from_other_providers(suite, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", server.origin)
    suite.prompted(server, "{{ n }}", target={"headers": {"x-team": "blue"}})
    assert suite.call("experiment", "--model", "ollama/other").code == 0
    assert {(sent["model"], sent.headers["x-team"]) for sent in server.requests} == {("m", "blue"), ("other", None)}


def test_a_model_that_was_not_filled_is_never_called():
    with pytest.raises(ConfigError, match="not filled"):
        ModelSettings(model="${CHOSEN}").identity({"CHOSEN": "openai/m"})

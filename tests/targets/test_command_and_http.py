import sys

import pytest

from tests.support.model_server import error
from tests.support.workspace import numbered

SCRIPT = """
import json, os, sys, time
n = json.load(sys.stdin)["n"]
print("noise", file=sys.stderr)
if n == 0:
    sys.exit("it went wrong")
if n == 1:
    time.sleep(60)
if n == 2 and not os.path.exists("tried"):
    open("tried", "w")
    sys.exit(75)
if n == 3:
    sys.exit(75)
if n == 4:
    sys.stdout.write("x" * 2**25)
print(json.dumps({"text": "right", "usage": {"in": 3, "usd": 0.5}, "argument": sys.argv[1]}))
"""


def first_trials(workspace):
    return [entry["trials"][0] for entry in workspace.record_failing("--trials", "1")["cases"]]


@pytest.mark.usefixtures("quick_retries")
def test_a_command_that_fails_hangs_or_asks_for_a_retry_harms_no_other_case(workspace):
    workspace.cases(numbered(7))
    workspace.write("app.py", SCRIPT)
    paths = {"output": "text", "input_tokens": "usage.in", "cost": "usage.usd"}
    workspace.configure(target={"command": [sys.executable, "-S", "app.py", "a"], "timeout": 3} | paths)
    trials = first_trials(workspace)
    assert [trial["score"] for trial in trials] == [0, 0, 1, None, 0, 1, 1]
    assert "code 1. noise it went wrong" in trials[0]["error"]
    assert (trials[5]["output"]["input_tokens"], trials[5]["output"]["cost"]) == (3, 0.5)


def test_no_shell_reads_a_command(workspace):
    workspace.cases([{"q": "x" * 10**6, "expected": "$HOME `id` *"}])
    workspace.configure(target={"command": "echo '$HOME' `id` *"})
    assert first_trials(workspace)[0]["score"] == 1
    workspace.configure(target={"command": "echo a | cat"})
    assert "not run by a shell" in workspace.refusal()
    workspace.configure(target={"command": "no-such-program"})
    assert "cannot be started" in workspace.refusal()


def test_a_service_gets_a_templated_body_and_headers_from_the_environment(workspace, model, monkeypatch):
    monkeypatch.setenv("SHOP_LOGIN", "0123456789abcdef")
    model.reply = lambda body: (200, {"data": {"answer": "right"}, "seen": body.headers["authorization"]})
    workspace.cases([{"text": 'a "b" {{ c }} &d', "tags": ["x"], "expected": "right"}])
    body = {"message": "Say: {{ text }}", "tags": "{{ tags }}", "top": 3}
    target = {"http": f"{model.origin}/ask", "headers": {"Authorization": "Bearer ${SHOP_LOGIN}"}, "body": body}
    workspace.configure(
        target=target | {"query": {"q": "{{ text }}"}}, graders=[{"type": "exact", "field": "data.answer"}]
    )
    assert workspace.record("--trials", "1")["cases"][0]["trials"][0]["score"] == 1
    (request,) = model.requests
    assert request == {"message": 'Say: a "b" {{ c }} &d', "tags": ["x"], "top": 3}
    assert (request.headers["authorization"], request.path[-4:]) == ("Bearer 0123456789abcdef", "%26d")
    assert "0123456789abcdef" not in workspace.read("baseline.json")

    monkeypatch.delenv("SHOP_LOGIN")
    assert "SHOP_LOGIN" in workspace.check()["reasons"][0]
    workspace.configure(target=target | {"body": {"a": "{{ absent }}"}})
    assert "cases.jsonl:1" in workspace.refusal()


@pytest.mark.usefixtures("quick_retries")
def test_a_busy_service_is_unscored_and_a_crashed_one_fails(workspace, model):
    replies = [error(503, "busy"), error(500, "boom"), (200, {"other": 1}), *[(200, {"text": "right"})] * 3]
    model.reply = lambda body: replies[body["n"]]
    workspace.cases(numbered(6))
    workspace.configure(target={"http": model.origin, "output": "text"})
    assert [trial["score"] for trial in first_trials(workspace)] == [None, 0, 0, 1, 1, 1]


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize("status", [502, 504])
def test_a_gateways_hiccup_is_retried(workspace, model, status):
    model.reply = lambda _: error(status, "gateway") if len(model.requests) == 1 else (200, "right")
    workspace.cases(numbered(1))
    workspace.configure(target={"http": model.origin, "method": "put", "headers": {"X-Version": 2}})
    assert first_trials(workspace)[0]["score"] == 1
    assert (model.requests[1].method, model.requests[1].headers["x-version"]) == ("PUT", "2")


def test_a_key_in_the_urls_query_is_not_stored_when_the_service_echoes_it(workspace, model, monkeypatch):
    monkeypatch.setenv("SHOP_LOGIN", "0123456789abcdef")
    model.reply = lambda body: (200, body.path)
    workspace.cases(numbered(1))
    workspace.configure(target={"http": model.origin + "/ask?code=${SHOP_LOGIN}"})
    assert "/ask?code=" in first_trials(workspace)[0]["output"]["value"]
    assert "0123456789abcdef" not in workspace.read("baseline.json")


def test_a_services_answers_are_never_reused(workspace, model):
    model.reply = lambda _: (200, "right")
    workspace.cases(numbered(5))
    workspace.write("server.py", "")
    workspace.configure(target={"http": model.origin, "watch": ["server.py"]})
    workspace.record()
    model.reply = lambda _: (200, "wrong")
    assert workspace.check()["verdict"] == "block"


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize("kind", ["command", "http"])
def test_an_apps_connection_error_is_an_outage(workspace, model, kind):
    errors = ["Error: connect ECONNREFUSED 127.0.0.1:6333", "KeyError: 'connection'", "", ""]
    workspace.cases([case | {"error": text} for case, text in zip(numbered(4), errors, strict=True)])
    workspace.write("app.py", "import json, sys\nprint('right')\nsys.exit(json.load(sys.stdin)['error'] or 0)")
    model.reply = lambda body: (500, body["error"]) if body["error"] else (200, "right")
    workspace.configure(target={kind: {"command": [sys.executable, "-S", "app.py"], "http": model.origin}[kind]})
    assert [trial["score"] for trial in first_trials(workspace)] == [None, 0, 1, 1]

"""The other tests prove little unless the stand-in refuses what GitHub refuses."""

import httpx
import pytest

from tests.support.github.runner import obeyed_commands


@pytest.fixture
def client(hub):
    headers = {"authorization": f"token {hub.token()}"}
    with httpx.Client(base_url=f"{hub.api_url}/repos/{hub.repository}", headers=headers) as opened:
        yield opened


def test_oversized_and_unstorable_text_is_refused(pr, client):
    assert client.post("/issues/1/comments", json={"body": "x" * 65_537}).status_code == 422
    for fault in {"description": "x" * 141}, {"description": "🚫"}, {"state": "neutral"}:
        assert client.post(f"/statuses/{pr.head_sha}", json={"state": "success"} | fault).status_code == 422


def test_pages_hold_30_unless_asked_and_never_over_100(hub, pr, client):
    for _ in range(101):
        hub.comment(pr, "text")
    assert len(client.get("/issues/1/comments").json()) == 30
    first = client.get("/issues/1/comments?per_page=500")
    assert (len(first.json()), len(client.get(first.links["next"]["url"]).json())) == (100, 1)


def test_the_download_address_refuses_the_token(hub, client):
    artifact = hub.plant_artifact("base", {"a": "1"})
    location = client.get(f"/actions/artifacts/{artifact.id}/zip").headers["location"]
    assert client.get(location).status_code == 400
    assert httpx.get(location).content == artifact.archive


def test_a_request_needs_a_user_agent_and_a_permission(hub, client):
    assert client.get("/pulls", headers={"user-agent": ""}).status_code == 403
    assert client.get(f"{hub.api_url}/user").status_code == 403
    refused = client.get("/pulls", headers={"authorization": f"token {hub.token({})}"})
    assert refused.headers["x-accepted-github-permissions"] == "pull_requests=read"


def test_log_commands_are_obeyed_after_an_indent_and_in_the_legacy_form():
    log = "  ::error::one\ntext ##[warning]two\ntext ::notice::not one"
    assert [command.message for command in obeyed_commands(log)] == ["one", "two"]

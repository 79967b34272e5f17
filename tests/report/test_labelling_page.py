"""`evalfence label --browser`, as a process of its own."""

import json
import os
import re
import signal

import httpx
import psutil
import pytest
from selenium.webdriver import Keys

from tests.support.workspace import app, numbered


@pytest.fixture
def served(workspace):
    workspace.cases(numbered(3))
    workspace.configure()
    workspace.write("app.py", app("'<b>wrong</b>' if inputs['n'] == 1 else 'right'"))
    workspace.record()
    with workspace.spawn("label", "baseline.json", "--browser", env=os.environ | {"BROWSER": "true"}) as process:
        url = next(line for line in process.stdout if line.startswith(b"Opening")).split()[1].decode()
        yield process, url
        process.kill()


def labels(workspace):
    return [json.loads(line) for line in workspace.read("labels.jsonl").splitlines()]


def test_outputs_are_labelled_by_keyboard_into_the_file_that_calibrate_reads(served, page, workspace):
    process, url = served
    page.browser.get(url)
    steps = [
        (["p"], "Output 2 of 3"),
        (["u"], "Output 1 of 3"),
        (["f", "puts up a quip", Keys.ENTER], "Output 2 of 3"),
        (["s"], "Output 2 of 2"),
        (["p"], "That was the last output"),
        (["q"], "Finished"),
    ]
    for keys, heading in steps:
        page.press(*keys)
        page.shows("h1", [heading])
        assert page.texts("main b") == []

    assert process.wait(20) == 0
    assert [(row["label"], row.get("reason")) for row in labels(workspace)] == [
        ("fail", "puts up a quip"),
        ("pass", None),
    ]
    assert b"1 pass and 1 fail" in process.stdout.read()


def test_only_its_own_page_can_read_or_label(served, workspace):
    process, url = served
    origin = url.rpartition("/")[0]
    assert [it.laddr.ip for it in psutil.Process(process.pid).net_connections()] == ["127.0.0.1"]
    with httpx.Client(trust_env=False) as client:
        item = re.search(r'name="item" value="(\w+)"', client.get(url).text)[1]

        def post(address=url, **headers):
            return client.post(address, data={"item": item, "answer": "pass"}, headers=headers).status_code

        assert client.get(origin).status_code == 404
        assert client.get(url, headers={"Host": "other.example"}).status_code == 403
        assert [post(origin, Origin=origin), post(), post(Origin="https://other.example")] == [404, 403, 403]
        assert not (workspace.folder / "labels.jsonl").exists()
        # The second is what a stale tab sends, and must not label the next output.
        assert [post(Origin=origin), post(Origin=origin)] == [303, 303]

    process.send_signal(signal.SIGTERM)
    assert process.wait(20) == 0
    assert [row["id"] for row in labels(workspace)] == [item]

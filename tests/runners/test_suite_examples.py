"""The examples of the `tests` target run as shipped, and the edit that each README suggests is blocked.

The stand-in model gives the right answer only while the prompt holds the rule that it rests on.
"""

import os
import re
import sys
from pathlib import Path

import pytest
import yaml

from tests.runners.suites import NODE_MODULES
from tests.support.model_server import last_text
from tests.test_examples import (
    broken_by_a_block,
    delete_the_prompts_last_line,
    example,  # noqa: F401 (a fixture)
    record_a_perfect_baseline,
)

NUMBERS = {"two": 2, "both": 2, "three": 3, "four": 4, "five": 5, "12": 12}


def moderate(body):
    prompt, listing = body["messages"][0]["content"], last_text(body)
    is_outside = "outside" in prompt and re.search("transfer|email", listing)
    return "reject" if is_outside or re.search("rifle|antibiotics", listing) else "allow"


def count_guests(body):
    prompt, message = body["messages"][0]["content"], last_text(body)
    if re.search("open|umbrellas", message):
        return "0"
    number = next(NUMBERS[word] for word in message.split() if word in NUMBERS)
    return str(number + 1 if " with " in message and "writer" in prompt else number)


@pytest.mark.parametrize(
    ("name", "reply", "category", "count"),
    [("pytest-suite", moderate, "TestOutsideDeals", 2), ("vitest-suite", count_guests, "companions", 3)],
)
def test_a_prompt_that_loses_a_rule_is_blocked(example, workspace, model, monkeypatch, name, reply, category, count):  # noqa: F811
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    example(name)
    if name == "vitest-suite":
        if not NODE_MODULES.exists():
            pytest.skip("run `npm ci` in tests/runners")
        (workspace.folder / "node_modules").symlink_to(NODE_MODULES)
    model.reply = reply
    assert len(record_a_perfect_baseline(workspace)) == 8 * 3
    delete_the_prompts_last_line(workspace)
    broken = broken_by_a_block(workspace.check())
    assert [category in case for case in broken] == [True] * count

    shipped = yaml.safe_load(workspace.read("evalfence.yaml"))["target"]
    (workspace.folder / "evalfence.yaml").unlink()
    assert "gh secret set OPENAI_API_KEY" in workspace.call("init").printed
    assert yaml.safe_load(workspace.read("evalfence.yaml"))["target"] == shipped

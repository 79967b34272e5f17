import json
from importlib.resources import files

import pytest

from evalfence.cli.rubrics import rubric
from tests.support.model_server import last_text
from tests.support.shared import REPOSITORY
from tests.support.workspace import app

NAMES = sorted(path.name.removesuffix(".md") for path in (files("evalfence.authoring") / "rubrics").iterdir())


def test_the_command_offers_every_rubric():
    assert sorted(rubric.params[0].type.choices) == NAMES


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("expected", ["In a month.", {"answer": "In a month.", "documents": ["a"]}])
def test_a_ready_rubric_runs_as_written_and_must_earn_its_trust(workspace, model, monkeypatch, name, expected):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "key-for-the-stand-in")
    model.reply = lambda body: json.dumps({"reasoning": "Fine.", "verdict": "pass"})
    done = workspace.call("rubric", name, "--model", "openai/j", "--input", "User Message")
    assert f'judge: "judges/{name}.yaml", trust: advisory' in done.printed
    workspace.cases([{"User Message": "By when?", "expected": expected}])
    workspace.write("app.py", app("{'text': 'Soon.', 'docs': ['Within 30 days.']}"))
    target = {"python": "app.py:answer", "output": "text", "context": "docs"}
    judge = {"type": "judge", "judge": f"judges/{name}.yaml"}
    workspace.configure(target=target, graders=[judge])
    assert "no calibration record" in workspace.refusal()
    workspace.configure(target=target, graders=[judge | {"trust": "unchecked"}])
    workspace.record()
    [sent] = set(map(last_text, model.requests))
    assert "By when?" in sent
    assert ("Within 30 days." in sent, "\nIn a month.\n" in sent) == (name == "faithful", name == "agrees")


def test_nothing_is_overwritten_and_a_bad_model_writes_nothing(workspace):
    workspace.write("mine.yaml", "mine")
    assert "is there already" in workspace.refusal("rubric", "answers", "--model", "openai/j", "--out", "mine.yaml")
    assert "--model" in workspace.refusal("rubric", "answers", "--model", "j")
    assert (workspace.read("mine.yaml"), (workspace.folder / "judges").exists()) == ("mine", False)


def test_the_examples_judge_is_the_ready_one(workspace):
    workspace.call("rubric", "faithful", "--model", "openai/gpt-6-luna")
    example = REPOSITORY / "examples/retrieval/judges/faithful.yaml"
    assert workspace.read("judges/faithful.yaml") == example.read_text()

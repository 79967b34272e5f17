"""The tutorial and the guides work as they are written, and print what they show."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.model_server import last_text
from tests.support.reader import Reader


@pytest.fixture(autouse=True)
def _shell(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("BROWSER", "true")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")


@pytest.fixture
def follow(tmp_path):
    return lambda page: Reader(tmp_path, f"docs/{page}.md")


@pytest.fixture
def set_keys(model, monkeypatch):
    def to_the_stand_in():
        for provider, url in (("OPENAI", model.url), ("ANTHROPIC", model.origin)):
            monkeypatch.setenv(f"{provider}_BASE_URL", url)
            monkeypatch.setenv(f"{provider}_API_KEY", "key-for-the-stand-in")

    return to_the_stand_in


def delete_the_refund_line(reader):
    reader.write("evals/starter.py", re.sub(r' *"refund":.*\n', "", reader.read("evals/starter.py")))


def test_the_tutorial(follow, set_keys):
    reader = follow("tutorial")
    reader.type_block()  # install
    assert "replace `OWNER/evalfence@v1`" in reader.type_block()
    assert yaml.safe_load(reader.next_block("yaml")) == yaml.safe_load(reader.read("evalfence.yaml"))
    assert reader.next_block("yaml") in reader.read("evals/cases.yaml")
    reader.type_block()  # commit
    reader.type_block()  # run

    reader.edit("evals/starter.py", ', "payment"')
    assert "3/3 -> 0/3" in reader.type_block()
    reader.type_block()  # restore

    delete_the_refund_line(reader)
    reader.type_block(1)
    reader.type_block()  # view

    reader.type_block()  # add
    reader.edit("evals/starter.py", ', "payment"')
    reader.type_block(1)
    reader.type("git restore evals/starter.py")

    set_keys()
    suite = yaml.safe_load(reader.read("evalfence.yaml")) | yaml.safe_load(reader.next_block("yaml"))
    reader.write("evalfence.yaml", yaml.safe_dump(suite))
    reader.type("evalfence run --dry-run")
    assert "OWNER" in reader.type("evalfence doctor", 2)
    assert reader.blocks == []


def test_the_guide_to_a_blocked_pull_request(follow):
    reader = follow("guides/blocked")
    reader.execute("evalfence init", "")
    reader.commit()
    reader.git("switch", "--create", "feature")
    delete_the_refund_line(reader)
    reader.commit()

    first_sentence = reader.next_block("text")
    reader.expect(first_sentence, reader.type_block(1))
    reader.type_block(3)
    reader.type("evalfence check --accept YOUR_NAME")
    assert reader.blocks == []


def test_the_guide_to_existing_tests(follow):
    reader = follow("guides/existing-tests")
    reader.type_block()  # git init
    for name in ("app.py", "evals/test_routes.py", "evalfence.yaml"):
        reader.save(name)
    reader.type_block()  # run
    reader.type_block()  # commit

    reader.edit("app.py", ' or "money back" in ticket')
    reader.type_block()
    reader.replace_from("evalfence.yaml", "gate:")
    reader.type_block(1)
    reader.type("git restore app.py")

    reader.replace_from("evals/test_routes.py", "@pytest")
    reader.type_block()  # init
    assert "OWNER/evalfence/host@v1" in reader.read(".github/workflows/evals.yml")
    assert reader.blocks == []


def test_the_guide_to_agents(follow):
    reader = follow("guides/agent")
    for name in ("agent.py", "cases.yaml", "evalfence.yaml"):
        reader.save(name)
    reader.type_block()
    reader.edit("agent.py", ' and ORDERS[order] == "delivered"')
    assert '+ refund(order: "A-101")' in reader.type_block(1)
    reader.type_block(3)
    assert reader.blocks == []


def judge(body):
    _, _, output = last_text(body).partition("<output-")
    return json.dumps({"reasoning": "By the rubric.", "verdict": "fail" if "own fault" in output else "pass"})


def keys_to_label(reader):
    """What a person who agrees with the judge would press. A first sitting shows the order of the answers."""
    reader.execute("evalfence label run.json --count 30 --out order.jsonl", "p\n" * 30)
    rows = reader.read("order.jsonl").splitlines()
    return "".join("f\nIt is wrong.\n" if "own fault" in row else "p\n" for row in rows)


def test_the_guide_to_judges(follow, model, set_keys):
    model.reply = judge
    set_keys()
    reader = follow("guides/judge")
    reader.save("app.py")
    reader.type_block()  # the cases
    reader.save("judges/tone.yaml")
    reader.save("evalfence.yaml")
    reader.type_block()  # run
    reader.type_block(stdin=keys_to_label(reader))
    reader.type_block()  # calibrate
    assert len(list((reader.folder / "judges").iterdir())) == 3

    reader.edit("evalfence.yaml", ", trust: advisory")
    reader.type_block()  # run
    reader.edit("app.py", "% 4", "% 2")
    reader.type_block(1)
    reader.type_block()  # recheck
    assert reader.blocks == []


APP_THAT_INVENTS = """\
def answer(question):
    text = "It is your own fault." if question.endswith(("0?", "5?")) else "You have 30 days."
    return {"text": text, "sources": [{"id": "returns", "text": "You can return a bike within 30 days"}]}
"""


def test_the_guide_to_retrieval(follow, model, set_keys):
    reader = follow("guides/retrieval")
    for name in ("app.py", "cases.yaml", "evalfence.yaml"):
        reader.save(name)
    reader.type_block()
    reader.edit("app.py", ", reverse=True")
    assert "missed `returns`" in reader.type_block(1)

    # The last step needs more answers than the page's own app gives.
    reader.write("app.py", APP_THAT_INVENTS)
    reader.write("cases.yaml", "".join(f"- {{question: 'Bike {n}?', expected: [returns]}}\n" for n in range(40)))
    model.reply = judge
    set_keys()
    reader.type_block()  # rubric
    reader.replace_from("evalfence.yaml", "graders:")
    reader.type_block()  # run
    assert "within 30 days" in reader.type_block(stdin=keys_to_label(reader))
    assert reader.blocks == []

import json
import re
import runpy

import pytest
from jsonschema import Draft7Validator

from evalfence.authoring.schema import schema_text
from evalfence.files.yaml import parse_yaml
from tests.support.shared import REPOSITORY

GENERATED = runpy.run_path(str(REPOSITORY / "scripts/reference.py"))["generated"]()
CONFIG, JUDGE = (Draft7Validator(json.loads(schema_text(kind))) for kind in ("config", "judge"))
LEAST = {"name": "suite", "cases": "a.csv", "target": {"python": "a.py:f"}}


def documents():
    for pattern in ("examples/**/*.yaml", "example-workflows/*/*.yaml"):
        yield from (path.read_text(encoding="utf-8") for path in REPOSITORY.glob(pattern))
    for page in (REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")):
        yield from re.findall(r"(?ms)^```ya?ml\n(.*?)^```$", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", GENERATED)
def test_generated_files_are_fresh(name):
    assert (REPOSITORY / name).read_text(encoding="utf-8") == GENERATED[name], "run `python scripts/reference.py`"


def test_the_command_prints_the_committed_schemas(workspace):
    assert workspace.call("schema").printed == GENERATED["schema/evalfence.schema.json"]
    assert workspace.call("schema", "judge").printed == GENERATED["schema/judge.schema.json"]
    for validator in (CONFIG, JUDGE):
        validator.check_schema(validator.schema)
        assert all(setting["description"] for setting in validator.schema["properties"].values())


def test_every_config_and_judge_in_the_examples_and_docs_is_accepted():
    values = [value for text in documents() if isinstance(value := parse_yaml(text, "").value, dict)]
    configs = [value for value in values if value.keys() <= CONFIG.schema["properties"].keys()]
    judges = [value for value in values if "model" in value and value.keys() & {"rubric", "criteria"}]
    assert len(configs) > 10
    assert judges
    for value in configs:
        CONFIG.validate(LEAST | value)
    for value in judges:
        JUDGE.validate(value)


@pytest.mark.parametrize(
    "part", [{"name": 2024}, {"target": {"outputs": "a.json"}}, {"target": {"command": "a b", "version": 3}}]
)
def test_short_forms_are_accepted(part):
    CONFIG.validate(LEAST | part)


@pytest.mark.parametrize(
    "part",
    [
        {"colour": "red"},
        {"gate": {"alfa": 0.1}},
        {"cases": {"path": "a.csv", "colums": {}}},
        {"target": {"python": "a.py:f", "model": "openai/m"}},
        {"graders": [{"type": "exact", "feild": "a"}]},
        {"graders": [{"type": "exactly"}]},
    ],
)
def test_unknown_keys_are_refused(part):
    assert not CONFIG.is_valid(LEAST | part)

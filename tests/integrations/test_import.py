"""promptfoo/results.json is what promptfoo 0.121.20 made of the config beside it, against a model that echoes."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from evalfence.files.yaml import parse_yaml
from evalfence.integrations.promptfoo.convert import convert
from tests.support.model_server import last_text
from tests.support.shared import shared_data
from tests.support.workspace import jsonl

SHOP = Path(__file__).parent / "promptfoo"


@pytest.fixture
def parrot(model, monkeypatch):
    def reply(body):
        if body["model"] != "marker":
            return last_text(body)
        return json.dumps({"reasoning": "tone", "verdict": "pass" if "Thank you kindly" in str(body) else "fail"})

    model.reply = reply
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
    return model


def imported(workspace, *options, **config):
    config = {"prompts": ["{{say}}"], "providers": ["openai:parrot"]} | config
    workspace.write("promptfooconfig.yaml", yaml.safe_dump(config, sort_keys=False))
    done = workspace.call("import", "promptfooconfig.yaml", *options)
    assert done.code == 0, done.printed
    return done.printed


def passes(workspace):
    return [entry["trials"][0]["score"] == 1 for entry in workspace.record("--trials", "1")["cases"]]


def test_the_converted_suite_passes_and_fails_the_cases_that_promptfoo_did(workspace, parrot):
    shutil.copytree(SHOP, workspace.folder, dirs_exist_ok=True)
    printed = workspace.call("import", "promptfooconfig.yaml", "--partial").printed
    theirs = sorted(workspace.json("results.json")["results"]["results"], key=lambda row: row["testIdx"])
    assert passes(workspace) == [row["success"] for row in theirs]
    asked = [request for request in parrot.requests if request["model"] == "parrot"]
    assert sorted(map(last_text, asked)) == sorted(row["response"]["output"] for row in theirs)
    their_openings = [json.loads(row["prompt"]["raw"])[0] for row in theirs]
    assert sorted((request["messages"][0] for request in asked), key=str) == sorted(their_openings, key=str)
    assert {(request["temperature"], request["max_tokens"]) for request in asked} == {(0, 200)}
    assert "Is polite at Fernwood" in str(parrot.requests)
    assert workspace.read("evals/not-converted.txt").count("\n") == 2
    assert "`letter.txt` could only be copied" in printed
    assert "`contains` (long) was not converted: with a weight of 0" in printed


@pytest.mark.parametrize(
    ("kind", "value", "passing", "failing"),
    [
        ("regex", "a$", "a", "a\n"),
        ("regex", r"[$]\d", "$1", "$\u0661"),
        ("icontains-all", ["A 1", "2"], "2\na 10", "a 1"),
        ("not-contains-all", ["1", "2"], "1", "12"),
        ("contains-any", 'a, "b,c"', "b,c", "b"),
        ("not-equals", {"a": 1}, "text", '{"a": 1}'),
        ("equals", ["a"], '["a"]', "a"),
        ("equals", 12, "12", "12.0"),
        ("equals", '{"a": 1}', '{"a": 1}', '{"a":1}'),
        ("contains", "can't", "I can't", "I can\u2019t"),
        ("not-is-json", None, "text", "1"),
        ("similar", "red apple pie", "pie apple red", "blue sky"),
    ],
)
def test_an_assertion_keeps_its_meaning(workspace, parrot, kind, value, passing, failing):
    check = {"type": kind, "value": value, "description": "a note"}
    embedder = {"provider": "openai:embedding:small"} if kind == "similar" else {}
    printed = imported(workspace, tests=[{"vars": {"say": [passing, failing]}, "assert": [check | embedder]}])
    assert "Every assertion was converted" in printed
    assert passes(workspace) == [True, False]


def test_a_case_left_with_no_grader_stops_the_suite(workspace):
    test = {"vars": {"say": "a"}, "assert": [{"type": "javascript", "value": "true"}]}
    printed = imported(workspace, "--partial", tests=[test])
    assert "promptfooconfig.yaml:9: `javascript` (true) was not converted" in printed
    assert "promptfooconfig.yaml:6: the case has no grader" in printed
    assert "no grader counts" in workspace.refusal()


def test_everything_that_is_left_behind_is_listed_and_no_key_is_copied(workspace):
    checks = [{"type": "equals", "value": "a", "transform": "output.trim()"}, {"type": "regex", "value": "("}]
    printed = imported(
        workspace,
        "--partial",
        prompts=["{{say}}", "Say {{say}}", "file://make.py:prompt"],
        providers=[{"id": "openai:parrot", "config": {"apiKey": "sk-secret"}}, "anthropic:messages:other"],
        scenarios=[],
        defaultTest={"assert": [{"type": "latency", "threshold": 1500}]},
        tests=[{"vars": {"say": "a"}, "threshold": 0.5, "options": {"prefix": "x"}, "assert": checks}, "file://t.js"],
    )
    for said in ("prompt-2.md.", "made by code", "`apiKey`", "one target", "`scenarios`", "`latency` became"):
        assert said in printed
    for said in ("`threshold`", "`prefix`", "`transform`", "not a regular expression", "`file://t.js`"):
        assert said in printed
    assert yaml.safe_load(workspace.read("evalfence.yaml"))["gate"] == {"latency_p95": {"max": 1.5}}
    assert "sk-secret" not in printed + workspace.read("evalfence.yaml")


def test_variables_with_reserved_names_or_no_value_fill_the_prompt_as_before(workspace, parrot):
    test = {"vars": {"category": "tea", "id": 7}, "assert": [{"type": "equals", "value": "tea 7."}]}
    imported(workspace, prompts=["{{category}} {{id}}{{absent}}."], tests=[test])
    assert passes(workspace) == [True]


def test_nothing_is_written_where_any_file_would_be_lost(workspace):
    workspace.write("evals/cases.yaml", "mine")
    workspace.write("tests.csv", "say,__expected\na,a\n")
    assert "evals/cases.yaml would be lost" in workspace.refusal("import", "tests.csv")
    assert workspace.read("evals/cases.yaml") == "mine"
    assert not (workspace.folder / "evalfence.yaml").exists()


@pytest.mark.parametrize(
    ("name", "cases", "ungraded", "dropped", "judges"),
    [
        ("assistant-cli.tests.csv", 10, 10, 0, 0),
        ("csv-metadata.tests.csv", 3, 0, 0, 1),
        ("custom-grader-csv.tests.csv", 4, 4, 4, 0),
        ("self-grading.tests.csv", 10, 0, 0, 1),
        ("separate-test-configs.tests1.yaml", 6, 6, 1, 0),
        ("separate-test-configs.tests2.yaml", 6, 6, 1, 0),
        ("simple-test.tests.csv", 3, 2, 2, 0),
    ],
)
def test_promptfoo_s_own_examples_are_accounted_for(workspace, name, cases, ungraded, dropped, judges):
    printed = workspace.call("import", shared_data(f"promptfoo/{name}")).printed
    assert len(yaml.safe_load(workspace.read("evals/cases.yaml"))) == cases
    assert (printed.count("has no grader"), printed.count("`javascript`")) == (ungraded, dropped)
    assert len(list(workspace.folder.glob("evals/judges/*"))) == judges
    assert ("vars_*.yaml` matches no file" in printed) == name.endswith("tests2.yaml")


@given(st.text(max_size=12) | st.sampled_from(["no", "010", "1e5", "1.10", "null", " a\n b\n"]))
def test_a_variable_s_text_survives(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("tests") / "tests.yaml"
    escaped = yaml.safe_dump([{"vars": {"say": text}}], default_style='"')
    path.write_text(escaped)
    assert parse_yaml(convert(path, path.parent).files["evals/cases.yaml"], "cases").value == [{"say": text}]


@pytest.mark.parametrize("name", ["tests.xlsx", "tests.jsonl"])
def test_tests_in_a_workbook_or_in_json_lines_are_converted(workspace, parrot, name):
    said = [("Hello there", "there"), ("Goodbye", "there"), (7, "7")]
    if name.endswith(".xlsx"):
        book = Workbook()
        for row in [("say", "__expected"), *((say, f"contains: {part}") for say, part in said)]:
            book.active.append(row)
        book.save(workspace.folder / name)
    else:
        tests = [{"vars": {"say": say}, "assert": [{"type": "contains", "value": part}]} for say, part in said]
        workspace.write(name, jsonl(tests))
    imported(workspace, tests=f"file://{name}")
    assert passes(workspace) == [True, False, True]


SAYS_A = [{"vars": {"say": "a"}, "assert": [{"type": "contains", "value": "a"}]}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("prompt.txt", "{{say}} one\n"),
        ("p/prompt.md", "{{say}} one"),
        ("p.json", '[{"role": "user", "content": "{{say}} one"}]'),
    ],
)
def test_edits_to_the_real_prompt_file_are_tested(workspace, parrot, name, content):
    workspace.write(name, content)
    imported(workspace, "--dir", "gate", prompts=[f"file://{name}"], tests=SAYS_A)
    workspace.write(name, content.replace("one", "two"))
    workspace.record("--config", "gate/evalfence.yaml")
    assert {last_text(request).strip() for request in parrot.requests} == {"a two"}


def similar(**check):
    return [{"vars": {"say": "a"}, "assert": [{"type": "similar", "value": "a", **check}]}]


@pytest.mark.parametrize(
    ("config", "why"),
    [
        ({"providers": ["anthropic:claude-agent-sdk"]}, "not a chat model"),
        ({"providers": ["openai:codex-sdk"]}, "not a chat model"),
        ({"providers": ["openai:a", "openai:b"]}, "one target"),
        ({"providers": ["file://provider.yaml"]}, "`provider.yaml` could only be copied"),
        ({"prompts": ["file://two.txt"]}, "`two.txt` could only be copied"),
        ({"prompts": ["file://reserved.txt"]}, "`reserved.txt` could only be copied"),
        ({"defaultTest": {"vars": {"rules": "file://two.txt"}}}, "`two.txt` could only be copied"),
        ({"tests": similar(provider="huggingface:sentence-similarity:mini")}, "`similar` (a) was not converted"),
        ({"tests": similar()}, "where no model is named"),
        ({"tests": "file://make.py:tests"}, "made by code"),
    ],
)
def test_where_anything_would_be_lost_the_suite_runs_promptfoo(workspace, config, why):
    workspace.write("provider.yaml", "id: openai:parrot")
    workspace.write("two.txt", "{{say}}\n---\nSay {{say}}")
    workspace.write("reserved.txt", "{{category}}")
    assert why in imported(workspace, **{"tests": SAYS_A} | config)
    written = yaml.safe_load(workspace.read("evalfence.yaml"))
    assert written == {"name": "evals", "target": {"tests": "npx promptfoo eval -c promptfooconfig.yaml"}}
    assert not (workspace.folder / "evals").exists()


@pytest.mark.parametrize(
    ("provider", "params"),
    [
        ("openai:gpt-4o-mini", {"temperature": 0, "max_tokens": 1024}),
        ("anthropic:messages:claude-sonnet-4-5-20250929", {"temperature": 0, "max_tokens": 1024}),
        ({"id": "openai:gpt-4o", "config": {"temperature": 0.7}}, {"temperature": 0.7, "max_tokens": 1024}),
        ("openai:gpt-5-mini", None),
        ("anthropic:claude-opus-5", None),
    ],
)
def test_promptfoo_s_default_parameters_are_kept(workspace, provider, params):
    imported(workspace, providers=[provider], tests=SAYS_A)
    assert yaml.safe_load(workspace.read("evalfence.yaml"))["target"].get("params") == params


def test_a_named_embedder_is_kept(workspace):
    options = {"provider": {"embedding": "ollama:embeddings:nomic"}}
    imported(workspace, defaultTest={"options": options}, tests=similar())
    assert yaml.safe_load(workspace.read("evalfence.yaml"))["graders"][0]["model"] == "ollama/nomic"

"""Real input with a few parts changed, which gets further into a parser than noise does."""

import copy
import json
import random
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from evalfence.files.json_values import MISSING, find_json
from evalfence.graders.amounts import last_amount
from evalfence.graders.judge.reply import read_reply
from evalfence.records.trials import Output
from tests.faults.suite import BAD, answer, is_judge, write_suite
from tests.support.model_server import Answer, chat_reply, last_text, messages_reply, responses_reply
from tests.support.workspace import numbered

ROUNDS = 60
DEEP = "[" * 195 + "]" * 195
ODD = [None, True, 0, -1, 10**30, 1e308, float("nan"), float("inf"), "", " ", "x", "\0", "\ud83d", "{{", "a/" * 3000]
ODD += [
    [],
    {},
    [[]],
    [None],
    {"": None},
    {"type": "x"},
    "http://[",
    "../..",
    DEEP,
    json.loads(DEEP),
    '{"\\ud83d": 1e999}',
]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def mutated(document, chance):
    document = copy.deepcopy(document)
    holder, key = chance.choice(list(places(document)))
    if chance.random() < 0.15:
        del holder[key]
    else:
        holder[key] = chance.choice(ODD)
    return document


def garbled(text, chance):
    start = chance.randrange(len(text))
    insert = chance.choice(["", "\t", "\n", ": ", "- ", "&a ", "*a", "!!", "? ", "<<: ", *"[]{}\"'|>%@`#\\\0"])
    return text[:start] + insert + text[start + chance.choice([0, 1, 5]) :]


def assert_no_crash(done, codes, given):
    assert "Traceback" not in done.printed, f"{done.printed[-1500:]}\n{given!r:.1500}"
    assert done.code in codes, done.printed


@pytest.mark.parametrize("name", ["evalfence.yaml", "tone.yaml"])
def test_a_changed_config_is_read_or_refused(suite, name):
    chance, document = random.Random(0), yaml.safe_load(suite.read(name))
    if name == "evalfence.yaml":
        document["graders"] += [
            {"type": "number", "tolerance": 0.1, "field": "a.b", "expected_field": "n"},
            {"type": "regex", "pattern": "a+"},
            {"type": "json_schema", "schema": {"type": "object", "required": ["a"]}},
        ]
        suite.cases([row | {"expected": {"n": 1}} for row in numbered(2)])
        document["graders"][0]["value"] = "right"
    suite.write(name, clean := yaml.safe_dump(document))
    assert_no_crash(suite.call("run", "--dry-run"), [0], clean)
    for turn in range(ROUNDS):
        suite.write(name, text := json.dumps(mutated(document, chance)) if turn % 3 else garbled(clean, chance))
        assert_no_crash(suite.call("run", "--dry-run"), [0, 2], text)


def test_a_changed_run_file_is_read_or_refused(suite, model):
    write_suite(suite, model, BAD, cases=2)
    chance, run = random.Random(0), suite.record("--trials", "1")
    for turn in range(ROUNDS):
        suite.write(
            "odd.json", text := json.dumps(mutated(run, chance)) if turn % 5 else garbled(json.dumps(run), chance)
        )
        sides = chance.sample(["odd.json", "baseline.json"], 2)
        assert_no_crash(suite.call("compare", *sides, "--markdown", "a.md", "--json", "a.json"), range(4), text)


@pytest.mark.parametrize(
    ("api", "write"), [("chat", chat_reply), ("responses", responses_reply), ("messages", messages_reply)]
)
def test_any_reply_gives_a_run_that_can_be_read_and_shown(workspace, model, quick_retries, api, write):
    chance, whole = random.Random(0), write("m", Answer("right", [("find", {"a": 1})]))
    odd = [(200, mutated(whole, chance)) for _ in range(2 * ROUNDS)]
    odd += [(200, write("m", Answer("right", [("find", {"a": value})]))) for value in ODD]
    workspace.cases(numbered(len(odd)))
    workspace.prompted(model, "{{ n }}", target={"api": api})
    model.reply = lambda _: "right"
    workspace.record("--trials", "1", "--no-cache")
    first_replies = {str(n): reply for n, reply in enumerate(odd)}
    model.reply = lambda body: first_replies.pop(last_text(body), "right")
    workspace.record("--trials", "1", out="odd.json")
    assert workspace.verdict("compare", "baseline.json", "odd.json")["overall"]["candidate"] > 0


def pieces(*parts):
    return st.lists(st.sampled_from(parts) | st.text(max_size=2), max_size=12).map("".join)


@given(pieces("{", "}", "[", "]", ",", '"verdict":', '"reasoning":', '"pass"', '"fail"', "null", '{"verdict":"fail"}'))
def test_a_judge_passes_only_where_it_says_so(text):
    try:
        verdict, reasoning = read_reply(Output(text), ("pass", "fail"), graded="right")
    except ValueError:
        return
    assert re.search(rf'"verdict":\s*"{verdict}"', text)
    assert isinstance(reasoning, str)


@given(pieces("{", "}", "[", "]", '"a":', "1", "NaN", "1e999", "\n```json\n", "\n```\n", '"\\ud83d"', DEEP))
def test_what_is_found_in_any_text_is_json(text):
    assert (found := find_json(text)) is MISSING or json.dumps(found).encode()


@given(
    pieces(
        "1", "000", ",", ".", "/", "-", "e999", " million", "K", "$", "\\frac{1}{0}", "\\frac{2}{3}", "٣", "²", "9" * 99
    )
)
def test_any_working_gives_a_finite_amount_or_none(text):
    assert (amount := last_amount(text, ".")) is None or amount.value.is_finite()


def test_a_comment_holds_any_output_and_any_reasoning_as_text(suite, model):
    parts = ["<script>", "</details>", "```", "\n", "\r", "|", "@all ", "<!--", "\0", "\ud83d", "\u202e", "x" * 9000]

    def reply(body):
        odd = "".join(random.Random(last_text(body).encode(errors="replace")).choices(parts, k=12))
        if "Before" in body.raw.decode():
            return answer(body)
        return json.dumps({"reasoning": odd, "verdict": "fail"}) if is_judge(body) else f"right {odd}"

    model.reply = reply
    assert suite.check()["verdict"] == "block"
    page = MarkdownIt().enable("table").render(comment := suite.read("comment.md"))
    assert len(comment) < 65536
    assert "<script>" not in page
    assert page.count("<details") == page.count("</details>")


@pytest.mark.parametrize("name", ["a\0b", "a/\0/*", "a" * 300])
@pytest.mark.parametrize("old", ["cases.jsonl", "tone.yaml", "prompt.md"])
def test_a_name_that_no_file_can_have_is_refused(suite, old, name):
    suite.write("evalfence.yaml", suite.read("evalfence.yaml").replace(old, json.dumps(name)))
    assert "Traceback" not in suite.refusal()


def test_a_run_that_lacks_a_cases_grader_is_refused(suite):
    suite.write("odd.json", json.dumps(suite.json("baseline.json") | {"graders": {}}))
    assert "the run is damaged" in suite.refusal("compare", "odd.json", "baseline.json")

import json
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.errors import ConfigError
from evalfence.files.json_values import UntypedText
from evalfence.files.run_file import decode_run, encode_run, load_run
from evalfence.files.yaml import SpelledFloat
from evalfence.records.history import Churn
from evalfence.records.structs import Unstored, to_plain
from evalfence.records.trials import Output
from tests.support.workspace import app, numbered

FORMAT_1 = Path(__file__).with_name("format-1.json")


@pytest.fixture
def recorded(workspace, model):
    workspace.cases(numbered(4, text="right"))
    workspace.prompted(model, "{{ text }}", target={"price": {"input": 1, "output": 2}}, gate={"min_score": 0.5})
    workspace.commit()
    workspace.record()
    return workspace


def test_a_run_holds_all_that_is_needed_to_judge_and_repeat_it(recorded):
    run = load_run(recorded.folder / "baseline.json")
    entry = run.cases[0]
    output = entry.trials[2].output
    assert run.commit == recorded.git("rev-parse", "HEAD").decode().strip()
    assert (run.policy.min_score, run.graders[entry.graders[0]].name) == (0.5, "exact")
    assert entry.request == [{"role": "user", "content": "right"}]
    assert (output.value, output.model, output.input_tokens, output.output_tokens) == ("right", "m", 20, 10)
    assert output.cost == pytest.approx(40e-6)
    assert output.latency > 0
    assert entry.trials[2].grades[0].reason == 'equals "right"'


def test_only_the_cases_whose_requests_changed_are_called(recorded, model):
    recorded.prompted(model, "{{ text }}{% if n == 3 %} {% endif %}{# a comment #}")
    recorded.drop_cache()
    assert recorded.check()["calls"]["target"] == 1


@pytest.mark.parametrize(
    "change", [{"model": "openai/other"}, {"params": {"temperature": 0}}, {"tools": [{"name": "look_up"}]}]
)
def test_anything_else_in_the_request_makes_it_another_request(recorded, model, change):
    recorded.prompted(model, "{{ text }}", target=change)
    assert recorded.check("--trials", "1")["calls"]["target"] == 4


@pytest.mark.parametrize(("watch", "calls"), [([], [3, 3, 3]), (["*.txt"], [0, 3, 3])])
def test_a_code_target_is_reused_only_by_what_it_watches(workspace, watch, calls):
    def calls_with(**target):
        workspace.configure(target={"python": "app.py:answer", "watch": watch} | target)
        return workspace.check()["calls"]["target"]

    workspace.cases(numbered(3))
    workspace.write("app.py", app("'right'"))
    workspace.write("prompt.txt", "old")
    workspace.configure(target={"python": "app.py:answer", "watch": watch})
    workspace.record()
    same, versioned = calls_with(), calls_with(version=2)
    workspace.write("prompt.txt", "new")
    assert [same, versioned, calls_with()] == calls


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text: text[: len(text) // 2], "the run is damaged"),
        (lambda text: text.replace('"score":1.0', '"score":7', 1), "cases[0].trials[0].score"),
        (lambda text: text.replace('"evalfence_run":2', '"evalfence_run":3'), "Upgrade evalfence"),
        (lambda text: text.replace('"suite":"suite"', '"suite":"other"'), "of the suite `other`"),
        (lambda text: text.replace('"partial":null', '"partial":"shard 1/2"'), "partial"),
        (lambda text: text.replace('"alpha":0.05', '"alpha":2'), "alpha: Input should be less than or equal to 0.5"),
        (lambda text: text.replace('"value":', '"original":{"value":"right"},"value":', 1), "output.original"),
        (lambda text: text.replace('"value":"right"', '"value":' + "[" * 100_000, 1), "nested too deeply"),
        (lambda text: text.replace("\n", "\n<<<<<<< HEAD\n", 1), "on line 2)"),
        (lambda text: "{}", "not a run file"),
    ],
)
def test_a_baseline_that_does_not_fit_is_refused(recorded, spoil, said):
    recorded.write("baseline.json", spoil(recorded.read("baseline.json")))
    assert said in recorded.refusal("check", "--baseline", "baseline.json")


def test_compare_makes_no_calls_and_refuses_runs_that_were_graded_differently(recorded, model):
    recorded.prompted(model, "wrong")
    recorded.check("--out", "worse.json")
    recorded.prompted(model, "wrong", graders=[{"type": "contains"}])
    recorded.check("--out", "regraded.json")
    model.requests.clear()
    assert recorded.verdict("compare", "baseline.json", "worse.json")["verdict"] == "block"
    assert recorded.verdict("compare", "baseline.json", "regraded.json")["verdict"] == "error"
    assert not model.requests


def test_text_that_cannot_be_encoded_is_still_saved_and_printed_on_an_ascii_console(workspace):
    workspace.cases(numbered(2, category=lambda n: f"größe {n}"))
    workspace.configure()
    workspace.write("app.py", app("'right'"))
    workspace.record()
    workspace.write("app.py", app("'\\ud800 → 😀'"))
    command = [sys.executable, "-m", "evalfence", "check", "--baseline", "baseline.json", "--out", "run.json"]
    done = subprocess.run(command, cwd=workspace.folder, env={"PYTHONIOENCODING": "ascii"}, capture_output=True)
    assert (done.returncode, b"Blocked" in done.stdout) == (1, True)
    assert load_run(workspace.folder / "run.json").cases[0].trials[0].output.value == "? → 😀"


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(values)
def test_any_json_value_is_stored_as_it_was(value):
    run = load_run(FORMAT_1)
    run.cases[0].case.expected = run.cases[0].trials[0].output.value = value
    content = b"".join(encode_run(run))
    assert json.loads(content)["evalfence_run"] == 2
    assert decode_run(content, "run.json") == run


def test_text_and_numbers_of_a_subclass_are_stored_as_plain_ones():
    run = load_run(FORMAT_1)
    run.cases[0].case.expected = {UntypedText("a"): [UntypedText("1"), SpelledFloat("1.10")]}
    assert decode_run(b"".join(encode_run(run)), "run.json").cases[0].case.expected == {"a": ["1", 1.1]}


def test_what_a_scrubbed_output_really_said_is_neither_stored_nor_shown():
    run = load_run(FORMAT_1)
    run.cases[0].trials[0].output = Output("***", scrubbed=True, original=Unstored(Output("hunter2")))
    content = b"".join(encode_run(run))
    assert "hunter2" not in content.decode() + repr(run) + json.dumps(to_plain(run))
    assert decode_run(content, "run.json") == run == deepcopy(run)
    assert "original" not in to_plain(run.cases[0].trials[0].output)
    assert not decode_run(content, "run.json").cases[0].trials[0].output.gradable


@given(st.data())
def test_a_run_with_any_bytes_changed_opens_or_is_refused(data):
    content = FORMAT_1.read_bytes()
    start = data.draw(st.integers(0, len(content)))
    spoilt = content[:start] + data.draw(st.binary(max_size=3)) + content[start + data.draw(st.integers(0, 9)) :]
    try:
        run = decode_run(spoilt, "run.json")
    except ConfigError:
        return
    assert decode_run(b"".join(encode_run(run)), "run.json") == run


def test_graders_are_the_same_whatever_they_were_seen_to_read():
    run, other = load_run(FORMAT_1), load_run(FORMAT_1)
    grader = next(iter(other.graders.values()))
    grader.reads = {"file:words.txt": "a hash"}
    assert run.has_graders_of(other)
    grader.trust = "advisory"
    assert not run.has_graders_of(other)


def as_far_as(new, old):
    """`new` without the keys that `old` lacks, at any depth."""
    if isinstance(old, dict):
        return {key: as_far_as(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [as_far_as(item, value) for item, value in zip(new, old, strict=True)]
    return new


def test_a_run_of_format_1_opens_whole_with_no_history():
    run = load_run(FORMAT_1)
    stored = json.loads(FORMAT_1.read_text()) | {"evalfence_run": 2}
    written = json.loads(b"".join(encode_run(run)))
    assert as_far_as(written, stored) == stored
    assert written["cases"] == stored["cases"]
    assert run.churn == Churn()


def test_the_order_of_a_schemas_properties_is_part_of_the_request(recorded, model):
    def calls_with(*names):
        recorded.prompted(model, "{{ text }}", target={"output_schema": {"properties": {name: {} for name in names}}})
        return recorded.check("--trials", "1")["calls"]["target"]

    assert [calls_with("why", "answer"), calls_with("why", "answer"), calls_with("answer", "why")] == [4, 0, 4]


def test_an_unchanged_case_keeps_its_crashes_when_its_trials_are_reused(workspace):
    workspace.cases(numbered(4))
    counters = "import collections, itertools\ncalls = collections.defaultdict(itertools.count)\n"
    source = counters + app("'right' if next(calls[inputs['n']]) else 1 / 0")
    workspace.write("app.py", source)
    workspace.configure(target={"python": "app.py:answer", "watch": ["app.py"]})
    workspace.record("--concurrency", "1")
    workspace.drop_cache()
    verdict = workspace.check()
    assert (verdict["overall"]["change"], verdict["moved"], verdict["calls"]["target"]) == (0, [], 0)
    again = workspace.record("--baseline", "baseline.json", out="next.json")
    assert [sorted(trial["score"] for trial in entry["trials"]) for entry in again["cases"]] == [[0, 1, 1]] * 4

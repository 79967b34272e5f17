"""What graders see of a trial, what is stored of it, and what a judge's cache key depends on."""

import asyncio
import json
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import fields

from evalfence.clients.secrets import Scrubber
from evalfence.files.project import Project
from evalfence.files.run_file import load_run
from evalfence.graders.base import Grader, Rating, TrialView
from evalfence.graders.grade import grade_output
from evalfence.graders.judge.grader import JudgeGrader
from evalfence.records.structs import from_json, replace, to_json
from evalfence.records.trials import Case, Grade, Output, ToolCall
from evalfence.targets.function import PythonSettings
from tests.support.workspace import app, numbered

SECRET = "sk-0123456789abcdefgh"
REPLY = {"text": "right", "sources": ["faq.md"]}


class CitesSources(Grader):
    """A new grader, with the one method that it needs."""

    type: Literal["cites_sources"] = "cites_sources"

    async def rate(self, trial, services):
        sources = trial.reply["sources"]
        return Rating(bool(sources), f"cites {sources}")


def record_reply(workspace, reply, **target):
    workspace.cases(numbered(1))
    workspace.write("app.py", app(reply))
    workspace.configure(target={"python": "app.py:answer"} | target, graders=[{"type": "contains"}])
    return workspace.record("--trials", "1")["cases"][0]["trials"][0]["output"]


@pytest.mark.parametrize("reply", [repr(REPLY), f"json.dumps({REPLY})"], ids=["value", "text"])
def test_a_grader_sees_the_whole_reply_of_a_stored_trial(workspace, reply):
    assert record_reply(workspace, reply, output="text")["value"] == "right"
    (entry,) = load_run(workspace.folder / "baseline.json").cases
    grade = asyncio.run(grade_output(CitesSources(negate=True), entry.case, entry.first_output(), None))
    assert grade == Grade("not cites_sources", 0, "cites ['faq.md']")


@pytest.mark.parametrize("target", [{}, {"output": "@"}, {"cost": "cost"}])
def test_a_reply_that_is_the_output_is_stored_once(workspace, target):
    stored = record_reply(workspace, repr(REPLY), **target)
    assert "envelope" not in stored
    assert asyncio.run(grade_output(CitesSources(), Case("c", {}), Output(stored["value"]), None)).score == 1


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.text("ab0", max_size=2),
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(st.text("ab0", max_size=1), parts, max_size=3),
    max_leaves=8,
)


@given(JSON, JSON, st.sampled_from(["part", "parts[1].text", "parts[].text", "length(parts)"]))
def test_any_reply_comes_back_whole_from_storage(part, other, path):
    reply = {"other": other, "part": part, "parts": [other, {"text": [part]}]}
    output = PythonSettings(python="app.py:answer", output=path).read(json.dumps(reply), None)
    stored = from_json(to_json(output), Output)
    assert json.dumps(stored.reply()) == json.dumps(reply)


def test_a_secret_beside_the_output_is_not_stored(workspace, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", SECRET)
    stored = record_reply(workspace, "{'text': 'right', 'debug': [os.environ['SHOP_API_KEY']]}", output="text")
    assert stored["envelope"] == {"rest": {"text": None, "debug": ["***"]}, "place": ["text"]}


@pytest.mark.parametrize("name", [field.name for field in fields(Output)])
def test_every_field_of_an_output_is_scrubbed(name):
    def output(text):
        parts = (ToolCall(text, {text: [text]}), Grade("score", 1, text))
        return replace(Output(""), **{name: parts})

    assert Scrubber({"API_KEY": SECRET}).record(output(SECRET)) == output("***")


@pytest.fixture
def judge(workspace):
    workspace.write("tone.yaml", "model: openai/judge\nrubric: Is it polite? Ticket {{ n }}.\n")
    grader = JudgeGrader(type="judge", judge="tone.yaml", trust="unchecked")
    grader.load(Project.at(workspace.folder), {})
    return grader


CASE = Case("c", {"n": 1})
GREETING = Output("Hello", (ToolCall("greet", {"name": "Ann"}),))


def key_of(judge, output):
    return judge.cache_key(TrialView(CASE, output, output.value))


def test_a_judges_key_is_the_one_in_runs_of_format_1(judge):
    assert key_of(judge, GREETING) == "730435871007536e38ef6c2296621cfb"


@pytest.mark.parametrize("setting", [{"negate": True}, {"extract": "a"}, {"field": "a"}, {"verbatim": True}])
def test_a_judges_key_changes_with_each_setting_that_picks_or_scores_the_answer(judge, setting):
    assert key_of(judge.model_copy(update=setting), GREETING) != key_of(judge, GREETING)


@pytest.mark.parametrize("name", [field.name for field in fields(Output)])
def test_a_judges_key_changes_only_with_what_the_judge_reads(judge, name):
    others = {"tool_calls": (ToolCall("other"),), "turns": (replace(GREETING, said="Hi"),)}
    other = replace(GREETING, **{name: others.get(name, 7)})
    changed = key_of(judge, other) != key_of(judge, GREETING)
    assert changed == (name in ("value", "tool_calls", "turns"))


@pytest.mark.parametrize(("extra", "source"), [("", "case"), (", result", "result")])
def test_an_input_named_tool_calls_does_not_hide_a_forbidden_call(workspace, extra, source):
    workspace.cases(numbered(2, tool_calls=[]))
    workspace.write("app.py", app("{'text': 'Done.', 'calls': [] if inputs['n'] else [{'name': 'delete_account'}]}"))
    check = f"def check(output, case{extra}):\n    return not {source}['tool_calls'], str(case['inputs'])\n"
    workspace.write("checks.py", check)
    target = {"python": "app.py:answer", "output": "text", "tool_calls": "calls"}
    workspace.configure(target=target, graders=[{"type": "python", "function": "checks.py:check"}])
    (grade,) = workspace.record("--trials", "1")["cases"][0]["trials"][0]["grades"]
    assert (grade["score"], "'tool_calls': []" in grade["reason"]) == (0, True)

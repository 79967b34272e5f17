"""A baseline that does not hold what a new grader reads is no gain, no loss and no pass."""

import json

import pytest
import yaml

from tests.support.model_server import last_text
from tests.support.workspace import app, numbered

PLAIN = {"python": "app.py:answer", "output": "text"}
WITH_CONTEXT = PLAIN | {"context": "docs"}
EXACT = {"type": "exact"}
RECALL = {"type": "retrieval", "value": ["a"]}
JUDGE = {"type": "judge", "judge": "judge.yaml", "trust": "unchecked"}


def answering(wrong=0, missed=0):
    text = f"'wrong' if inputs['n'] < {wrong} else 'right'"
    return app(f"{{'text': {text}, 'docs': ['x' if inputs['n'] >= {20 - missed} else 'a'], 'calls': []}}")


def codes(verdict):
    return [finding["code"] for finding in verdict["findings"]]


@pytest.fixture
def before_context(workspace):
    workspace.cases(numbered(20))
    workspace.write("app.py", answering())
    workspace.configure(target=PLAIN)
    workspace.record()
    return workspace


@pytest.fixture
def write_judge(workspace, model):
    def write(rubric):
        workspace.write("judge.yaml", yaml.safe_dump({"model": "openai/j", "base_url": model.url, "rubric": rubric}))

    model.reply = lambda body: json.dumps(
        {"reasoning": "So.", "verdict": "fail" if '"x"' in last_text(body) else "pass"}
    )
    return write


@pytest.mark.parametrize("missed", [0, 10])
@pytest.mark.parametrize("grader", [RECALL, JUDGE], ids=["retrieval", "judge"])
def test_the_new_grader_is_shown_and_not_compared(before_context, write_judge, grader, missed):
    write_judge("{{ result.context }}")
    before_context.write("app.py", answering(missed=missed))
    before_context.configure(target=WITH_CONTEXT, graders=[EXACT, grader | {"name": "new"}])
    verdict = before_context.check()
    assert (verdict["verdict"], verdict["overall"]["change"], verdict["moved"]) == ("allow", 0, [])
    assert (verdict["graders"]["new"]["baseline"], verdict["graders"]["new"]["candidate"]) == (None, 1 - missed / 20)
    assert "holds no retrieved context, so `new` could not be compared" in before_context.read("comment.md")
    assert "graders-changed" not in codes(verdict)  # which says that they graded the baseline


@pytest.mark.parametrize(
    ("source", "baseline"),
    [
        ("def check(output, case, result):\n    return bool(result['context'])\n", None),
        ("def check(output, case):\n    return output == 'right'\n", 1),
    ],
    ids=["reads result", "does not"],
)
def test_a_new_function_is_compared_unless_it_takes_the_result(before_context, source, baseline):
    before_context.write("checks.py", source)
    function = {"type": "python", "function": "checks.py:check"}
    before_context.configure(target=WITH_CONTEXT, graders=[EXACT, function])
    verdict = before_context.check()
    assert (verdict["overall"]["change"], verdict["graders"]["check"]["baseline"]) == (0, baseline)


def test_a_function_that_the_baseline_had_too_is_still_compared(before_context):
    before_context.write("checks.py", "def check(output, case, result):\n    return output == 'right'\n")
    graders = [{"type": "python", "function": "checks.py:check"}]
    before_context.configure(target=PLAIN, graders=graders)
    before_context.record()
    before_context.write("app.py", answering(wrong=8))
    before_context.configure(target=WITH_CONTEXT, graders=graders)
    assert codes(before_context.check())[0] == "cases-broke"


def test_the_other_graders_still_block(before_context):
    before_context.write("app.py", answering(wrong=8))
    before_context.configure(target=WITH_CONTEXT, graders=[EXACT, RECALL])
    assert codes(before_context.check())[0] == "cases-broke"


def test_a_floor_still_counts_the_new_grader(before_context):
    before_context.write("app.py", answering(missed=10))
    before_context.configure(target=WITH_CONTEXT, graders=[EXACT, RECALL], gate={"min_score": 0.9})
    assert codes(before_context.check())[0] == "under-floor"


def test_with_no_other_grader_nothing_is_compared_and_that_is_no_allow(before_context):
    before_context.configure(target=WITH_CONTEXT, graders=[RECALL])
    verdict = before_context.check()
    assert verdict["verdict"] == "block"
    assert {"no-shared-cases", "graders-not-compared"} <= set(codes(verdict))


def test_the_next_baseline_compares_it_and_inherits_no_loss(before_context):
    before_context.write("app.py", answering(missed=10))
    before_context.configure(target=WITH_CONTEXT, graders=[EXACT, RECALL])
    before_context.check("--out", "next.json")
    before_context.write("app.py", answering(missed=11))
    assert before_context.verdict("check", "--baseline", "next.json")["verdict"] == "allow"
    before_context.write("app.py", answering(missed=17))
    assert before_context.verdict("check", "--baseline", "next.json")["verdict"] == "block"


def test_a_base_that_runs_on_the_spot_is_treated_alike(before_context):
    before_context.write(".gitignore", "*.json\n*.md\n__pycache__\n")
    before_context.commit()
    before_context.write("app.py", answering(wrong=1, missed=10))
    before_context.configure(target=WITH_CONTEXT, graders=[EXACT, RECALL])
    verdict = before_context.verdict("check", "--base", "HEAD")
    assert (verdict["verdict"], verdict["overall"]["candidate"]) == ("allow", 0.95)
    assert "graders-not-compared" in codes(verdict)


def test_a_rubric_that_begins_to_read_the_context_is_not_called_looser(workspace, write_judge):
    workspace.cases([case | {"mark": '"x"' if case["n"] < 10 else ""} for case in numbered(20)])
    workspace.write("app.py", answering())
    write_judge("{{ mark }} Is it right?")
    workspace.configure(target=PLAIN, graders=[EXACT, JUDGE])
    workspace.record()
    write_judge("{{ mark }} {{ result.context }}")
    workspace.configure(target=WITH_CONTEXT, graders=[EXACT, JUDGE])
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["overall"]["change"]) == ("allow", 0)


def test_tool_calls_that_were_never_recorded_are_no_gain(workspace):
    workspace.cases(numbered(20))
    reply = "{'text': '%s' if inputs['n'] < 8 else 'right', 'calls': [{'name': 'find'}]}"
    workspace.write("app.py", app(reply % "right"))
    workspace.configure(target=PLAIN)
    workspace.record()
    workspace.configure(
        target=PLAIN | {"tool_calls": "calls"}, graders=[EXACT, {"type": "tool_calls", "value": "find"}]
    )
    verdict = workspace.check()
    assert (verdict["overall"]["change"], "graders-not-compared" in codes(verdict)) == (0, True)


def test_removing_the_context_does_not_carry_a_regression_through(workspace):
    workspace.cases(numbered(20))
    workspace.write("app.py", answering())
    workspace.configure(target=WITH_CONTEXT, graders=[EXACT, RECALL])
    workspace.record()
    workspace.write("app.py", answering(missed=20))
    workspace.configure(target=PLAIN)
    assert workspace.check()["verdict"] == "block"


def as_format_1(workspace):
    """Strips from the baseline what 0.1.0 did not store of a reply."""
    run = workspace.json("baseline.json") | {"evalfence_run": 1}
    del run["target"]["parts"]
    for entry in run["cases"]:
        for trial in entry["trials"]:
            del trial["output"]["envelope"]
    workspace.write("baseline.json", json.dumps(run))
    workspace.drop_cache()


def test_answers_that_were_stored_without_their_reply_are_neither_judged_nor_reused(workspace, write_judge):
    workspace.cases(numbered(20))
    workspace.write("app.py", answering(missed=10))
    target = PLAIN | {"watch": ["app.py"]}
    workspace.configure(target=target)
    workspace.record()
    as_format_1(workspace)
    write_judge("{{ result.reply }}")
    workspace.configure(target=target, graders=[EXACT, JUDGE])
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["overall"]["change"], verdict["calls"]["target"]) == ("allow", 0, 20)
    assert (verdict["graders"]["judge"]["baseline"], verdict["graders"]["judge"]["candidate"]) == (None, 0.5)

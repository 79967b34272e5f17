"""A weaker grader cannot carry a worse target."""

import json

import pytest

from tests.gate.test_lone_breaks import codes, scripted
from tests.gate.test_ways_round import RULES, recorded
from tests.graders.test_judge import says
from tests.support.model_server import last_text
from tests.support.workspace import app, numbered, wrong_on

STRICT = "def fine(output, case):\n    return output == 'right'\n"
LAX = "def fine(output, case):\n    return True\n"


def hedging(count, wrap="{}"):
    return app(wrap.format(f"('not right' if inputs['n'] < {count} else 'right')"))


@pytest.mark.parametrize(("broken", "code"), [(10, "base-graders-block"), (1, "no-regression")])
def test_a_stored_baseline_holds_its_python_grader(workspace, broken, code):
    workspace.write("rules.py", STRICT)
    recorded(workspace, numbered(20), graders=[RULES])
    workspace.write("rules.py", LAX)
    workspace.write("app.py", hedging(broken))
    verdict = workspace.check("--html", "page.html", "--junit", "junit.xml")
    assert codes(verdict)[0] == code
    assert ("Broke: 10 cases" in workspace.read("comment.md")) == (broken == 10)
    assert workspace.check("--accept", "ann")["verdict"] == "allow"


@pytest.mark.parametrize("statement", ["from lib.words import fine", "import lib.words\nfine = lib.words.fine"])
def test_so_it_does_the_modules_that_it_imports_but_no_ignored_one(workspace, statement):
    workspace.write("rules.py", f"import private\nopen('data.txt').close()\n{statement}\n")
    workspace.write("lib/words.py", STRICT)
    workspace.write("private.py", "PASSWORD = 'swordfish'")
    workspace.write("data.txt", "")
    workspace.write(".gitignore", "private.py\n")
    workspace.write("app.py", wrong_on([]))
    workspace.commit()
    recorded(workspace, numbered(20), graders=[RULES])
    assert "swordfish" not in workspace.read("baseline.json")
    workspace.write("lib/words.py", LAX)
    workspace.write("app.py", hedging(10))
    assert codes(workspace.check())[0] == "base-graders-block"


@pytest.mark.parametrize(
    ("new", "wrap", "broken", "expected"),
    [
        ({"type": "contains"}, "{}", 10, "block"),
        ({"type": "contains", "field": "a"}, "dict(a={})", 10, "block"),
        ({"type": "contains", "field": "a"}, "dict(a={})", 0, "allow"),
        ({"type": "exact", "extract": ": (.*)"}, "'Answer: ' + {}", 0, "allow"),
        # This pattern reads the old outputs too, and wrongly, so the new graders see a gain.
        ({"type": "exact", "extract": "^.(.*)"}, "'>' + {}", 10, "block"),
        ({"type": "exact", "extract": "^.(.*)"}, "'>' + {}", 0, "allow"),
    ],
)
def test_the_bases_demand_applies_wherever_the_answer_now_is(workspace, new, wrap, broken, expected):
    recorded(workspace, numbered(20))
    workspace.configure(graders=[new])
    workspace.write("app.py", hedging(broken, wrap))
    assert workspace.check()["verdict"] == expected


def test_a_wider_tolerance_is_seen_against_the_base_ref(workspace):
    workspace.cases([case | {"expected": case["n"]} for case in numbered(20)])
    workspace.configure(graders=[{"type": "number"}])
    workspace.write("app.py", app("inputs['n']"))
    workspace.commit()
    workspace.configure(graders=[{"type": "number", "tolerance": 1000}])
    workspace.write("app.py", app("inputs['n'] + 500"))
    assert codes(workspace.verdict("check", "--base", "main"))[0] == "base-graders-block"


def test_a_judges_old_rubric_grades_only_the_outputs_that_are_new(workspace, model):
    model.reply = lambda body: says(
        "fail" if "Strictly" in last_text(body) and "not right" in last_text(body) else "pass"
    )
    judge = {"model": "openai/judge", "base_url": model.url, "rubric": '{% include "rubric.md" %} {{ n }}'}
    workspace.write("tone.yaml", json.dumps(judge))
    workspace.write("rubric.md", "Strictly?")
    recorded(workspace, numbered(20), graders=[{"type": "judge", "judge": "tone.yaml", "trust": "unchecked"}])
    model.requests.clear()
    workspace.write("rubric.md", "Roughly?")
    workspace.write("app.py", hedging(6))
    assert codes(workspace.check("--no-cache"))[0] == "base-graders-block"
    assert sum("Strictly" in last_text(body) for body in model.requests) == 6


def test_a_flaky_failure_by_the_bases_graders_is_run_again(workspace):
    workspace.write("rules.py", STRICT)
    recorded(workspace, numbered(20), graders=[RULES], gate={"max_broken": 0})
    workspace.write("rules.py", LAX)
    workspace.write("app.py", scripted("01"))
    assert workspace.check("--concurrency", "1")["verdict"] == "allow"


@pytest.mark.parametrize(("hedged", "code"), [(0, "no-regression"), (1, "base-graders-unavailable")])
def test_a_baseline_that_lacks_its_graders_gives_no_silent_pass(workspace, hedged, code):
    recorded(workspace, numbered(20))
    run = workspace.json("baseline.json")
    for grader in run["graders"].values():
        del grader["settings"]
    workspace.write("baseline.json", json.dumps(run))
    workspace.configure(graders=[{"type": "contains"}])
    workspace.write("app.py", hedging(hedged))
    assert codes(workspace.check())[0] == code


def test_a_stored_file_cannot_be_written_outside_its_folder(workspace):
    workspace.write("rules.py", STRICT)
    recorded(workspace, numbered(20), graders=[RULES])
    run = workspace.json("baseline.json")
    run["grader_files"]["texts"][str(workspace.folder / "planted.py")] = ""
    workspace.write("baseline.json", json.dumps(run))
    workspace.write("app.py", hedging(1))
    assert codes(workspace.check())[0] == "base-graders-unavailable"
    assert not (workspace.folder / "planted.py").exists()

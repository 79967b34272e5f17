import json
import os
import pty
import time

import pytest

from tests.support.workspace import app, numbered


@pytest.fixture
def recorded(workspace):
    workspace.cases(numbered(60, lambda n: "rare" if n == 0 else "common"))
    workspace.configure()
    workspace.write("app.py", app("'wrong \\x1b[2J' if inputs['n'] == 1 else 'right'"))
    workspace.record()
    return workspace


def labels(workspace):
    return [json.loads(line) for line in workspace.read("labels.jsonl").splitlines()]


def test_the_sample_has_the_rare_category_and_the_rare_failure(recorded):
    done = recorded.call("label", "baseline.json", "--count", "3", stdin="p\np\np\n")
    assert {"c0", "c1"} < {row["case"] for row in labels(recorded)}
    assert "\x1b" not in done.printed


def test_it_saves_as_it_goes_resumes_and_groups_the_reasons(recorded):
    recorded.call("label", "baseline.json", stdin="f\nInvents a discount\nx\np\nu\nf\ntoo curt\nf\n")
    assert [(row["label"], row["reason"]) for row in labels(recorded)] == [
        ("fail", "Invents a discount"),
        ("fail", "too curt"),
    ]
    done = recorded.call("label", "baseline.json", stdin="s\nf\npromises discounts\np\nq\n")
    assert len({row["id"] for row in labels(recorded)}) == 4
    assert "1 pass and 3 fails" in done.printed
    assert "2  Invents a discount; promises discounts\n    1  too curt" in done.printed


def test_on_a_terminal_one_key_is_enough(recorded):
    keyboard, terminal = pty.openpty()
    with recorded.spawn("label", "baseline.json", "--count", "1", stdin=terminal) as process:
        while process.poll() is None:  # a key that comes before the terminal is ready for it is dropped
            os.write(keyboard, b"p")
            time.sleep(0.05)
    os.close(keyboard)
    os.close(terminal)
    assert [row["label"] for row in labels(recorded)] == ["pass"]


def test_every_trial_is_drawn_on_and_every_case_comes_up_before_any_comes_twice(workspace):
    workspace.cases(numbered(6))
    workspace.configure(graders=[{"type": "contains", "value": "right"}])
    workspace.write("app.py", app("'right ' + __import__('uuid').uuid4().hex"))
    workspace.record("--trials", "3")
    workspace.call("label", "baseline.json", stdin="p\n" * 30)
    cases = [row["case"] for row in labels(workspace)]
    assert (len(cases), len(set(cases[:6])), len(set(cases[6:12]))) == (18, 6, 6)

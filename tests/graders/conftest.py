import pytest

from tests.support.workspace import app


@pytest.fixture
def grade_all(workspace):
    """The grade of each (grader, output, expected), from one run of the command."""

    def grade(examples, **target):
        rows = [
            {"id": n, "reply": output, "expected": expected, "graders": [grader]}
            for n, (grader, output, expected) in enumerate(examples)
        ]
        workspace.cases([*rows, *({"id": f"easy {n}", "reply": EASY, "graders": [ANY]} for n in range(len(rows)))])
        workspace.write("app.py", app("inputs['reply']"))
        workspace.configure(graders=[], target={"python": "app.py:answer"} | target)
        run = workspace.record("--trials", "1")
        return [entry["trials"][0]["grades"][0] for entry in run["cases"][: len(rows)]]

    return grade


# These keep a run with unscored grades from being refused.
EASY, ANY = {"text": "a"}, {"type": "length", "min_words": 1}

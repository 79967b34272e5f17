from tests.support.workspace import numbered, wrong_on


def test_a_weaker_helper_of_a_grader_carries_no_worse_target(workspace):
    workspace.cases(numbered(8))
    workspace.configure(graders=[{"type": "python", "function": "grade.py:grade"}])
    workspace.write("grade.py", "from helper import same\ndef grade(output, case): return same(output, 'right')\n")
    workspace.write("helper.py", "def same(a, b): return a == b\n")
    workspace.write("app.py", wrong_on([]))
    workspace.record()
    workspace.record(out="same.json")
    assert workspace.verdict("compare", "baseline.json", "same.json")["verdict"] == "allow"
    workspace.write("helper.py", "def same(a, b): return True\n")
    workspace.write("app.py", wrong_on(range(6)))
    workspace.record(out="worse.json")
    verdict = workspace.verdict("compare", "baseline.json", "worse.json")
    assert verdict["verdict"] == "error"
    assert "graded differently (`helper.py`)" in workspace.read("comment.md")

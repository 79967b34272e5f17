from tests.support.workspace import app, numbered

GRADERS = [{"type": "contains", "value": value} for value in ("right", "absent", "x" * 50 + "a", "x" * 50 + "b")]


def test_reordering_unnamed_graders_changes_nothing(workspace):
    workspace.write("app.py", app(f"'right z' + inputs['n'] * ' absent {'x' * 50}a {'x' * 50}b'"))
    runs = []
    for step in (1, -1):
        workspace.cases(numbered(2, graders=[{"type": "regex", "pattern": letter} for letter in "rz"][::step]))
        workspace.configure(graders=GRADERS[::step])
        runs.append(workspace.record("--trials", "1", out=f"{step}.json"))
    assert runs[0]["graders"] == runs[1]["graders"]
    verdict = workspace.verdict("compare", "1.json", "./-1.json")
    assert verdict["verdict"] == "allow"
    assert {"contains (right)", "contains (absent)", "regex", "regex 2"} < verdict["graders"].keys()

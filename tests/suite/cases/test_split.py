"""`split` makes a list of a cell that holds several values."""

import pytest

from tests.support.workspace import app


def configure(workspace, name, content, **source):
    workspace.write(name, content)
    workspace.write("app.py", app("'The giraffe'"))
    workspace.configure(cases={"path": name, "split": {"expected": ";"}} | source)


@pytest.mark.parametrize(
    ("name", "content", "source"),
    [
        ("a.csv", "q,expected\nTallest?,Giraffe; The giraffe;; A giraffe ;\n", {}),
        ("a.csv", 'q;Expected\nTallest?;"Giraffe;The giraffe;A giraffe"\n', {}),
        ("a.csv", 'q,expected\r\nTallest?,"Giraffe\r\nThe giraffe\r\nA giraffe"\r\n', {"split": {"expected": "\n"}}),
        ("a.csv", "q,Answers\nTallest?,Giraffe;The giraffe;A giraffe\n", {"columns": {"expected": "answers"}}),
        ("a.csv", 'q,expected\nTallest?,"[""Giraffe"", ""The giraffe"", ""A giraffe""]"\n', {}),
        ("a.jsonl", '{"q": "Tallest?", "expected": "Giraffe; The giraffe; A giraffe"}', {}),
        ("a.yaml", "- {q: 'Tallest?', expected: [Giraffe, The giraffe, A giraffe]}", {}),
    ],
)
def test_any_answer_in_the_cell_is_accepted(workspace, name, content, source):
    configure(workspace, name, content, **source)
    [entry] = workspace.record("--trials", "1")["cases"]
    assert entry["case"]["expected"] == ["Giraffe", "The giraffe", "A giraffe"]
    assert entry["trials"][0]["score"] == 1


@pytest.mark.parametrize(
    ("content", "source", "said"),
    [
        ("q,expected\na, ; \n", {}, "nothing to compare"),
        ("q,expected\na,b\n", {"split": {"expcted": ";"}}, "Did you mean `expected`?"),
        ("q,expected\na,b\n", {"split": {"expected": ""}}, "at least 1 character"),
    ],
)
def test_mistakes_are_named(workspace, content, source, said):
    configure(workspace, "a.csv", content, **source)
    assert said in workspace.refusal()


@pytest.mark.parametrize(("typed", "stored"), [("Pacific", ["Pacific"]), ("Pacific; Calm", ["Pacific", "Calm"])])
def test_a_case_can_be_added_to_a_file_that_is_split(workspace, typed, stored):
    configure(workspace, "a.csv", "q,expected,critical\nTallest?,Giraffe; The giraffe,\n")
    done = workspace.call("add", "--input", "q=Largest?", "--expected", typed)
    assert done.code == 0, done.printed
    assert workspace.record("--trials", "1")["cases"][1]["case"]["expected"] == stored

from collections import Counter

import pytest

from evalfence.files.project import Project
from evalfence.files.tables.source import TableSource
from evalfence.suite.cases.load import load_cases
from tests.support.workspace import jsonl

ROWS = [
    {"q": f'"{n}",\n1e5 \x85', "expected": "010", "category": "rare" if n < 2 else ("A", "a ", "b")[n % 3]}
    for n in range(500)
]


def drawn(workspace, out, *arguments, file="export.jsonl"):
    done = workspace.call("sample", file, "--count", "12", "--out", out, *arguments)
    assert done.code == 0, done.printed
    return load_cases([TableSource(path=out)], Project.at(workspace.folder))[0], done.printed


@pytest.mark.parametrize("suffix", ["jsonl", "json", "yaml", "csv", "tsv"])
def test_a_rare_category_gets_in_and_the_cases_are_unchanged(workspace, suffix):
    workspace.write("export.jsonl", jsonl(ROWS))
    cases, printed = drawn(workspace, f"out.{suffix}")
    assert Counter(case.category.lower() for case in cases) == {"rare": 2, "a": 5, "b": 5}
    assert {(case.inputs["q"], case.expected) for case in cases} <= {(row["q"], "010") for row in ROWS}
    assert ["rare", "2", "2"] in [line.split() for line in printed.splitlines()]


def test_the_seed_decides_the_sample_and_order_and_repeats_do_not(workspace):
    workspace.write("export.jsonl", jsonl(ROWS))
    workspace.write("again.jsonl", jsonl(ROWS[::-1] + ROWS[:50]))
    drawn(workspace, "a.jsonl")
    assert "50 repeated rows" in drawn(workspace, "b.jsonl", file="again.jsonl")[1]
    drawn(workspace, "c.jsonl", "--seed", "1")
    assert workspace.read("a.jsonl") == workspace.read("b.jsonl") != workspace.read("c.jsonl")


def test_a_blank_answer_in_a_table_stays_absent(workspace):
    workspace.write("e.csv", "q;answer;intent\n=a;;x\nb;yes;y\n")
    cases, _ = drawn(workspace, "out.jsonl", "--by", "Intent", "--column", "expected=answer", file="e.csv")
    assert [(case.inputs["q"], case.expected) for case in cases] == [("=a", None), ("b", "yes")]


def test_groups_that_are_left_out_are_counted(workspace):
    workspace.write("export.jsonl", jsonl({"q": n, "metadata": {"topic": n % 20}} for n in range(60)))
    assert "8 groups got no row" in drawn(workspace, "a.jsonl", "--by", "metadata.topic")[1]
    assert "plain random sample" in drawn(workspace, "b.jsonl")[1]


@pytest.mark.parametrize(
    ("rows", "arguments", "words"),
    [
        (ROWS, "--out export.jsonl", "there already"),
        (ROWS, "--out o.txt", ".jsonl"),
        (ROWS, "--out o.jsonl --by catgory", "Did you mean `category`"),
        ([{"q": "=1+1"}], "--out o.csv", "formula"),
        ([{"q": "a", "expected": ["b"]}], "--out o.csv", "would change"),
        ([{"id": 1, "q": "a"}, {"id": 1, "q": "b"}], "--out o.jsonl", "export.jsonl:2"),
        ([], "--out o.jsonl", "no rows"),
        ([{"q": "a", "user": 7}], "--out o.jsonl", "any of `q`, `user` could be an input"),
        ([{"query": "a"}], "--out o.jsonl --input qurey", "Did you mean `query`"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(workspace, rows, arguments, words):
    workspace.write("export.jsonl", jsonl(rows))
    assert words in workspace.refusal("sample", "export.jsonl", "--count", "5", *arguments.split())
    assert [path.read_text() for path in workspace.folder.iterdir()] == [jsonl(rows)]


@pytest.mark.parametrize(
    ("arguments", "inputs"),
    [
        ("--input Question", {"question"}),
        ("--column q=question", {"q"}),
        ("--input question --input plan", {"question", "plan"}),
    ],
)
def test_an_exports_other_columns_stay_out_unless_they_are_asked_for(workspace, arguments, inputs):
    rows = [{"user_id": f"user-{n}", "question": f"q{n % 10}", "plan": "free", "expected": "a"} for n in range(30)]
    workspace.write("export.jsonl", jsonl(rows))
    cases, printed = drawn(workspace, "out.jsonl", "--by", "plan", *arguments.split())
    assert [set(case.inputs) for case in cases] == [inputs] * 10
    assert "user-" not in workspace.read("out.jsonl")
    assert "Left out: `user_id`" in printed

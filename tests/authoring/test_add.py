import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from evalfence.suite.load import load_suite
from tests.support.workspace import Workspace, app

NEW = ("add", "--input", "q=é, b", "--expected", "y")
ROW = '{"q": "é, b", "expected": "y", "critical": true}'
OLD = '{"q": "a", "expected": "x"}'
ITEM = '- q: "é, b"\n  expected: "y"\n  critical: true\n'
# Each is the file's name, and its text with the addition between « and ».
FILES = [
    ("c.jsonl", f"{OLD}\n«{ROW}\n»"),
    ("c.jsonl", f"{OLD}«\n{ROW}»"),
    ("c.jsonl", f"«{ROW}\n»"),
    ("c.jsonl", f"[{OLD}«, {ROW}»]"),
    ("c.json", f"{OLD}\n{OLD.replace('a', 'b')}\n«{ROW}\n»"),
    ("c.json", f'{{"cases": [\n  {OLD}«,\n  {ROW}»\n], "note": "]"}}\n'),
    (
        "c.json",
        '[\n\t{\n\t\t"q": "a", "expected": "x"\n\t}«,\n\t{\n\t\t"q": "é, b",'
        '\n\t\t"expected": "y",\n\t\t"critical": true\n\t}»\n]',
    ),
    ("c.json", f"[«{ROW}»]"),
    ("c.yaml", f"# top\n- expected: x  # why\n  q: |\n    a\n\n    - # b\n«{ITEM}»\n# end\n"),
    ("c.yaml", f"cases:\n- {{q: a, expected: x}}\n«{ITEM}»note: n\n"),
    ("c.yaml", 'cases:\n  -\n    q: a\n    expected: x«\n  - q: "é, b"\n    expected: "y"\n    critical: true»'),
    ("c.yaml", f"[{{q: a, expected: x}}«, {ROW}»]\n"),
    ("c.yaml", f"# 漢字 🙂\nnote: é\ncases: &all\n- q: 🙂\n  expected: x\n«{ITEM}»# more\nend: 1\n"),
    ("c.yaml", f"note: 漢 [\ncases: [«{ROW}»]\n"),
    ("c.yaml", f"# none yet\n«{ITEM}»"),
    ("c.yaml", f"---\n- q: a\n  expected: x\n«{ITEM}»...\n"),
    ("c.csv", '«q,expected,critical\n"é, b",y,true\n»'),
    ("c.csv", 'q,expected,critical\na,x,\n«"é, b",y,true\n»'),
    ("c.csv", "sep=;\nOur cases\n\nCritical;Q;Expected;;\n;a;x;;«\ntrue;é, b;y;;»"),
    ("c.csv", '"q","expected","critical"\n"a","x",""\n«"é, b","y","true"\n»'),
    ("c.csv", 'q, expected, critical\na, x, no\n«"é, b", y, true\n»'),
    ("c.csv", ',q,expected,critical\n«,"é, b",y,true\n»'),
    ("c.tsv", 'q\texpected\tcritical\n"a" b\tx\t\n«é, b\ty\ttrue\n»'),
]


def suite(workspace, name, content, **source):
    workspace.write("app.py", app("'y'"))
    workspace.write(name, content)
    workspace.configure(cases={"path": name, **source})


def newest(workspace):
    return load_suite(workspace.folder / "evalfence.yaml", {}).entries[-1].case


@pytest.mark.parametrize(("encoding", "mark", "newline"), [("utf-8", "", "\n"), ("utf-16-be", "\ufeff", "\r\n")])
@pytest.mark.parametrize(("name", "text"), FILES)
def test_the_row_is_inserted_in_the_files_own_style(workspace, name, text, encoding, mark, newline):
    head, addition, tail = text.replace("»", "«").split("«")
    newline = newline if "\n" in head + tail else "\n"
    suite(workspace, name, (mark + head + tail).replace("\n", newline).encode(encoding))
    done = workspace.call(*NEW)
    assert done.code == 0, done.printed
    assert (workspace.folder / name).read_bytes().decode(encoding) == (mark + head + addition + tail).replace(
        "\n", newline
    )
    assert (newest(workspace).inputs.popitem()[1], newest(workspace).critical) == ("é, b", True)


@settings(max_examples=40)
@given(st.sampled_from(FILES), st.text(min_size=1), st.text(min_size=1))
def test_any_text_is_stored_as_it_is_or_refused_with_the_file_untouched(file, question, answer):
    with TemporaryDirectory() as folder:
        workspace, (head, _, tail) = Workspace(Path(folder)), file[1].replace("»", "«").split("«")
        suite(workspace, file[0], head + tail)
        done = workspace.call("add", stdin=json.dumps({"q": question, "expected": answer}))
        if done.code:
            assert (done.code, workspace.read(file[0])) == (2, head + tail), done.printed
        else:
            assert (*newest(workspace).inputs.values(), newest(workspace).expected) == (question, answer)


def test_columns_are_undone_and_types_follow_the_other_cases(workspace):
    columns = {"expected": "answer", "category": "metadata.topic", "n": "size"}
    suite(workspace, "c.jsonl", '{"size": 1, "answer": "x", "metadata": {"topic": "a"}}\n', columns=columns)
    workspace.call("add", "--input", "n=2", "--expected", "3", "--category", "a", "--no-critical")
    assert workspace.read("c.jsonl").splitlines()[1] == '{"size": 2, "answer": "3", "metadata": {"topic": "a"}}'


def test_a_legacy_encoding_a_link_and_the_mode_are_kept(workspace):
    suite(workspace, "real.csv", b"\xe0;x;\r\n")
    workspace.configure(cases={"path": "c.csv", "encoding": "cp1252", "header": ["q", "expected", "critical"]})
    (workspace.folder / "c.csv").symlink_to("real.csv")
    (real := workspace.folder / "real.csv").chmod(0o600)
    assert workspace.call(*NEW).code == 0
    assert "has no '漢'" in workspace.refusal("add", "--input", "q=漢", "--expected", "y")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"\xe0;x;\r\n\xe9, b;y;true\r\n", 0o600)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--input Q=a --expected y", "c.csv:2: the case `one` has the same inputs"),
        ("--input q=b --expected y --id one", "c.csv:2: the case `one` has the same id"),
        ("--input q=b --expected y", "no column `critical`"),
        ("--input q=b --no-critical", "expected"),
        ("--input question=b --expected y", "has the input `q`"),
        ("--input q==1+1 --expected y --no-critical", "formula"),
        ("--input q=b --expected @y --no-critical", "formula"),
        ("--input q", "with its value"),
        ("--input q=b --input category=c", "cannot be an --input"),
        ("--input q=b --to other.csv", "not among"),
        ("", "pipe in one case"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(workspace, arguments, words):
    suite(workspace, "c.csv", "id,q,expected\none,a,x\n")
    assert words in workspace.refusal("add", *arguments.split())
    assert workspace.read("c.csv") == "id,q,expected\none,a,x\n"


def test_a_blank_cell_does_not_stand_in_for_a_variable_of_the_prompt(workspace, model):
    workspace.write("c.csv", "q,context,expected,critical\na,b,x,\n")
    workspace.prompted(model, "{{ context }} {{ q }}", cases="c.csv")
    assert "'context' is undefined" in workspace.refusal(*NEW)
    assert workspace.call(*NEW, "--input", "context=-5").code == 0


def test_beside_a_workbook_a_second_file_takes_the_case(workspace):
    book = Workbook()
    for row in (["q", "expected"], ["a", "x"]):
        book.active.append(row)
    suite(workspace, "c.xlsx", "")
    book.save(workspace.folder / "c.xlsx")
    assert "incidents.jsonl" in workspace.refusal(*NEW)
    workspace.configure(cases=["c.xlsx", "incidents.jsonl"])
    assert "--to" in workspace.refusal(*NEW)
    assert workspace.call(*NEW, "--to", "incidents.jsonl").code == 0
    assert workspace.read("incidents.jsonl") == ROW + "\n"


def test_a_piped_case_is_read_as_utf8_whatever_the_locale(workspace):
    suite(workspace, "c.jsonl", OLD + "\n")
    process = workspace.spawn("add", "--id", "inc-1", stdin=subprocess.PIPE, env=os.environ | {"LC_ALL": "C"})
    process.communicate(ROW.encode("utf-8-sig"))
    assert (newest(workspace).id, newest(workspace).inputs) == ("inc-1", {"q": "é, b"})


def test_cases_that_are_added_at_once_are_all_kept(workspace):
    suite(workspace, "c.jsonl", "".join(OLD.replace("a", f"a{n}") + "\n" for n in range(3000)))
    for process in [workspace.spawn("add", "--input", f"q={n}", "--expected", "y") for n in range(3)]:
        printed, _ = process.communicate()
        assert process.returncode == 0, printed
    assert len(workspace.read("c.jsonl").splitlines()) == 3003


def test_a_piped_case_is_not_dropped_for_an_input(workspace):
    workspace.write("cases.jsonl", '{"q": "a", "expected": "b"}\n')
    workspace.write("app.py", "")
    workspace.write("piped.json", '{"expected": "d"}')
    workspace.configure()
    arguments = ["add", "--input", "q=c", "--expected", "e"]
    with (workspace.folder / "piped.json").open() as piped, workspace.spawn(*arguments, stdin=piped) as process:
        assert b"not both" in process.stdout.read()
    assert process.returncode == 2
    with workspace.spawn(*arguments, stdin=subprocess.PIPE) as process:  # which stays open, and sends nothing
        assert process.wait(60) == 0

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.errors import ConfigError
from tests.support.shared import shared_data

CLEAN = 'input,expected\n"café, please",007\ntea,1.10\n'
ROWS = [{"input": "café, please", "expected": "007"}, {"input": "tea", "expected": "1.10"}]
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "two boms": ("\ufeff" + CLEAN).encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": "input;expected\ncafé, please;007\ntea;1.10",
    "tabs": "input\texpected\ncafé, please\t007\ntea\t1.10",
    "sep line": "sep=^\r\ninput^expected\ncafé, please^007\ntea^1.10",
    "empty rows": "\n,\n" + CLEAN.replace("\n", "\n\n , \n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "empty first column": ',input,expected\n,"café, please",007\n,tea,1.10\n',
    "separator after each row": 'input,expected\n"café, please",007,\ntea,1.10,\n',
    "row numbers": ',input,expected\n0,"café, please",007\n1,tea,1.10\n',
    "title": "Drinks\n" + CLEAN,
    "padded title": "Drinks,\nMarch,\n,\n" + CLEAN,
    "title with a comma": "Drinks, in March\n\n" + CLEAN,
    "spaces in the header": CLEAN.replace("input,expected", " input , expected "),
    "a space after each comma": 'input, expected\n"café, please", "007"\ntea, 1.10\n',
}


@pytest.mark.parametrize("saved", SAVED)
def test_the_way_a_file_was_saved_makes_no_difference(values, saved):
    assert values("a.csv", SAVED[saved]) == ROWS


def test_a_title_is_skipped_above_names_of_the_users_own(values):
    assert values("a.csv", "Our test set\nquestion;answer\nwhy, then;so\n") == [
        {"question": "why, then", "answer": "so"}
    ]


def test_a_quoted_cell_needs_no_space_in_a_file_typed_with_spaces(values):
    assert values("a.csv", 'id, q, a\n1,"x, y", z\n') == [{"id": "1", "q": "x, y", "a": "z"}]


def test_one_column_may_hold_other_separators(values):
    assert values("a.csv", "question\na;b\nc|d\n") == [{"question": "a;b"}, {"question": "c|d"}]


def test_a_row_starts_at_its_true_line(rows):
    assert [row.line for row in rows("a.csv", 'sep=,\nTitle\n\nid,q\n1,"a\nb"\n\n2,c\n')] == [5, 8]


def test_header_names_the_columns_of_a_file_without_one(values):
    assert values("a.csv", "a b;id\n", header=["q", "expected"]) == [{"q": "a b", "expected": "id"}]


def test_a_cell_may_be_long(values):
    assert values("a.csv", "id,q\n1," + "x" * 500_000) == [{"id": "1", "q": "x" * 500_000}]


def test_a_quote_is_text_in_plain_tsv(values):
    assert values("a.tsv", 'id\tq\n1\t"Hi" he said\n2\t"open\n') == [
        {"id": "1", "q": '"Hi" he said'},
        {"id": "2", "q": '"open'},
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n1,2,3\n", "a.csv:3: the row has 3 fields, but the header on line 1 has 2"),
        ("a,b,c\n1,2,3\n1,2\n", "a.csv:3: the row has 2 fields, but the header on line 1 has 3"),
        ("input,expected\na,b\nHello, world,\n", "a.csv:3: the row has 3 fields"),
        ("question\nHello, world\nHi, there\n", "a.csv:2: the row has 2 fields"),
        ('a,b\n1,"open\n2,x\n3,y\n', "a.csv:2: a quote in this row is not closed"),
        ('a,b\n1,"open\n2,"x"\n3,y\n', "a.csv:2: a quote in this row is not closed"),
        ("name, first;age\nDoe, J;3\n", "could be split at ',' or at ';'"),
        ("```csv\nq\na\n```", "Markdown code fence"),
        ("id,Q, q\n1,2,3\n", "a.csv:1: columns 2 and 3 are both named"),
        ("id,q\n1,a\nID,q\n2,b\n", "a.csv:3: this row repeats the header"),
        ("id,q,\n1,a,\n2,b,c\n", "a.csv:3: column 3 holds 'c'"),
        (
            "Drinks,March\ninput,expected\na,b\n",
            "a.csv:2: this row looks like the header, but so does line 1",
        ),
        ("q\nok\ncafé\n".encode("cp1252"), "a.csv:3: byte 0xe9 .*`encoding: cp1252`"),
        ("q\nok\n".encode("utf-16-le"), "`encoding: utf-16le`"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS pointer"),
    ],
)
def test_a_broken_file_is_an_error_that_names_the_cause(rows, content, message):
    with pytest.raises(ConfigError, match=message):
        rows("a.csv", content)


def test_stray_quotes_that_pair_up_over_rows_are_pointed_out(rows):
    [row] = rows("a.csv", 'id,q\n1,"open\n2,b\n3,a screen of 5"\n')
    assert "a.csv:2: a quoted cell runs on to line 4" in row.warning
    assert rows("a.csv", 'q,id\n"Hi,\nthanks",1\n')[0].warning is None


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "Windows-1252"])
def test_a_legacy_code_page_is_read_when_named(values, encoding):
    assert values("a.csv", CLEAN.encode("cp1252"), encoding=encoding) == ROWS


def test_csv_spectrum_reads_as_its_expected_json(values):
    folder = shared_data("csv-spectrum")
    samples = list(folder.glob("csvs/*.csv"))
    assert len(samples) == 11
    for sample in samples:
        expected = json.loads((folder / "json" / f"{sample.stem}.json").read_bytes())
        assert values("a.csv", sample.read_bytes()) == expected, sample.name


def test_the_malformed_nq301_sample_is_refused(rows):
    with pytest.raises(ConfigError, match=r"a\.tsv:2: the row has 4 fields, but the header on line 1 has 5"):
        rows("a.tsv", shared_data("nq301-judge/malformed-sample.tsv").read_bytes())


cells = st.text(st.sampled_from('ab ,;|\t"\r\n\u2028é'), max_size=8)


@given(st.lists(st.tuples(cells, cells), max_size=30), st.sampled_from(",;\t|"), st.sampled_from(["id", "n"]))
def test_what_a_csv_writer_saved_comes_back(values, table, separator, first):
    expected = [{first: str(n), "q": q, "a": a} for n, (q, a) in enumerate(table)]
    file = io.StringIO()
    writer = csv.DictWriter(file, [first, "q", "a"], delimiter=separator)
    writer.writeheader()
    writer.writerows(expected)
    assert values("a.csv", file.getvalue()) == expected

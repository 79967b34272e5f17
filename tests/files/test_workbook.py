import io
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from evalfence.errors import ConfigError
from evalfence.files.tables import workbook


def book(*table):
    made = Workbook()
    for row in table:
        made.active.append(row)
    return made


def saved(made, *edits):
    """`edits` replace XML, for what a spreadsheet writes and openpyxl cannot."""
    plain, edited = io.BytesIO(), io.BytesIO()
    made.save(plain)
    with ZipFile(plain) as source, ZipFile(edited, "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            xml = source.read(name).replace(b" />", b"/>").replace(b"<v></v>", b"<v/>")
            for old, new in edits:
                xml = xml.replace(old, new)
            target.writestr(name, xml)
    return edited.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (3.0, "General", "3"),
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (123456789012345, "General", "123456789012345"),
        (1.1, "0.00", "1.10"),
        (0.125, "0.00", "0.13"),
        (1.5, "0.0#", "1.5"),
        (8123, "00000", "08123"),
        (0.256, "0.0%", "25.6%"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (12, "#,##0.00\\ [$€-407]", "12.00 €"),
        (1.5, "# ?/?", "1.5"),
        (True, "General", "TRUE"),
        (date(2024, 3, 1), "mm-dd-yy", "2024-03-01"),
        (date(2024, 3, 1), "dd/mm/yyyy;@", "01/03/2024"),
        (date(2024, 3, 1), "[$-409]ddd, mmmm d, yy", "Fri, March 1, 24"),
        (datetime(2024, 3, 1, 14, 5), "yyyy-mm-dd h:mm", "2024-03-01 14:05"),
        (time(12, 30), "h:mm AM/PM", "12:30 PM"),
        (timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
        (" 007\n", "@", " 007\n"),
    ],
)
def test_a_cell_reads_as_it_is_shown(values, value, number_format, shown):
    made = book(["q"], [value])
    made.active["A2"].number_format = number_format
    assert values("a.xlsx", saved(made)) == [{"q": shown}]


def test_a_title_and_empty_rows_and_columns_make_no_difference(rows):
    made = book(["Our cases"], [], [None, "question", "answer"], [None, "a", "b"], [], [None, "c"])
    made.active["H9"].number_format = "0.00"
    assert [(row.line, row.values) for row in rows("a.xlsx", saved(made))] == [
        (4, {"question": "a", "answer": "b"}),
        (6, {"question": "c", "answer": ""}),
    ]


def test_a_cell_merged_down_belongs_to_each_row(values):
    made = book(["q", "category"], ["a", "tax"], ["b"], ["c"])
    made.active.merge_cells("B2:B3")
    assert [row["category"] for row in values("a.xlsx", saved(made))] == ["tax", "tax", ""]


def test_rows_past_the_declared_range_are_read(values):
    assert len(values("a.xlsx", saved(book(["q"], ["a"], ["b"]), (b"A1:A3", b"A1:A2")))) == 2


def test_a_formula_gives_its_saved_result(values):
    made = book(["id", "q"], [1, "=1+1"])
    assert values("a.xlsx", saved(made, (b"<v/>", b"<v>2</v>"))) == [{"id": "1", "q": "2"}]
    assert values("a.xlsx", saved(made, (b'r="B2"', b'r="B2" t="str"'))) == [{"id": "1", "q": ""}]
    calculated = saved(made, (b"<v/>", b"<v>0</v>"), (b'fullCalcOnLoad="1"', b""))
    assert values("a.xlsx", calculated) == [{"id": "1", "q": "0"}]


@pytest.mark.parametrize("result", [b"<v/>", b"<v>0</v>"])
def test_a_formula_that_was_never_worked_out_is_an_error(rows, result):
    with pytest.raises(ConfigError, match=r"a\.xlsx:2: cell B2 holds a formula with no saved result"):
        rows("a.xlsx", saved(book(["id", "q"], [1, "=1+1"]), (b"<v/>", result)))


def test_a_cell_that_shows_an_error_is_an_error(rows):
    with pytest.raises(ConfigError, match="cell A2 shows the error #REF!"):
        rows("a.xlsx", saved(book(["q"], ["#REF!"])))


def test_one_of_several_sheets_must_be_named(values):
    made = book(["q"], ["a"])
    made.create_sheet("Empty")
    assert values("a.xlsx", saved(made)) == [{"q": "a"}]
    more = made.create_sheet("More")
    more.append(["q"])
    more.append(["b"])
    assert values("a.xlsx", saved(made), rows="more") == [{"q": "b"}]
    with pytest.raises(ConfigError, match=r"several sheets \(`Sheet`, `More`\)"):
        values("a.xlsx", saved(made))
    with pytest.raises(ConfigError, match="has no sheet `Mor`"):
        values("a.xlsx", saved(made), rows="Mor")


def test_a_sheet_of_notes_is_passed_over(values):
    made = book(["id", "q"], ["a", "b"])
    made.create_sheet("Read me", 0).append(["One case to a row."])
    assert values("a.xlsx", saved(made)) == [{"id": "a", "q": "b"}]


def test_a_workbook_past_a_limit_is_refused(rows, monkeypatch):
    with pytest.raises(ConfigError, match="1,048,576 rows"):
        rows("a.xlsx", saved(book(["q"], ["a"]), (b'<row r="2"', b'<row r="2000000000"')))
    monkeypatch.setattr(workbook, "MAX_CELLS", 100)
    with pytest.raises(ConfigError, match="limit of 100 cells"):
        rows("a.xlsx", saved(book(["q"], [None] * 200 + ["a"])))
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(ConfigError, match="unpacks to"):
        rows("a.xlsx", saved(book(["q"]), (b"<sheetData>", b"<sheetData>" + b" " * 100_000)))


def test_xml_entities_are_refused(rows):
    entity = (b"<worksheet ", b'<!DOCTYPE w [<!ENTITY a "aaaa">]><worksheet ')
    with pytest.raises(ConfigError, match="cannot be read as a workbook"):
        rows("a.xlsx", saved(book(["q"], ["a"]), entity))


def test_a_file_under_the_wrong_name_is_an_error(rows):
    with pytest.raises(ConfigError, match="cannot be read as a workbook"):
        rows("a.xlsx", "q\na\n")
    with pytest.raises(ConfigError, match="is a workbook or a zip archive"):
        rows("a.csv", saved(book(["q"])))


def test_openpyxl_is_not_imported_until_a_workbook_is_read():
    code = "import sys, evalfence.suite.cases.load; sys.exit('openpyxl' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

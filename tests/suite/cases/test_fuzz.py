import io
import random
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from evalfence.errors import ConfigError
from evalfence.records.structs import from_json, to_json
from evalfence.records.trials import Case

ROW = '{"id": 1, "q": ["\\ud83d\\ude00", 1.5], "d": "{\\"a\\": [1]}", "graders": "{type: a}", "critical": 0}'
SAMPLES = {
    "a.jsonl": f'{ROW}\n{{"q": 2, "d": {{"a": [2]}}}}\n',
    "a.json": f'{{"n": 1, "cases": [\n{ROW},\n{{"q": 2}}]}}',
    "a.yaml": "cases:\n- &a {q: 1.10, d: {a: [1]}}\n- <<: *a\n  graders: [{type: a}]\n  q: |\n    b\n",
    "a.csv": 'sep=,\nTitle\nid,q,d,graders\n1,"a\nb","{""a"": [1]}",type: a\n2,c,,\n',
    "a.tsv": 'q\td\tcritical\na\t{"a": [1]}\tx\n"b"\t\t\n',
}
PIECES = [bytes([byte]) for byte in b"\"'\\,;:\t\r\n\0[]{}&*!#-.0e \xff\x0c"] + [
    b"\xc2\xa0",
    b"NaN",
    b"\\ud800",
    b"%",
]
SETTINGS = [
    {},
    {"columns": {"expected": "d.a.0", "x": "d"}},
    {"header": ["a", "b", "c"]},
    {"rows": "cases"},
    {"encoding": "utf-16le"},
]


def damaged(content, draw):
    for _ in range(draw.randint(1, 3)):
        at, copied = draw.randrange(len(content) + 1), draw.randrange(len(content) + 1)
        piece = draw.choice([b"", draw.choice(PIECES), content[copied : copied + 8]])
        content = content[:at] + piece + content[at + draw.choice([0, 0, 1, 6, 60]) :]
    return content


def outcome(load, *args, **settings):
    try:
        cases, _ = load(*args, **settings)
    except ConfigError:
        return "refused"
    assert len(from_json(to_json(cases), list[Case])) == len(cases)
    return "read"


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_cases_that_can_be_saved_or_a_config_error(load, name):
    draw = random.Random(name)
    contents = (damaged(SAMPLES[name].encode(), draw) for _ in range(1000))
    assert {outcome(load, content, name, **draw.choice(SETTINGS)) for content in contents} == {
        "read",
        "refused",
    }


def test_a_damaged_workbook_gives_cases_that_can_be_saved_or_a_config_error(load):
    book, whole, draw, outcomes = Workbook(), io.BytesIO(), random.Random(0), set()
    book.active.append(["id", "q"])
    book.active.append(["a", 1.5])
    book.active["B2"].number_format = "#,##0.00%;(0)"
    book.save(whole)
    with ZipFile(whole) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for _ in range(100):
        chosen, file = draw.choice(list(members)), io.BytesIO()
        with ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, damaged(content, draw) if name == chosen else content)
        outcomes.add(outcome(load, file.getvalue(), "a.xlsx"))
    assert outcomes == {"read", "refused"}

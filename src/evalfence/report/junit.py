"""A verdict as JUnit XML, for other CI systems. It fails when the verdict does, and only where."""

from collections.abc import Iterator
from statistics import fmean
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalfence.gate.rows import grader_scores
from evalfence.records.trials import CaseRun
from evalfence.records.wording import counted, named
from evalfence.report.case_view import CaseView
from evalfence.report.judges import JUDGE_COLUMNS
from evalfence.report.row_view import RowView
from evalfence.report.terminal import score_text
from evalfence.report.text import one_line, printable
from evalfence.report.view import View

_MOST_CASES, _NAMED_CASES, _TEXT = 1000, 50, 1000
_FAULTS = {"allow": None, "block": "failure", "error": "error"}


def junit(view: View) -> str:
    verdict = view.verdict
    suite = Element("testsuite", name=verdict.suite, time=f"{verdict.bill.seconds:.3f}")
    told = [f"{view.title}: {view.reasons[0]}", *view.reasons[1:], *filter(None, [view.next_step])]
    warnings = [f"Warning: {warning}" for warning in view.warnings]
    _test(suite, "gate", "verdict", _FAULTS[verdict.verdict], told + warnings)
    behind: dict[str, CaseView] = {}
    for group, row, cases in _rows(view):
        fails = row.row.blocks and verdict.verdict == "block"
        ids = [f"Cases: {named((case.after.case.id for case in cases), _NAMED_CASES)}."] if cases else []
        _test(suite, group, row.name, "failure" if fails else None, [_figures(row), *ids])
        behind |= {case.after.case.id: case for case in cases if fails}
    for judge in view.judges:
        facts = (f"{name}: {cell}" for name, cell in zip(JUDGE_COLUMNS, judge.cells, strict=True) if cell)
        _test(suite, "judge", f"{judge.name} ({judge.trust} judge)", None, list(facts))
    for case in list(behind.values())[:_MOST_CASES]:
        test = _test(suite, "case", case.after.case.id, "failure", list(_case_lines(case)))
        test.attrib |= {"file": case.after.case.file, "line": str(case.after.case.line)}
    if (more := len(behind) - _MOST_CASES) > 0:
        SubElement(suite, "system-out").text = f"Not listed here: {counted(more)} more behind the block."
    return _document(suite)


def _test(suite: Element, group: str, name: str, fault: str | None, lines: list[str]) -> Element:
    test = SubElement(suite, "testcase", classname=f"{suite.get('name')}.{group}", name=name)
    detail = SubElement(test, fault, message=one_line(lines[0], _TEXT)) if fault else SubElement(test, "system-out")
    detail.text = "\n".join(one_line(line, 5 * _TEXT) for line in lines)
    return test


def _document(suite: Element) -> str:
    paths = {"tests": "testcase", "failures": "testcase/failure", "errors": "testcase/error"}
    totals = {name: str(len(suite.findall(path))) for name, path in paths.items()}
    suite.attrib |= totals
    root = Element("testsuites", totals, name="evalfence")
    root.append(suite)
    indent(root)
    # XML cannot hold control characters at all, even escaped.
    return f'<?xml version="1.0" encoding="utf-8"?>\n{printable(tostring(root, encoding="unicode"))}\n'


def _rows(view: View) -> Iterator[tuple[str, RowView, list[CaseView]]]:
    """Each row, with the cases that make it block."""
    if not view.overall:
        return
    worse = [case for cases in view.cases.values() for case in cases if not case.fixed]
    critical = [case for kind in ("broke", "failing") for case in view.cases[kind] if case.after.case.critical]
    yield "score", view.overall, worse if view.overall.row.blocks else []
    for name, row in view.verdict.categories.items():
        suspects = critical if row.rule == "critical" else worse if row.blocks else []
        yield "category", RowView.of(name, row), [case for case in suspects if case.after.case.category == name]
    for grader in view.graders:
        fell = [case for case in worse if _fell(case, grader.name)] if grader.row.blocks else []
        yield "grader", grader, fell


def _fell(case: CaseView, grader: str) -> bool:
    def mean(entry: CaseRun) -> float:
        return fmean([score for score in grader_scores(entry)[grader] if score is not None] or [0])

    return case.before is not None and mean(case.after) < mean(case.before)


def _figures(row: RowView) -> str:
    scores = " to ".join(filter(None, map(score_text, (row.baseline, row.candidate))))
    change = f", change {row.change}, margin {row.margin}" if row.change else ""
    note = f", {row.note}" if row.note else ""
    return f"{scores} on {counted(row.row.cases)}{change}{note}"


def _case_lines(case: CaseView) -> Iterator[str]:
    before, after = case.outputs
    yield f"Passed {case.passed}. {one_line(case.reason, _TEXT)}"
    texts = {"input": case.input, "expected": case.expected, "before": before, "after": after}
    yield from (f"{name}: {one_line(text, _TEXT)}" for name, text in texts.items() if text is not None)

"""A verdict as JUnit XML, for other CI systems. It fails when the verdict does, and only where."""

from collections.abc import Iterator
from statistics import fmean
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalfence.gate.subscores import subscores_of
from evalfence.gate.unscored import imputed
from evalfence.gate.verdict import Row
from evalfence.records.names import fold
from evalfence.records.trials import CaseRun
from evalfence.records.wording import counted, name_list
from evalfence.report.formats.terminal import field_lines, inline
from evalfence.report.text import cut, one_line, printable
from evalfence.report.views import scores
from evalfence.report.views.cases import CaseView
from evalfence.report.views.judges import JUDGE_COLUMNS, judges
from evalfence.report.views.verdict import View

_MOST_CASES = 1000
_NAMED_CASES = 50
# In characters.
_MESSAGE = 1000
_LINE = 5000
_FAULTS = {"allow": None, "block": "failure", "error": "error"}


def junit(*views: View) -> str:
    return _document([_suite(view) for view in views])


def _suite(view: View) -> Element:
    verdict = view.verdict
    suite = Element("testsuite", name=verdict.suite, time=f"{verdict.bill.seconds:.3f}")
    told = [f"{view.title}: {view.reasons[0]}", *view.reasons[1:], *filter(None, [view.next_step])]
    warnings = [f"Warning: {warning}" for warning in view.warnings]
    _test(suite, "gate", "verdict", _FAULTS[verdict.verdict], told + warnings)
    behind: dict[str, CaseView] = {}
    for group, name, row, cases in _rows(view):
        fails = row.blocks and verdict.verdict == "block"
        ids = [f"Cases: {name_list((case.after.case.id for case in cases), _NAMED_CASES)}."] if cases else []
        _test(suite, group, name, "failure" if fails else None, [_figures(row), *ids])
        behind |= {case.after.case.id: case for case in cases if fails}
    for judge in judges(verdict.candidate):
        facts = (f"{name}: {cell}" for name, cell in zip(JUDGE_COLUMNS, judge.cells, strict=True) if cell)
        _test(suite, "judge", f"{judge.name} ({judge.trust} judge)", None, list(facts))
    for case in list(behind.values())[:_MOST_CASES]:
        test = _test(suite, "case", case.after.case.id, "failure", list(_case_lines(case)))
        test.attrib |= {"file": case.after.case.file, "line": str(case.after.case.line)}
    more = len(behind) - _MOST_CASES
    if more > 0:
        SubElement(suite, "system-out").text = f"Not listed here: {counted(more)} more behind the block."
    return suite


def _test(suite: Element, group: str, name: str, fault: str | None, lines: list[str]) -> Element:
    test = SubElement(suite, "testcase", classname=f"{suite.get('name')}.{group}", name=name)
    detail = SubElement(test, fault or "system-out")
    if fault:
        detail.set("message", one_line(lines[0], _MESSAGE))
    detail.text = "\n".join(cut(line, _LINE) for line in lines)
    return test


def _document(suites: list[Element]) -> str:
    root = Element("testsuites")
    root.extend(suites)
    paths = {"tests": ".//testcase", "failures": ".//testcase/failure", "errors": ".//testcase/error"}
    for element in (root, *suites):
        element.attrib |= {name: str(len(element.findall(path))) for name, path in paths.items()}
    root.set("name", "evalfence")
    indent(root)
    # XML cannot hold control characters at all, even escaped.
    return f'<?xml version="1.0" encoding="utf-8"?>\n{printable(tostring(root, encoding="unicode"))}\n'


def _rows(view: View) -> Iterator[tuple[str, str, Row, list[CaseView]]]:
    """Gives each row with its group, its name and the cases that make it block."""
    overall = view.verdict.overall
    if not overall.cases:
        return
    worse = [case for cases in view.cases.values() for case in cases if not case.fixed]
    critical = [case for kind in ("broke", "failing") for case in view.cases[kind] if case.after.case.critical]
    yield "score", "Overall", overall, worse if overall.blocks else []
    for name, row in view.verdict.categories.items():
        suspects = critical if row.rule == "critical" else worse
        yield "category", name, row, [it for it in suspects if it.after.case.category == name] if row.blocks else []
    for name, row in view.verdict.tags.items():
        yield "tag", name, row, [it for it in worse if name in map(fold, it.after.case.tags)] if row.blocks else []
    for name, row in view.verdict.labels.items():
        yield "label", name, row, [case for case in worse if _wants(case, name)] if row.blocks else []
    for name, row in scores.grader_rows(view).items():
        yield "grader", name, row, [case for case in worse if _fell(case, name)] if row.blocks else []
    for name, row in view.verdict.fields.items():
        yield "field", name, row, [case for case in worse if _fell(case, name)] if row.blocks else []


def _wants(case: CaseView, label: str) -> bool:
    return any(fold(grade.wanted or "") == fold(label) for trial in case.after.trials for grade in trial.grades)


def _fell(case: CaseView, title: str) -> bool:
    """Whether the case scores lower on the grader or field with this title."""

    def mean(entry: CaseRun) -> float:
        subscores = subscores_of(entry).items()
        trials = [score for name, scored in subscores if (name.field or name.grader) == title for score in scored]
        return fmean(imputed(trials, None) or [0])

    return case.before is not None and mean(case.after) < mean(case.before)


def _figures(row: Row) -> str:
    sides = [inline(scores.score(side, row.cases)) for side in (row.baseline, row.candidate) if side is not None]
    change = "" if row.change is None else f", change {scores.change(row)}"
    if row.margin is not None:
        change += f", margin {scores.margin(row)}"
    note = f", {scores.note(row)}" if scores.note(row) else ""
    return f"{' to '.join(sides)} on {counted(row.cases)}{change}{note}"


def _case_lines(case: CaseView) -> Iterator[str]:
    yield f"Passed {case.passed}. {case.reason}"
    for field in case.brief():
        yield from field_lines(field)

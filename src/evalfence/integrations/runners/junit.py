"""Any command that writes JUnit XML. It has no filter, so it always runs whole."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from evalfence.integrations.replies import amount
from evalfence.integrations.runners.base import Adapter, Job, Launch, NoReport, NotCollected
from evalfence.integrations.runners.outcome import Outcome, Report, as_checks, number_namesakes
from evalfence.records.trials import UNCATEGORIZED

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

PLACEHOLDER = "{report}"
_FILE_NAME = "junit.xml"
# Surefire's `flaky` elements hold the first failure of a test that passed on a retry.
_FAILURES = ("failure", "flakyFailure")
_ERRORS = ("error", "flakyError")


class JUnit(Adapter):
    name = "JUnit"
    reports_its_end = False

    def launch(self, job: Job, env: Mapping[str, str]) -> Launch:
        path = str(job.scratch / _FILE_NAME)
        return Launch([word.replace(PLACEHOLDER, path) for word in self.command.start], env)

    def read(self, job: Job) -> Report:
        from defusedxml import ElementTree  # type: ignore[import-untyped]

        path = job.scratch / _FILE_NAME
        files = sorted(path.rglob("*.xml")) if path.is_dir() else [path]  # some runners write a file for each class
        outcomes = []
        for file in files:
            try:
                root = ElementTree.parse(file).getroot()
            except OSError:
                raise NoReport from None
            except (ElementTree.ParseError, ValueError, LookupError) as error:
                raise NoReport(f"Its report is not valid XML ({error}).") from None
            outcomes += [_outcome(case, suite) for case, suite in _cases(root, "")]
        number_namesakes(outcomes)
        return Report(outcomes)


def _cases(element: "Element", suite: str) -> Iterator[tuple["Element", str]]:
    """Each test case, with the name of the suite nearest round it."""
    if element.tag == "testsuite":
        suite = element.get("name", suite)
    for child in element:
        if child.tag == "testcase":
            yield child, suite
        elif child.tag == "error":
            raise NotCollected(f"{suite}: {_message(child)}")
        elif child.tag in ("testsuite", "testsuites"):
            yield from _cases(child, suite)


def _outcome(case: "Element", suite: str) -> Outcome:
    name = case.get("name", "")
    group = case.get("classname") or suite
    line = case.get("line", "")
    outcome = Outcome(
        id=f"{group}::{name}" if group else name,
        category=group or UNCATEGORIZED,
        status="passed",
        file=case.get("file", ""),
        line=int(line) if line.isdecimal() else 0,
        checks=as_checks([name]),
    )
    outcome.output.latency = amount(case.get("time"))
    outcome.take_properties({each.get("name", ""): each.get("value", each.text) for each in case.iter("property")})
    problem = next((child for child in case if child.tag in (*_FAILURES, *_ERRORS)), None)
    skipped = case.find("skipped")
    if problem is not None:
        if problem.get("message") == "collection failure":  # pytest reports a file that it cannot load as a case
            raise NotCollected(f"{name}: {problem.text}")
        outcome.fail(_message(problem), assertion=problem.tag in _FAILURES)
    elif skipped is not None or case.get("status") in ("notrun", "skipped", "disabled"):
        outcome.skip("" if skipped is None else _message(skipped))
    return outcome


def _message(element: "Element") -> str:
    return element.get("message") or (element.text or "").strip() or element.get("type") or element.tag

"""A pytest plugin that runs the tests that evalfence names, once each, and writes a line of JSON about each.

It is copied to where the team's own Python can import it, so it needs only pytest 7 and Python 3.9.
"""

from __future__ import annotations

import json
import os
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .describe import as_json, describe, shared_markers, stable_id

_RETRY_PLUGINS = ("rerunfailures", "flaky", "pytest-retry")
# The options that stop a run early, or choose tests by an earlier run.
_SWITCHED_OFF = ("maxfail", "lf", "stepwise", "stepwise_skip", "stepwise_reset", "testmon", "usepdb")
_FINISHED = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
_LONGEST_MESSAGE = 4000


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # Taken out of the environment, so that a pytest which a test starts does not report too.
    path = os.environ.pop("EVALFENCE_PYTEST_ORDERS", None)
    worker = getattr(config, "workerinput", None)
    if worker:
        path = worker.get("evalfence_orders")
    if not path:
        return
    for option in _SWITCHED_OFF:
        if hasattr(config.option, option):
            setattr(config.option, option, False)
    orders = json.loads(Path(path).read_text())
    config.pluginmanager.register(Observer(orders["ids"]))
    if not worker:
        config.pluginmanager.register(Reporter(path, Path(orders["report"])))


class Observer:
    """Selects the tests and adds to their reports, in the process that runs them."""

    def __init__(self, ids: list[str] | None) -> None:
        self._ids = None if ids is None else set(ids)
        self._shared_markers: set[str] = set()

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        plugins = session.config.pluginmanager
        for name in _RETRY_PLUGINS:
            if plugins.has_plugin(name):
                plugins.unregister(name=name)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield  # the team's own `-k` and `-m` come first
        self._shared_markers = shared_markers(items)
        if self._ids is not None:
            items[:] = [item for item in items if stable_id(item.nodeid, item.config) in self._ids]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if session.config.option.collectonly:
            for item in session.items:
                test = describe(item, self._shared_markers)
                session.config.stash[_REPORTER].write("test", test)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        # Before the test has run, since it may change its parameters.
        facts = describe(item, self._shared_markers) if call.when == "setup" else {}
        report = (yield).get_result()
        if call.when == "call":
            facts["seconds"] = call.duration
        if call.excinfo:
            facts.update(_ending(item, call.excinfo, report))
        facts["properties"] = {str(name): as_json(value) for name, value in item.user_properties}
        report.evalfence = facts  # pytest-xdist carries it to the main process


def _ending(item: pytest.Item, excinfo: pytest.ExceptionInfo[BaseException], report: Any) -> dict[str, Any]:
    """The facts of a skip or an error. An expected failure is a failure still, so that marking one hides nothing."""
    error = excinfo.value
    expected = hasattr(report, "wasxfail")
    if report.skipped and not expected:
        return {"skipped": str(error)}
    if expected and "[NOTRUN]" in report.wasxfail:
        return {"skipped": ""}
    frames = traceback.extract_tb(excinfo.tb)
    own = [frame for frame in frames if frame.filename == str(item.path)] or frames
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    details = {
        "message": excinfo.exconly()[:_LONGEST_MESSAGE],
        "assertion": expected or isinstance(error, (AssertionError, pytest.fail.Exception)),
        "status": as_json(status),
        "file": own[-1].filename if own else "",
        "line": own[-1].lineno if own else 0,
    }
    return {"error": details}


class Reporter:
    """Writes the report, in the main process. It has an `end` only if every test had its turn."""

    def __init__(self, orders: str, report: Path) -> None:
        self._orders = orders
        self._report = report
        self._running: dict[str, dict[str, Any]] = {}
        self._finished = 0

    def write(self, event: str, facts: dict[str, Any]) -> None:
        with self._report.open("a") as file:
            file.write(json.dumps({"event": event, **facts}) + "\n")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["evalfence_orders"] = self._orders

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.stash[_REPORTER] = self
        self.write("start", {})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            lines = report.longreprtext.splitlines()
            errors = [line[1:].strip() for line in lines if line.startswith("E ")] or lines[-3:]
            self.write("not collected", {"message": f"{report.nodeid}: {' '.join(errors)}"[:_LONGEST_MESSAGE]})
        elif report.skipped and isinstance(report.longrepr, tuple):
            self.write("file skipped", {"id": report.nodeid, "message": report.longrepr[2]})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test = self._running.setdefault(report.nodeid, {})
        for name, value in getattr(report, "evalfence", {}).items():
            if name == "properties" or name not in test:  # the first error stands
                test[name] = value
        strict_xpass = report.longreprtext.startswith("[XPASS") if report.failed else False
        if report.failed and not strict_xpass and "error" not in test:  # a plugin failed it, with no exception
            test["error"] = {"message": report.longreprtext[:_LONGEST_MESSAGE], "assertion": True}
        if report.when == "teardown":
            self.write("test", self._running.pop(report.nodeid))
            self._finished += 1

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        all_ran = session.config.option.collectonly or self._finished >= session.testscollected
        if exitstatus in _FINISHED and all_ran:
            self.write("end", {})


_REPORTER = pytest.StashKey[Reporter]()

"""Any command that writes JUnit XML."""

import shutil

import pytest

from tests.runners.suites import by_id, moved, scores

REPORT = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="routes">
  <testcase name="né" time="1.5"><properties><property name="score" value="0.5"/></properties></testcase>
  <testcase name="né"><failure>wrong</failure></testcase>
  <testcase classname="Billing" name="retried"><flakyFailure message="wrong at first"/></testcase>
  <testcase classname="Billing" name="busy"><error message="429 Too Many Requests"/></testcase>
  <testcase classname="Billing" name="skipped"><skipped/></testcase>
</testsuite></testsuites>
"""


@pytest.fixture
def suite(make_suite):
    return make_suite("pytest")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_each_ending_is_read(suite, encoding):
    suite.write("saved.xml", REPORT.replace("UTF-8", encoding.removesuffix("-sig")).encode(encoding))
    suite.use("cp saved.xml {report}")
    run = suite.record("--trials", "1")
    assert scores(run) == {"routes::né": [0.5], "routes::né #2": [0], "Billing::retried": [0], "Billing::busy": [None]}
    assert by_id(run)["routes::né"]["trials"][0]["output"]["latency"] == 1.5


@pytest.mark.parametrize(
    ("report", "ending", "message"),
    [
        ("<testsuite><testcase name='a'/>", "true", "not valid XML"),
        ("<testsuite/>", "true", "found no tests"),
        ("<testsuite name='s'><error message='no database'/></testsuite>", "true", "no database"),
        ("<testsuite><testcase name='a'/></testsuite>", "exit 2", "reported no failure"),
        ("<testsuite><testcase name='a'/></testsuite>", "kill -9 $$", "killed by signal 9"),
    ],
)
def test_a_report_that_is_not_whole_is_an_error(suite, report, ending, message):
    suite.write("saved.xml", report)
    suite.use(["sh", "-c", f"cp saved.xml {{report}}; {ending}"])
    done = suite.call("run")
    assert done.code == 3
    assert message in done.printed


def test_a_runner_with_no_filter_runs_whole_once_for_each_trial(suite):
    suite.use(f"{suite.command} --junitxml={{report}}")
    suite.branch("--trials", "1")
    suite.app(wrong=range(4))
    assert moved(suite.check()) == [f"evals.test_routes::test_routes[{n}]" for n in range(4)]
    assert len(suite.calls()) == 3 * 12
    assert "--baseline" in suite.refusal("run", "--dry-run")


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_the_test_runner_of_node_serves(suite):
    source = "const test = require('node:test')\ntest('good', () => {})\ntest('bad', () => require('assert').ok(0))\n"
    suite.write("a.test.js", source)
    suite.use("node --test --test-reporter=junit --test-reporter-destination={report} a.test.js")
    assert scores(suite.record("--trials", "1")) == {"test::good": [1], "test::bad": [0]}

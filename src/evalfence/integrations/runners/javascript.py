"""vitest and jest, which filter by a pattern for names and report in one format."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evalfence.integrations.replies import as_seconds
from evalfence.integrations.runners.base import Adapter, Job, Launch, NoReport, NotCollected
from evalfence.integrations.runners.javascript_source import parts_of_tests
from evalfence.integrations.runners.outcome import Outcome, Report, as_checks, names_an_outage, number_namesakes

_NAME_OPTIONS = ("-t", "--testNamePattern", "--test-name-pattern")
_ANY = ".*"
_NUMBER = r"\d+"
_BOOLEAN = "true|false"
# Linux allows 128 KiB in one argument, and a package manager makes one argument of the whole command.
_LONGEST_PATTERN = 60_000
_NO_TEST = "(?!)"
_FRAME = re.compile(r"^\s+at (?:.*?\()?(?:file://)?(.+?):(\d+):\d+\)?$", re.MULTILINE)
_ASSERTION = re.compile(r"\w*AssertionError|(Error: )?(expect|assert)\b|Error: Snapshot ")
_NOT_RUN = ("skipped", "pending", "todo", "disabled")


class _JavaScript(Adapter):
    can_list = True

    def _launch(self, job: Job, env: Mapping[str, str], add: list[str], drop: dict[str, str]) -> Launch:
        pattern = self._pattern(job)
        if pattern:
            add = [*add, f"--testNamePattern={pattern}"]
            drop = drop | dict.fromkeys(_NAME_OPTIONS, _ANY)
        return Launch(*self.command.rewritten(env, add, drop))

    def _pattern(self, job: Job) -> str | None:
        """A pattern for the selected tests that the team's own pattern allows. None runs the command's own tests."""
        if job.only_list:
            return _NO_TEST
        if job.selectors is None:
            return None
        # Releases differ in what they put between the titles, and before them.
        names = sorted({" (?:> )?".join(map(_escaped, titles)) for titles in job.selectors})
        pattern = f"(?:^| )(?:{'|'.join(names)})$"
        own = self.command.value(*_NAME_OPTIONS)
        if own:
            pattern = rf"^(?=[\s\S]*?(?:{own}))[\s\S]*?{pattern}"
        return pattern if len(pattern) <= _LONGEST_PATTERN else None

    def read(self, job: Job) -> Report:
        report = job.read_report()
        if report.get("wasInterrupted") or report.get("unhandledErrors"):
            raise NoReport(*report.get("unhandledErrors", ())[:1])
        outcomes = []
        for file in report["testResults"]:
            outcomes += _outcomes_of_file(file, job.folder)
        number_namesakes(outcomes)
        if self.command.value(*_NAME_OPTIONS, "--tagsFilter"):  # what a filter leaves out is reported as skipped
            for outcome in outcomes:
                if outcome.status == "skipped":
                    outcome.status = "deselected"
        return Report(outcomes, {file["name"] for file in report["testResults"]})


class Vitest(_JavaScript):
    name = "vitest"

    def launch(self, job: Job, env: Mapping[str, str]) -> Launch:
        reporter = shutil.copy(Path(__file__).with_name("vitest_reporter.mjs"), job.scratch)
        add = ["--run", f"--reporter={reporter}", "--retry=0", "--bail=0", "--coverage.enabled=false"]
        drop = {"--reporter": _ANY, "--outputFile": _ANY, "--retry": _NUMBER, "--bail": _NUMBER}
        drop |= dict.fromkeys(("--run", "--watch", "-w", "--ui", "--update", "-u"), _BOOLEAN)
        drop["--changed"] = "[^-].*"
        return self._launch(job, {**env, "EVALFENCE_VITEST_REPORT": str(job.report)}, add, drop)


class Jest(_JavaScript):
    name = "jest"

    def launch(self, job: Job, env: Mapping[str, str]) -> Launch:
        # `--ci` fails a test whose snapshot is missing, where jest would write the snapshot and pass.
        add = ["--json", f"--outputFile={job.report}", "--testLocationInResults", "--no-bail", "--no-coverage", "--ci"]
        drop = {"--outputFile": _ANY, "--changedSince": _ANY, "--bail": _NUMBER, "-b": _NUMBER}
        drop |= dict.fromkeys(("--json", "--ci", "--coverage", "--watch", "--watchAll"), _BOOLEAN)
        drop |= dict.fromkeys(("--onlyFailures", "-f", "--onlyChanged", "-o", "--updateSnapshot", "-u"), _BOOLEAN)
        return self._launch(job, env, add, drop)


def _escaped(title: str) -> str:
    """A title as a pattern. It is plain ASCII, which every shell and package manager passes on unchanged."""
    pattern = ""
    for unit in title.encode("utf-16-be", "surrogatepass").hex(" ", 2).split():
        character = chr(int(unit, 16))
        is_plain = character.isascii() and (character.isalnum() or character in " _-,:")
        pattern += character if is_plain else rf"\u{unit}"
    return pattern


def _outcomes_of_file(file: dict[str, Any], folder: Path) -> list[Outcome]:
    path = file["name"]
    name = Path(os.path.relpath(path, folder)).as_posix()
    tests = file["assertionResults"]
    if file["message"] and not any(test["status"] == "failed" for test in tests):
        raise NotCollected(f"{name}: {' '.join(_FRAME.sub('', file['message']).split())}")
    if any(test["status"] == "unfinished" for test in tests):
        raise NoReport(f"The tests in {name} did not finish.")
    if file.get("project"):
        name = f"[{file['project']}] {name}"
    outcomes = [_outcome(test, path, name) for test in tests]
    places = [(outcome.line, test["title"]) for outcome, test in zip(outcomes, tests, strict=True)]
    for outcome, parts in zip(outcomes, parts_of_tests(Path(path), places), strict=True):
        outcome.checks = as_checks(parts)
    return outcomes


def _outcome(test: dict[str, Any], path: str, file_name: str) -> Outcome:
    titles = [*test["ancestorTitles"], test["title"]]
    tags = test.get("tags") or []
    groups = [*tags, *test["ancestorTitles"], file_name]
    line = (test.get("location") or {}).get("line", 0)
    outcome = Outcome(" > ".join([file_name, *titles]), groups[0], "passed", titles, path, line)
    outcome.tags = tuple(tags[1:])
    outcome.output.latency = as_seconds(test.get("duration"))
    _take_meta(outcome, test.get("meta") or {})
    if test["status"] in _NOT_RUN:
        outcome.skip(test.get("skipReason") or "")
    elif test["status"] == "failed" or test["failureMessages"]:  # vitest keeps them where a retry passed
        _take_failure(outcome, test)
    elif test.get("invocations", 1) > 1:
        outcome.fail("it failed, and passed only on a retry", assertion=True)
    return outcome


def _take_failure(outcome: Outcome, test: dict[str, Any]) -> None:
    text = next(iter(test["failureMessages"]), "")
    details = next(iter(test.get("failureDetails") or ()), None)
    if not isinstance(details, dict):
        details = {}
    frames = _FRAME.findall(text)
    lines_in_test = [int(line) for file, line in frames if file == outcome.file]
    if lines_in_test:
        outcome.failed_in = outcome.file
        outcome.failed_at = lines_in_test[0]
    message = _FRAME.split(text)[0]
    # A test may also make its check with a plain `throw new Error(...)`, as custom matchers do.
    thrown_by_test = message.startswith("Error: ") and bool(frames) and frames[0][0] == outcome.file
    assertion = "matcherResult" in details or thrown_by_test or bool(_ASSERTION.match(message))
    outcome.fail(message, assertion, details.get("status"))
    if thrown_by_test and names_an_outage(message):
        outcome.status = "outage"


def _take_meta(outcome: Outcome, meta: dict[str, Any]) -> None:
    """Takes what vitest-evals records in a task's meta, and then what the test put there itself."""
    run = _mapping(_mapping(meta, "harness"), "run")
    judged = _mapping(meta, "eval")
    usage = _mapping(run, "usage")
    found = {
        "output": run.get("output", judged.get("output")),
        "score": judged.get("avgScore"),
        "model": usage.get("model"),
        "input_tokens": usage.get("inputTokens"),
        "output_tokens": usage.get("outputTokens"),
        "latency": as_seconds(_mapping(run, "timings").get("totalMs")),
    }
    outcome.take_properties({name: value for name, value in found.items() if value is not None} | meta)


def _mapping(holder: dict[str, Any], key: str) -> dict[str, Any]:
    value = holder.get(key)
    return value if isinstance(value, dict) else {}

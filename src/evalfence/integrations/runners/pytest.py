"""pytest, and DeepEval and pydantic-evals under it. A plugin selects the tests and reports on them."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evalfence.integrations.runners.base import Adapter, Job, Launch, NoReport, NotCollected
from evalfence.integrations.runners.outcome import Outcome, Report, as_checks

_PLUGIN = "evalfence_pytest"
_DEEPEVAL_CACHE = {"-c": "", "--use-cache": ""}
# A failed DeepEval metric that could not be measured says why in its `error`.
_METRIC_ERROR = re.compile(r"^AssertionError: Metrics.*?: .*\(score: None, .*?, error: (?!None)", re.DOTALL)


class Pytest(Adapter):
    name = "pytest"
    can_list = True

    def launch(self, job: Job, env: Mapping[str, str]) -> Launch:
        """Loads the plugin through the environment, which also reaches a pytest that a script starts."""
        plugins = job.scratch / "plugins"
        source = Path(__file__).with_name("pytest_plugin")
        shutil.copytree(source, plugins / _PLUGIN, ignore=shutil.ignore_patterns("__pycache__"))
        orders = job.scratch / "orders.json"
        orders.write_text(json.dumps({"report": str(job.report), "ids": job.selectors}))
        words, env = self.command.rewritten(env, [], _DEEPEVAL_CACHE if self.command.program == "deepeval" else {})
        env["EVALFENCE_PYTEST_ORDERS"] = str(orders)
        env["ENABLE_DEEPEVAL_CACHE"] = "0"
        _append(env, "PYTHONPATH", os.pathsep, str(plugins))
        _append(env, "PYTEST_PLUGINS", ",", _PLUGIN)
        if job.only_list:
            _append(env, "PYTEST_ADDOPTS", " ", "--collect-only")
        return Launch(words, env)

    def read(self, job: Job) -> Report:
        try:
            events = [json.loads(line) for line in job.report.read_bytes().splitlines()]
        except (OSError, ValueError):
            raise NoReport from None
        kinds = [event["event"] for event in events]
        if "not collected" in kinds:
            raise NotCollected(events[kinds.index("not collected")]["message"])
        if not events or kinds.count("start") != kinds.count("end"):
            raise NoReport
        tests = [event for event in events if event["event"] == "test"]
        outcomes = [_outcome(test) for test in tests]
        if not job.only_list:  # its tests were never loaded, so it counts as one
            skipped_files = [event for event in events if event["event"] == "file skipped"]
            outcomes += [Outcome(file["id"], "", "skipped", message=file["message"]) for file in skipped_files]
        return Report(outcomes, {file for test in tests for file in test["files"]})


def _append(env: dict[str, str], name: str, separator: str, value: str) -> None:
    env[name] = separator.join(filter(None, [env.get(name), value]))


def _outcome(test: dict[str, Any]) -> Outcome:
    outcome = Outcome(
        id=test["id"],
        category=test["category"],
        tags=tuple(test["tags"]),
        status="passed",
        selector=test["id"],
        file=test["file"],
        line=test["line"],
        inputs=test["parameters"],
        checks=as_checks(test["checks"]),
    )
    outcome.output.latency = test.get("seconds")
    outcome.take_properties(test.get("properties", {}))
    error = test.get("error")
    if error:
        assertion = error["assertion"] and not _METRIC_ERROR.match(error["message"])
        outcome.fail(error["message"], assertion, error.get("status"))
        outcome.failed_in = error.get("file", "")
        outcome.failed_at = error.get("line", 0)
    elif "seconds" not in test or "skipped" in test:
        outcome.skip(test.get("skipped", ""))
    return outcome

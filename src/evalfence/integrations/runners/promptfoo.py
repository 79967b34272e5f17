"""`promptfoo eval`. A case is one test on one prompt and one provider."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from evalfence.integrations.promptfoo.results import assertions_of, is_promptfoo, read_row
from evalfence.integrations.runners.base import Adapter, Job, Launch, NoReport
from evalfence.integrations.runners.outcome import Outcome, Report, as_checks, number_namesakes
from evalfence.records.names import as_text, fingerprint
from evalfence.records.trials import UNCATEGORIZED

_DROPPED = {
    **dict.fromkeys(("--watch", "-w", "--share", "--retry-errors"), ""),
    **dict.fromkeys(("--repeat", "--resume", "--filter-failing", "--filter-failing-only"), "[^-].*"),
    "--filter-errors-only": "[^-].*",
    "-o": "[^-].*",
    "--output": "[^-].*",
}
# Filters that go by position, and so would cut into a selection that has been through them once.
_BY_POSITION = dict.fromkeys(("-n", "--filter-first-n", "--filter-range", "--filter-sample"), "[^-].*")
_LONGEST_NAME = 80
# It may end in the name of a function.
_FILE_REFERENCE = re.compile(r"file://(?P<path>.+?)(?P<function>:[\w.]+)?")


class Promptfoo(Adapter):
    name = "promptfoo"

    def launch(self, job: Job, env: Mapping[str, str]) -> Launch:
        add = ["--no-cache", "--no-write", "--no-share", "--no-table", "--no-progress-bar"]
        add += ["--repeat", str(job.repeats), "--output", str(job.report)]
        drop = _DROPPED
        if job.selectors is not None:
            # Tests need no description, so they are picked as "failures" of a made-up run, which go by variables.
            selection = job.scratch / "selection.json"
            rows = [{"success": False, "failureReason": 1, "vars": variables} for variables in job.selectors]
            selection.write_text(json.dumps({"results": {"results": rows}}))
            add += ["--filter-failing", str(selection)]
            drop = _DROPPED | _BY_POSITION
        words, env = self.command.rewritten(env, add, drop)
        env.pop("PROMPTFOO_SHORT_CIRCUIT_TEST_FAILURES", None)
        return Launch(words, env)

    def read(self, job: Job) -> Report:
        document = job.read_report()
        if not is_promptfoo(document):
            raise NoReport
        results = document["results"]
        config = document.get("config") or {}
        files = _test_files(self.command.value("-c", "--config"), config, job.folder)
        variants = _variant_names(results["prompts"], results["results"])
        rows = sorted(results["results"], key=lambda row: (row["promptIdx"], row["testIdx"]))
        sources = _Sources(Path(files[0]).parent if files else job.folder)
        outcomes = [_outcome(row, variants[row["promptIdx"]], files[0] if files else "", sources) for row in rows]
        number_namesakes(outcomes)
        prompts = [prompt.get("raw") for prompt in results["prompts"]]
        defaults = config.get("defaultTest")
        app = [prompts, config.get("providers"), defaults.get("vars") if isinstance(defaults, dict) else None]
        return Report(outcomes, {*files, *sources.digests}, app)


class _Sources:
    """The files that tests refer to, from the folder of promptfoo's config."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.digests: dict[str, str] = {}  # of the files that assertions name

    def relative(self, value: Any) -> Any:
        """A variable's value, the same in every checkout. promptfoo makes some references absolute."""
        reference = _FILE_REFERENCE.fullmatch(value) if isinstance(value, str) else None
        if not reference:
            return value
        return f"file://{os.path.relpath(self._folder / reference['path'], self._folder)}{reference['function'] or ''}"

    def with_contents(self, part: Any) -> Any:
        """A part of an assertion, with a hash of each file in the place of its name."""
        if isinstance(part, list):
            return [self.with_contents(item) for item in part]
        if isinstance(part, dict):
            return {key: self.with_contents(item) for key, item in part.items()}
        reference = _FILE_REFERENCE.fullmatch(part) if isinstance(part, str) else None
        path = self._folder / reference["path"] if reference else None
        if not (reference and path and path.is_file()):
            return self.relative(part)
        if str(path) not in self.digests:
            self.digests[str(path)] = sha256(path.read_bytes()).hexdigest()
        return [self.digests[str(path)], reference["function"]]


def _test_files(named: str | None, config: dict[str, Any], folder: Path) -> list[str]:
    """The config's file, and then the files of tests that it names."""
    found = [folder / named] if named else sorted(folder.glob("promptfooconfig.*"))
    if not (found and found[0].is_file()):
        return []
    tests = config.get("tests")
    names = [test for test in (tests if isinstance(tests, list) else [tests]) if isinstance(test, str)]
    return [str(found[0]), *(str(found[0].parent / name.removeprefix("file://")) for name in names)]


def _variant_names(columns: list[dict[str, Any]], rows: list[dict[str, Any]]) -> list[str]:
    """A name for each pair of prompt and provider. It goes by position, since a change is free to edit either."""
    providers: dict[str, list[int]] = defaultdict(list)
    for index, column in enumerate(columns):
        providers[column.get("provider", "")].append(index)
    labels = {row["provider"].get("label") for row in rows}
    names = [""] * len(columns)
    for position, (provider, indexes) in enumerate(providers.items(), 1):
        for number, index in enumerate(indexes, 1):
            parts = []
            if position > 1:
                parts.append(provider if provider in labels else f"provider {position}")
            if number > 1:
                parts.append(f"prompt {number}")
            names[index] = ", ".join(parts)
    return names


def _outcome(row: dict[str, Any], variant: str, file: str, sources: _Sources) -> Outcome:
    test = row["testCase"]
    given = test.get("vars") or {}
    variables = {name: sources.relative(value) for name, value in given.items() if not name.startswith("__")}
    category, *tags = _groups(test.get("metadata") or {})
    name = test.get("description") or ", ".join(map(as_text, variables.values()))
    name = " ".join(name.split())[:_LONGEST_NAME] or "test"
    grading = [test.get("threshold"), *sources.with_contents(assertions_of(test))]
    outcome = Outcome(
        id=f"{name} [{variant}]" if variant else name,
        category=category,
        tags=tuple(tags),
        status="passed",
        selector=given,
        file=file,
        inputs=variables,
        checks=as_checks([[variables, variant], *grading]),
    )
    outcome.key = fingerprint(outcome.id, outcome.checks)
    _take_result(outcome, row)
    return outcome


def _groups(metadata: dict[str, Any]) -> list[str]:
    """The test's category, and then its tags."""
    tags = metadata.get("tags")
    given = [metadata.get("category"), *(tags if isinstance(tags, list) else [tags])]
    names = [as_text(name) for name in given if name]
    return list(dict.fromkeys(names)) or [UNCATEGORIZED]


def _take_result(outcome: Outcome, row: dict[str, Any]) -> None:
    record = read_row(row, "")
    if record.output is None:
        outcome.fail(record.error or "", assertion=False)
        outcome.message = outcome.message.partition("\n    at ")[0]
        return
    outcome.output = record.output
    verdict = next(grade for grade in record.scores if grade.counts)
    if verdict.score is None:
        outcome.status = "outage" if row["testCase"].get("assert") else "skipped"
        outcome.message = verdict.reason
    elif verdict.score == 0:
        outcome.fail(verdict.reason, assertion=True)
    else:
        outcome.take_properties({"score": row.get("score") or None})  # assertions of no weight pass with 0

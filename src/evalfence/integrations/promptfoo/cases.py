"""promptfoo's tests to cases."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct

from evalfence.errors import ConfigError
from evalfence.files.tables.read import read_rows
from evalfence.files.tables.source import BareFile
from evalfence.files.yaml import MAX_DEPTH
from evalfence.integrations.promptfoo.assertions import Assertions, Grader
from evalfence.integrations.promptfoo.rows import as_test
from evalfence.integrations.promptfoo.source import Part, Source, Unconvertible, is_data
from evalfence.integrations.promptfoo.variables import combinations, read_vars
from evalfence.records.names import as_text, fingerprint
from evalfence.records.trials import input_name

_KEYS = ("description", "vars", "assert", "metadata", "options")
# Those that change a verdict are listed with each assertion that they affect.
_OPTIONS = ("provider", "disableVarExpansion")


def find_tests(entries: Part, source: Source, folder: str = "", depth: int = 0) -> Iterator[tuple[Part, str]]:
    """Each test, with the folder of its file."""
    if depth > MAX_DEPTH:
        raise ConfigError(f"{entries.where}: the test files name each other in a circle. Remove one of the references.")
    for entry in entries.listed():
        if isinstance(entry.value, dict) and "path" not in entry.value:
            yield entry, folder
            continue
        reference = str(entry["path"].value if isinstance(entry.value, dict) else entry.value)
        try:
            names = source.files(reference, folder)
        except Unconvertible as why:
            source.note(entry.where, f"the tests of `{reference}` were not converted: {why}.")
            continue
        for name in names:
            yield from find_tests_in(name, source, depth)


def find_tests_in(name: str, source: Source, depth: int = 0) -> Iterator[tuple[Part, str]]:
    folder = str(PurePosixPath(name).parent)
    if is_data(name):
        yield from find_tests(source.document(name), source, folder, depth + 1)
        return
    for row in read_rows(BareFile(path=name), source.project):
        yield Part(as_test(row.values) if row.from_cells else row.values, row.where), folder


class CaseMaker(Struct):
    source: Source
    assertions: Assertions
    default: Part
    default_checks: list[Part]
    prompt_variables: set[str]

    def cases(self, test: Part, folder: str) -> list[dict[str, Any]]:
        options: dict[str, Part] = {}
        for part in (self.default, test):
            self.source.note_others(part, (*_KEYS, "threshold"))
            self.source.note_others(part["options"], (*_OPTIONS, "disableDefaultAsserts"))
            options |= {key: part["options"][key] for key in part["options"].mapping()}
            if part["threshold"].value is not None:
                self.source.note(part["threshold"].where, "`threshold` was not converted: every grader must pass.")
        flags = {key for key, option in options.items() if option.value}
        try:
            variables = read_vars(self.default["vars"], "", self.source) | read_vars(test["vars"], folder, self.source)
            expanded = combinations(variables, "disableVarExpansion" not in flags, self.source)
        except Unconvertible as why:
            self.source.note(test.where, f"the test and its assertions were left out, for its `vars`: {why}.")
            return []
        checks = list(checks_of(test))
        if "disableDefaultAsserts" not in flags:
            checks = self.default_checks + checks
        return [self._case(test, each, checks, options) for each in expanded]

    def _case(
        self, test: Part, variables: dict[str, Any], checks: list[Part], options: dict[str, Part]
    ) -> dict[str, Any]:
        graders = self._graders(checks, variables, options)
        if not graders:
            self.source.note(test.where, "the case has no grader. The suite will not run until it has one.")
        case = self._inputs(variables, graders) or {"id": fingerprint(test.value)[:12]}
        metadata = self.default["metadata"].mapping() | test["metadata"].mapping()
        if isinstance(metadata.get("category"), str):
            case["category"] = metadata.pop("category")
        for grader in graders:
            if grader["type"] == "exact" and grader["value"]:
                case["expected"] = grader.pop("value")
                break
        description = test["description"].value
        if description:
            metadata["description"] = description
        if metadata:
            case["metadata"] = metadata
        case["graders"] = graders
        return case

    def _graders(self, checks: list[Part], variables: dict[str, Any], options: dict[str, Part]) -> list[Grader]:
        graders: list[Grader] = []
        for check in checks:
            try:
                graders += [new for new in self.assertions.graders(check, variables, options) if new not in graders]
            except Unconvertible as why:
                value = check["value"].value
                excerpt = "" if value is None else f" ({' '.join(as_text(value).split())[:60]})"
                self.source.note(check.where, f"`{check['type'].value}`{excerpt} was not converted: {why}.")
        return graders

    def _inputs(self, variables: dict[str, Any], graders: list[Grader]) -> dict[str, Any]:
        """The test's variables, and a blank for any other that a template reads, as promptfoo gives it."""
        needed = set(self.prompt_variables)
        for grader in graders:
            if "judge" in grader:
                needed |= self.assertions.rubric_variables[grader["judge"]]
        blanks = dict.fromkeys(sorted(needed - variables.keys()), "")
        return {input_name(name): value for name, value in (variables | blanks).items()}


def checks_of(holder: Part) -> Iterator[Part]:
    """The assertions of a test. A set with no threshold of its own gives its members."""
    for check in holder["assert"].listed():
        if check["type"].value == "assert-set" and check.mapping().keys() <= {"type", "assert", "metric"}:
            yield from checks_of(check)
        else:
            yield check

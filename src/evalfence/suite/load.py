"""Loads a config file as a suite that is ready to run. Every mistake shows here, before any call."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalfence.errors import ConfigError, suggest
from evalfence.files.project import Project
from evalfence.graders.function import FunctionGrader
from evalfence.records.names import fingerprint, fold
from evalfence.records.parts import PART_NAMES
from evalfence.records.settings import Locator, located, validated
from evalfence.records.structs import replace
from evalfence.records.trials import Case, CaseRun
from evalfence.suite.cases.load import load_cases
from evalfence.suite.grading import Grading
from evalfence.suite.settings import SuiteSettings
from evalfence.targets.base import Target
from evalfence.targets.batch import BatchTarget
from evalfence.targets.conversation import prepare


class Suite(Struct):
    config: Path
    settings: SuiteSettings
    project: Project
    target: Target
    grading: Grading
    entries: list[CaseRun]  # rendered, with no trials yet; none for a target that brings its own, until it is asked
    warnings: list[str]
    locate: Locator  # from a path in the config to its file and line

    def graded(self, entries: list[CaseRun]) -> list[CaseRun]:
        """The cases that the target has brought, each with its graders."""
        return [replace(entry, graders=self.grading.for_case(entry.case)) for entry in entries]

    def check_names(self, cases: list[Case]) -> None:
        """Refuses a category or an id that the config names and no case has."""
        _check_categories(self.settings, cases, self.locate)
        _check_quarantine(self.settings, cases, self.locate)

    @property
    def opaque(self) -> bool:
        """Whether the user's code may read files that the config does not name."""
        graders = self.grading.graders.values()
        return self.target.opaque or any(isinstance(grader, FunctionGrader) and not grader.watch for grader in graders)

    @property
    def traced(self) -> bool:
        """Whether it has code whose workers see what it reads, which is known only once it has run."""
        graders = self.grading.infos.values()
        return self.target.read_log is not None or any(info.reads is not None for info in graders)

    def secret_variables(self) -> list[str]:
        """The environment variables that hold the keys of the target and the graders."""
        names = list(self.settings.target.secret_variables())
        for grader in self.grading.model_graders():
            names += grader.secret_variables()
        return names


def load_settings(
    config: Path, project: Project, target_changes: Mapping[str, Any] | None = None
) -> tuple[SuiteSettings, Locator]:
    if not config.exists():
        raise ConfigError(f"{config}: no such file. Name the suite's file with --config, or run `evalfence init`.")
    document = project.read_document(config.name, "config")
    value = document.value
    if target_changes:
        value = value | {"target": value["target"] | target_changes}
    return validated(SuiteSettings.model_validate, value, document.where), document.where


def load_suite(config: Path, env: Mapping[str, str], target_changes: Mapping[str, Any] | None = None) -> Suite:
    project = Project.at(config.parent)
    settings, locate = load_settings(config, project, target_changes)
    cases: list[Case] = []
    warnings: list[str] = []
    if not settings.target.brings_cases:
        cases, warnings = load_cases(settings.cases, project, settings.target.results_in)
        _check_categories(settings, cases, locate)
        _check_quarantine(settings, cases, locate)
    with located(locate(["target"])):
        target = settings.target.build(project, env)
        if not target_changes:  # an experiment differs on purpose
            target.check_matches_app()
    target.info.parts = target.reported_parts()
    grading = Grading(project, env)
    if isinstance(target, BatchTarget):
        grading.share(target.grader)
    for index, grader in enumerate(settings.graders):
        with located(locate(["graders", index])):
            grading.share(grader)
    entries = [_prepare(case, target, grading) for case in cases]
    _check_grader_floors(settings, grading, locate)
    doubts = [doubt for grader in grading.model_graders() for doubt in grader.warnings(target.info)]
    warnings += dict.fromkeys(doubts)
    if entries and _ignores_inputs(entries):
        warnings.append("Every case sends the model the same request. Name an input in the prompt, as `{{ name }}`.")
    _check_parts_are_reported(target, grading, locate)
    with located(locate(["graders"])):
        grading.check_skips()
    return Suite(config, settings, project, target, grading, entries, warnings, locate)


def _prepare(case: Case, target: Target, grading: Grading) -> CaseRun:
    try:
        entry = prepare(target, case)
        entry.graders = grading.for_case(case)
    except ConfigError as error:
        raise ConfigError(f"{case.where}: case `{case.id}`: {error}") from None
    return entry


def _ignores_inputs(entries: list[CaseRun]) -> bool:
    one_request = bool(entries[0].request) and len({entry.request_key for entry in entries}) == 1
    return one_request and len({fingerprint(entry.case.inputs) for entry in entries}) > 1


def _check_parts_are_reported(target: Target, grading: Grading, locate: Locator) -> None:
    """Refuses to grade a part of the reply that the target does not report: a forbidden call would never be seen."""
    needed = {part for grader in grading.graders.values() for part in grader.needed_parts()}
    advice = {"tool_calls": target.missing_tool_calls_advice, "context": target.missing_context_advice}
    for part in sorted(needed):
        if advice.get(part):
            raise ConfigError(
                f"{locate(['target'])}: a grader checks {PART_NAMES[part]}, but the target reports none. {advice[part]}"
            )


def _check_categories(settings: SuiteSettings, cases: list[Case], locate: Locator) -> None:
    """Refuses a floor or a grader on a category that no case has, since it would guard nothing."""
    present = {fold(category) for category in {case.category for case in cases}}
    named: list[tuple[str, list[str | int]]] = [
        (name, ["gate", "categories", name]) for name in settings.gate.categories
    ]
    for index, grader in enumerate(settings.graders):
        named += [(name, ["graders", index, "categories"]) for name in grader.categories or ()]
    for name, path in named:
        if fold(name) not in present:
            raise ConfigError(f"{locate(path)}: no case has the category `{name}`. {suggest(name, present)}")


def _check_grader_floors(settings: SuiteSettings, grading: Grading, locate: Locator) -> None:
    """Refuses a floor on a grader that is absent or advisory, since it would guard nothing."""
    counting = {info.name for info in grading.infos.values() if info.counts}
    for name in settings.gate.graders:
        if name not in counting:
            where = locate(["gate", "graders", name])
            raise ConfigError(
                f"{where}: no grader is named `{name}`, or that grader is advisory. {suggest(name, counting)}"
            )


def _check_quarantine(settings: SuiteSettings, cases: list[Case], locate: Locator) -> None:
    """Refuses an id that no case has. A case added under it later would be in quarantine unnoticed."""
    ids = {case.id for case in cases}
    for index, name in enumerate(settings.gate.quarantine):
        if name not in ids:
            where = locate(["gate", "quarantine", index])
            raise ConfigError(f"{where}: no case has the id `{name}`. {suggest(name, ids)}")

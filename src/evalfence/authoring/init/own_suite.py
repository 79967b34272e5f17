"""The config for an eval suite that the repository has already, in its own test runner."""

from evalfence.authoring.existing.advice import gate_of
from evalfence.authoring.existing.find import Finder, Found
from evalfence.authoring.existing.job import Job
from evalfence.authoring.init.choices import Choices
from evalfence.authoring.init.setup import Setup
from evalfence.authoring.init.workflow_text import as_yaml
from evalfence.files.project import DEFAULT_CONFIG
from evalfence.records.settings import validated
from evalfence.suite.load import Suite
from evalfence.targets.tests import TestsSettings


def find_suite(setup: Setup, finder: Finder, choices: Choices) -> Found | None:
    """The suite that the user named, or else the one that the repository's files show."""
    if choices.tests is not None:
        given = {"tests": choices.tests, "runner": choices.runner}
        settings = validated(TestsSettings.model_validate, given, lambda at: f"--{at[0]}")
        return finder.named(settings.tests, settings.runner)
    if choices.wants_samples:
        return None
    found, others = finder.find()
    if found:
        setup.notes.append(f"Found the eval suite {finder.describe(found)}.")
    else:
        setup.notes.append(
            "No eval suite in pytest, vitest, jest or promptfoo was found, so these files hold sample cases. "
            "If you have a suite, delete them and run `evalfence init --tests COMMAND`."
        )
    for other in others:
        setup.notes.append(f"Also found {finder.describe(other)}, which these files do not cover.")
    return found


def plan_tests_config(setup: Setup, choices: Choices, found: Found, job: Job) -> None:
    target = {"tests": found.call.text}
    if choices.runner:
        target["runner"] = choices.runner
    if job.builds:
        target["setup"] = " && ".join(job.builds)
    settings = {"name": setup.suite_name, "target": target}
    gate, note = gate_of(found)
    if gate:
        settings["gate"] = gate
    setup.files[setup.config] = as_yaml(settings)
    setup.notes.append(note)


def lacking_settings(suite: Suite, found: Found, job: Job) -> list[str]:
    """What a kept config needs in order to do all that the old job did."""
    gate, _ = gate_of(found)
    lacking = [f"gate.{name}: {value}" for name, value in gate.items() if getattr(suite.settings.gate, name) is None]
    if job.builds and "setup" not in suite.settings.target.model_fields_set:
        lacking.append(f"target.setup: {' && '.join(job.builds)}")
    return [f"To do what your old job did, set `{setting}` in {DEFAULT_CONFIG}." for setting in lacking]

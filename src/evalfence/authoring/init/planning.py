"""Chooses what to gate: the config that is there, else the repository's own eval suite, else sample cases."""

import os
from collections.abc import Mapping

from evalfence.authoring.existing.advice import removals
from evalfence.authoring.existing.find import Finder, Found
from evalfence.authoring.existing.job import plan_job
from evalfence.authoring.existing.tree import Tree
from evalfence.authoring.init.app_job import job_for_app
from evalfence.authoring.init.choices import Choices
from evalfence.authoring.init.own_suite import find_suite, lacking_settings, plan_tests_config
from evalfence.authoring.init.samples import plan_samples
from evalfence.authoring.init.setup import Setup
from evalfence.authoring.init.workflows import plan_workflows
from evalfence.authoring.needs import suite_needs
from evalfence.authoring.runtime import runtime_of
from evalfence.errors import ConfigError
from evalfence.files.project import DEFAULT_CONFIG, Project
from evalfence.suite.load import load_suite
from evalfence.targets.tests import TestsSettings


def plan(project: Project, choices: Choices, env: Mapping[str, str]) -> Setup:
    """The files to write and what to tell the user. An existing config or workflow is kept, and the other fits it."""
    choices.refuse_mistakes()
    setup = Setup(project)
    finder = Finder(Tree(project))
    found = None
    if not os.path.lexists(setup.config):
        found = find_suite(setup, finder, choices)
    if found:  # a command runs from its config's folder
        setup.project = Project(found.folder, project.root)

    if os.path.lexists(setup.config):
        _plan_for_kept_config(setup, choices, env, finder, found)
    elif found:
        job = plan_job(found, finder)
        plan_tests_config(setup, choices, found, job)
        plan_workflows(setup, choices.action, job)
        setup.steps += removals(found, finder)
    else:
        needs, runtime = plan_samples(setup, choices, env)
        job = job_for_app(runtime, setup.project)
        job.add_needs(needs, env)
        plan_workflows(setup, choices.action, job)
    return setup


def _plan_for_kept_config(
    setup: Setup, choices: Choices, env: Mapping[str, str], finder: Finder, found: Found | None
) -> None:
    if choices.python or choices.model_options or choices.tests:
        raise ConfigError(f"{DEFAULT_CONFIG} is there already, so nothing was changed. Edit its `target` instead.")
    setup.notes.append(f"Kept {os.path.relpath(setup.config)}, which was there already.")
    suite = load_suite(setup.config, env)
    target = suite.settings.target
    old_steps_to_remove = []
    if isinstance(target, TestsSettings):
        found = found or finder.named(target.tests, target.runner)
        job = plan_job(found, finder)
        setup.steps += lacking_settings(suite, found, job)
        old_steps_to_remove = removals(found, finder)
    else:
        job = job_for_app(runtime_of(suite), setup.project)
    job.add_needs(suite_needs(suite), env)
    plan_workflows(setup, choices.action, job)
    setup.steps += old_steps_to_remove

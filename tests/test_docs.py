"""The docs and the code say the same."""

import re
from typing import get_args

import pytest
from pydantic import BaseModel, TypeAdapter

from evalfence.clients.models.settings import ModelSettings
from evalfence.files.tables.source import TableSource
from evalfence.files.yaml import parse_yaml
from evalfence.graders.base import Grader
from evalfence.graders.judge.settings import JudgeSettings
from evalfence.graders.kinds import AnyGrader
from evalfence.records.kinds import OneOf
from evalfence.suite.settings import SuiteSettings
from evalfence.targets.base import TargetSettings
from tests.support.reader import FENCE
from tests.support.shared import REPOSITORY

PAGES = {
    path.relative_to(REPOSITORY).as_posix(): path.read_text(encoding="utf-8")
    for pattern in ("*.md", "docs/**/*.md", "examples/README.md", "examples/*/README.md")
    for path in sorted(REPOSITORY.glob(pattern))
}
# Where each family of settings is described. Any other stands in config.md, or beside its parent.
HOMES = {
    Grader: ["graders", "functions", "judges", "other-tools"],
    TargetSettings: ["targets", "functions", "test-suites", "other-tools"],
    ModelSettings: ["models"],
    JudgeSettings: ["judges"],
    TableSource: ["cases"],
}
WORKFLOW_KEYS = {"on", "jobs", "steps", "uses", "run", "with", "env", "permissions", "concurrency", "strategy"}


def models_in(annotation, pages):
    """Each settings model under a type, with the pages that may describe it."""
    if annotation in (Grader, TargetSettings):
        return  # the `OneOf` beside it has the kinds
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        annotation.model_rebuild()
        pages = [page for base, homes in HOMES.items() if issubclass(annotation, base) for page in homes] or pages
        yield annotation, pages
        for field in annotation.model_fields.values():
            yield from models_in(field.rebuild_annotation(), pages)
    if isinstance(annotation, OneOf):
        for kind in annotation.load_all().values():
            yield from models_in(kind, pages)
    for argument in get_args(annotation):
        yield from models_in(argument, pages)


MODELS = dict(models_in(SuiteSettings, ["config"])) | dict(models_in(JudgeSettings, ["judges"]))


def settings_of(model):
    return {field.alias or name for name, field in model.model_fields.items()}


def prose(page):
    return FENCE.sub("", PAGES.get(page, ""))


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.__name__)
def test_every_setting_is_documented(model):
    spans = [span for page in MODELS[model] for span in re.findall(r"`([^`\n]+)`", prose(f"docs/{page}.md"))]
    named = {word for span in spans for word in re.findall(r"\w+", span)}
    kinds = set(get_args(model.model_fields["type"].annotation)) if issubclass(model, Grader) else set()
    assert (settings_of(model) | kinds) - named == set()


def test_no_settings_table_names_a_setting_that_does_not_exist():
    listed = {
        (page, name)
        for page in PAGES
        for rows in re.findall(r"^\| *(?:Setting|Key) *\|.*\n((?:\|.*\n)+)", prose(page), re.MULTILINE)
        for row in rows.splitlines()
        for name in re.findall(r"`([^`]+)`", row.split("|")[1])
    }
    known = {name for model in MODELS for name in settings_of(model)}
    assert ("docs/config.md", "gate.alpha") in listed
    assert {(page, name) for page, name in listed if not set(name.split(".")) <= known} == set()


def is_workflow(value):
    return isinstance(value, dict) and bool(value.keys() & WORKFLOW_KEYS)


def validate(value):
    """Its top-level keys tell a config, a judge, a grader, a case, a workflow, or a list of such."""
    if isinstance(value, list):
        for item in value:
            validate(item)
    elif is_workflow(value):
        pass  # GitHub's format, not ours
    elif "rubric" in value:
        JudgeSettings.model_validate(value)
    elif "type" in value:
        TypeAdapter(AnyGrader).validate_python(value)
    elif "expected" in value:
        TypeAdapter(list[AnyGrader]).validate_python(value.get("graders", []))
    else:
        assert value.keys() & settings_of(SuiteSettings), "this block is of no known kind"
        cases = {} if "tests" in value.get("target", ()) else {"cases": "a.csv"}
        SuiteSettings.model_validate({"name": "suite", "target": {"python": "a.py:f"}} | cases | value)


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(block[3], id=f"{page}:{len(text[: block.start()].splitlines()) + 1}")
        for page, text in PAGES.items()
        for block in FENCE.finditer(text)
        if block[2] in ("yaml", "yml")
    ],
)
def test_every_yaml_example_is_valid(block):
    validate(parse_yaml(block, "the example").value)


@pytest.mark.parametrize("block", ["colour: red", "gate: {alfa: 0.1}", "- {type: exact, feild: a}", "target: {}"])
def test_a_wrong_example_would_be_noticed(block):
    with pytest.raises((AssertionError, ValueError)):
        validate(parse_yaml(block, "the example").value)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_relative_link_resolves(page):
    def resolves(link):
        name, _, anchor = link.partition("#")
        path = ((REPOSITORY / page).parent / name).resolve() if name else REPOSITORY / page
        if not (path.exists() and path.is_relative_to(REPOSITORY)):
            return False
        return not anchor or path.suffix != ".md" or anchor in anchors(path.relative_to(REPOSITORY).as_posix())

    links = re.findall(r"\]\(([^)\s:]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not resolves(link)] == []


def test_the_readme_shows_the_example_workflow():
    assert (REPOSITORY / "example-workflows/evals.yml").read_text() in PAGES["README.md"]

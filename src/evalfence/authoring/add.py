"""`evalfence add`: checks a new case against the suite, and then appends it to one of the case files."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalfence.authoring.appending import ELSEWHERE, appended
from evalfence.authoring.draft import Draft
from evalfence.authoring.new_case import case_fields, check_inputs, check_read_back, in_file_columns, refuse_duplicate
from evalfence.errors import ConfigError, suggest
from evalfence.files.project import Project
from evalfence.files.tables.formats import format_of
from evalfence.files.tables.read import Row, read_rows
from evalfence.files.tables.source import TableSource
from evalfence.files.tables.split import split_row
from evalfence.files.text import write_atomically
from evalfence.records.names import fold
from evalfence.records.settings import located
from evalfence.records.structs import replace
from evalfence.records.trials import UNCATEGORIZED, Case
from evalfence.records.wording import name_list
from evalfence.suite.cases.fields import Layout
from evalfence.suite.cases.load import load_cases
from evalfence.suite.grading import Grading
from evalfence.suite.load import load_settings
from evalfence.suite.settings import SuiteSettings
from evalfence.targets.conversation import prepare
from evalfence.targets.outputs.target import OutputsSettings


class Added(Struct):
    case: Case
    others: list[Case]


@contextmanager
def locked(config: Path) -> Iterator[None]:
    """Locks the config, so that two commands at once do not drop each other's case."""
    with ExitStack() as held:
        if sys.platform != "win32" and config.is_file():
            import fcntl

            with suppress(OSError):  # some network drives have no locks
                fcntl.flock(held.enter_context(config.open("rb")), fcntl.LOCK_EX)
        yield


def add_case(
    config: Path, piped: dict[str, Any], typed: dict[str, str], to: Path | None, env: Mapping[str, str]
) -> Added:
    """Adds one case. `piped` holds JSON values, and `typed` holds text from flags, which wins."""
    project = Project.at(config.parent)
    settings, _ = load_settings(config, project)
    if settings.target.brings_cases:
        raise ConfigError(f"{config}: this suite's cases are its tests. Add a test to them instead.")
    source, name = _destination(settings.cases, project, to)
    file = source.model_copy(update={"path": name})
    path = (project.folder / name).resolve()
    content = project.read_bytes(name, "cases") if path.exists() else b""
    before = Draft.of(project, name, content)
    rows = list(read_rows(file, before))
    sources = list(settings.cases)
    if not rows and before.glob(source.path) == [name]:  # loading refuses a source that has no case yet
        sources.remove(source)
    others = load_cases(sources, project)[0] if sources else []

    fields = case_fields(piped, typed, others)
    row = split_row(Row(fields, "the new case", 1), source.split)
    wanted = Layout(row).case(row)
    refuse_duplicate(wanted, others)
    check_inputs(wanted, others, settings)
    if not wanted.critical:
        del fields["critical"]

    with located(project.path_from_root(name)):
        draft = appended(project, file, content, rows, in_file_columns(fields, source.columns, rows))
        case = _added_case(settings, draft, others)
        check_read_back(wanted, case)
    refuse_duplicate(case, others)
    with located("The new case"):
        # Only with the inputs that were given, since a table fills in the others as blank.
        inputs = {key: value for key, value in case.inputs.items() if value != "" or key in wanted.inputs}
        _check_runs(replace(case, inputs=inputs), settings, project, env)
    _save(path, draft.content)
    return Added(case, others)


def _destination(sources: Sequence[TableSource], project: Project, to: Path | None) -> tuple[TableSource, str]:
    """The source and the name of the file that takes the case: the one at `to`, or else the only one."""
    files = {}
    for source in sources:
        is_glob = any(mark in source.path for mark in "*?[")
        is_new = not is_glob and not os.path.lexists(project.folder / source.path)
        for name in [source.path] if is_new else project.glob(source.path):
            files[(project.folder / name).resolve()] = source, name
    if to:
        matches = [path for path in (to.resolve(), (project.folder / to).resolve()) if path in files]
    else:
        matches = list(files) if len(files) == 1 else []
    if not matches:
        problem = f"{to} is not among the suite's `cases`" if to else "The suite has several case files"
        names = name_list((os.path.relpath(path) for path in files), 20)
        raise ConfigError(f"{problem}. Name one of these with --to: {names}.")
    source, name = files[matches[0]]
    if format_of(name) == "xlsx":
        raise ConfigError(
            f"{project.path_from_root(name)}: rewriting a workbook could lose its formulas and formats. "
            f"Add the row in your spreadsheet program, or {ELSEWHERE}"
        )
    return source, name


def _added_case(settings: SuiteSettings, draft: Draft, others: Sequence[Case]) -> Case:
    """The new case, as the suite will read it."""
    known = {case.id for case in others}
    cases, _ = load_cases(settings.cases, draft)
    added = [case for case in cases if case.id not in known]
    if len(added) != 1:
        raise ConfigError("in this file, the new case would repeat one that is already there. Nothing was added.")
    return added[0]


def _check_runs(case: Case, settings: SuiteSettings, project: Project, env: Mapping[str, str]) -> None:
    """Raises ConfigError unless the target's templates and the graders fit the case."""
    if not isinstance(settings.target, OutputsSettings):  # whose output for the case is yet to be made
        prepare(settings.target.build(project, env), case)
    grading = Grading(project, env)
    for grader in settings.graders:
        grading.share(grader)
    grading.for_case(case)


def _save(path: Path, content: bytes) -> None:
    """Replaces the file, and keeps its permissions."""
    mode = path.stat().st_mode if path.exists() else None
    write_atomically(path, content)
    if mode:
        path.chmod(mode)


def category_note(added: Added) -> str | None:
    """A note if no other case has the new one's category, which may then be misspelt."""
    category = added.case.category
    present = {case.category for case in added.others}
    if not present or fold(category) in map(fold, present):
        return None
    found = "It has no --category" if category == UNCATEGORIZED else f"It is the first case of `{category}`"
    return f"{found}. {suggest(category, present)}"

"""An incident to a case: checked against the suite, and then added to one of its files."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from evalfence.authoring.appending import ELSEWHERE, appended
from evalfence.authoring.draft import Draft
from evalfence.errors import ConfigError, suggest
from evalfence.files.project import Project
from evalfence.files.tables.read import Row, read_rows
from evalfence.files.tables.source import TableSource
from evalfence.files.tables.strict_json import parse_json
from evalfence.files.templates import variable_name
from evalfence.files.text import write_atomically
from evalfence.records.names import as_text, fold
from evalfence.records.settings import located
from evalfence.records.trials import RESERVED, UNCATEGORIZED, Case
from evalfence.records.wording import named
from evalfence.suite.cases.fields import Layout
from evalfence.suite.cases.load import load_cases
from evalfence.suite.grading import Grading
from evalfence.suite.load import load_settings
from evalfence.suite.settings import SuiteSettings
from evalfence.targets.app import AppSettings
from evalfence.targets.outputs.target import OutputsSettings


@dataclass
class Added:
    case: Case
    others: list[Case]


@contextmanager
def taking_turns(config: Path) -> Iterator[None]:
    """Of two commands that read the file at once, the later would drop the other's case."""
    with ExitStack() as held:
        if sys.platform != "win32" and config.is_file():
            import fcntl

            with suppress(OSError):  # some network drives have no locks
                fcntl.flock(held.enter_context(config.open("rb")), fcntl.LOCK_EX)
        yield


def add_case(
    config: Path, given: dict[str, Any], typed: dict[str, str], to: Path | None, env: Mapping[str, str]
) -> Added:
    """`given` holds JSON values. `typed` holds text from flags, which wins."""
    project = Project.at(config.parent)
    settings, _ = load_settings(config, project)
    source, name = _destination(settings.cases, project, to)
    file, path = source.model_copy(update={"path": name}), (project.folder / name).resolve()
    content = project.read_bytes(name, "cases") if path.exists() else b""
    rows = list(read_rows(file, before := Draft.of(project, name, content)))
    filled = [each for each in settings.cases if rows or each is not source or before.glob(each.path) != [name]]
    others = load_cases(filled, project)[0] if filled else []

    fields = _fields(given, typed, others)
    row = Row(fields, "the new case", 1)
    wanted = Layout(row).case(row)
    _refuse_duplicate(wanted, others)
    _check_inputs(wanted, others, settings)
    if not wanted.critical:
        del fields["critical"]
    with located(project.shown(name)):
        draft = appended(project, file, content, rows, _as_stored(fields, source.columns, rows))
        known = {case.id for case in others}
        added = [case for case in load_cases(settings.cases, draft)[0] if case.id not in known]
        if len(added) != 1:
            raise ConfigError("once stored, it would repeat a case that is there. Nothing was added.")
        _check_read_back(wanted, case := added[0])
    _refuse_duplicate(case, others)
    with located("The new case"):
        # With the inputs as given, since a table fills in the others as blank.
        stored = replace(case, inputs={k: v for k, v in case.inputs.items() if v != "" or k in wanted.inputs})
        _check_runs(stored, settings, project, env)
    _save(path, draft.content)
    return Added(case, others)


def _destination(sources: Sequence[TableSource], project: Project, to: Path | None) -> tuple[TableSource, str]:
    files = {}
    for source in sources:
        is_new = not (os.path.lexists(project.folder / source.path) or set("*?[") & set(source.path))
        for name in [source.path] if is_new else project.glob(source.path):
            files[(project.folder / name).resolve()] = source, name
    names = named((os.path.relpath(path) for path in files), 20)
    chosen = [path.resolve() for path in (to, project.folder / to)] if to else list(files) * (len(files) == 1)
    if not (found := next((files[path] for path in chosen if path in files), None)):
        problem = f"{to} is not among the suite's `cases`" if to else "The suite has several case files"
        raise ConfigError(f"{problem}. Name one of these with --to: {names}.")
    if PurePath(found[1]).suffix.lower() in (".xlsx", ".xlsm"):
        raise ConfigError(
            f"{project.shown(found[1])}: rewriting a workbook could lose its formulas and formats. "
            f"Add the row in your spreadsheet program, or {ELSEWHERE}"
        )
    return found


def _fields(given: dict[str, Any], typed: dict[str, str], others: Sequence[Case]) -> dict[str, Any]:
    """Named as the other cases name them. A flag's text is read as JSON where no other case has text."""
    values: dict[str, list[Any]] = {"expected": [case.expected for case in others if case.expected is not None]}
    for case in others:
        for name, value in case.inputs.items():
            values.setdefault(name, []).append(value)
    spellings = {variable_name(name): name for name in (*values, *RESERVED)}
    fields: dict[str, Any] = {}
    for written, value in (given | typed).items():
        fields[name := spellings.get(variable_name(written), written.strip())] = value
        if written in typed and values.get(name) and not any(isinstance(each, str) for each in values[name]):
            with suppress(ConfigError):
                parsed = parse_json(value, name, 1)
                if isinstance(parsed, dict | list) or as_text(parsed) == value:  # 1.10 stays as typed
                    fields[name] = parsed
    fields.setdefault("critical", True)
    return {name: fields[name] for name in sorted(fields, key=lambda name: (name != "id", name in RESERVED))}


def _refuse_duplicate(case: Case, others: Sequence[Case]) -> None:
    def content(case: Case) -> dict[str, Any]:
        inputs = {fold(name): value for name, value in case.inputs.items() if value not in ("", None)}
        return {name: v if isinstance(v, dict | list) else as_text(v).strip() for name, v in inputs.items()}

    inputs = content(case)
    if not inputs:
        raise ConfigError("The new case has no input. Give one, as in `--input question=TEXT`.")
    for other in others:
        if same := "inputs" if content(other) == inputs else "id" if other.id == case.id else None:
            remedy = "Edit that case instead" if same == "inputs" else "Give this one another --id"
            raise ConfigError(f"{other.where}: the case `{other.id}` has the same {same}. {remedy}.")


def _check_inputs(case: Case, others: Sequence[Case], settings: SuiteSettings) -> None:
    """No template says what an app reads, so the other cases do."""
    if not (others and isinstance(settings.target, AppSettings)):
        return
    parents = {fold(theirs.partition(".")[0]) for each in settings.cases for theirs in each.columns.values()}
    for name in others[0].inputs:
        usual = fold(name) not in parents and all(other.inputs.get(name, "") != "" for other in others)
        if usual and name not in case.inputs:
            raise ConfigError(f"Every other case has the input `{name}`. Give it with `--input '{name}=VALUE'`.")


def _as_stored(fields: dict[str, Any], columns: Mapping[str, str], rows: Sequence[Row]) -> dict[str, Any]:
    """The row under the file's own names: `columns`, undone."""
    theirs = {fold(ours): name for ours, name in columns.items()}
    spellings = {fold(name): name for row in rows[-1:] for name in row.values}
    stored: dict[str, Any] = {}
    for name, value in fields.items():
        column = theirs.get(fold(name), name)
        is_path = fold(name) in theirs and fold(column.partition(".")[0]) in (*spellings, *map(fold, RESERVED))
        head, *steps = column.split(".") if is_path else [column]
        key = spellings.get(fold(head), head)
        stored[key] = _placed(stored.get(key), steps, value)
    return stored


def _placed(holder: Any, steps: Sequence[str], value: Any) -> Any:
    if not steps:
        return value
    step, *rest = steps
    if not step.removeprefix("-").isdecimal():
        entries = holder if isinstance(holder, dict) else {}
        return entries | {step: _placed(entries.get(step), rest, value)}
    items, index = list(holder) if isinstance(holder, list) else [], int(step)
    items += [None] * (max(index + 1, -index) - len(items))
    items[index] = _placed(items[index], rest, value)
    return items


def _check_read_back(wanted: Case, case: Case) -> None:
    """A cell holds only text, and `columns` can give one column two meanings."""
    inputs = {fold(name): as_text(value) for name, value in case.inputs.items()}
    pairs: dict[str, tuple[Any, Any]] = {k: (as_text(v), inputs.get(fold(k))) for k, v in wanted.inputs.items()}
    pairs |= {"critical": (wanted.critical, case.critical), "graders": (wanted.graders, case.graders)}
    if wanted.expected is not None:
        is_scalar = not isinstance(wanted.expected, dict | list) and case.expected is not None
        pairs["expected"] = (
            (as_text(wanted.expected), as_text(case.expected)) if is_scalar else (wanted.expected, case.expected)
        )
    if wanted.category:
        pairs["category"] = fold(wanted.category), fold(case.category)
    for name, (meant, read) in pairs.items():
        if meant != read and not (isinstance(meant, str) and meant.replace("\r\n", "\n") == read):
            raise ConfigError(
                f"`{name}` would be read back as {read!r:.80}, not {meant!r:.80}. Change it, or {ELSEWHERE}"
            )


def _check_runs(case: Case, settings: SuiteSettings, project: Project, env: Mapping[str, str]) -> None:
    if not isinstance(settings.target, OutputsSettings):  # whose output for the case is yet to be made
        settings.target.build(project, env).prepare(case)
    grading = Grading(project, env)
    for grader in settings.graders:
        grading.share(grader)
    grading.for_case(case)


def _save(path: Path, content: bytes) -> None:
    mode = path.stat().st_mode if path.exists() else None
    write_atomically(path, content)
    if mode:
        path.chmod(mode)


def category_note(added: Added) -> str | None:
    """A misspelt category would leave the case alone in a slice of its own."""
    category, present = added.case.category, {case.category for case in added.others}
    if not present or fold(category) in map(fold, present):
        return None
    found = "It has no --category" if category == UNCATEGORIZED else f"It is the first case of `{category}`"
    return f"{found}. {suggest(category, present)}"

"""The cases of a suite, from all of its files."""

from collections.abc import Callable, Iterator, Sequence

from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.files.tables.row import Row
from evalfence.files.tables.source import TableSource
from evalfence.records.names import fold, variable_name
from evalfence.records.structs import replace
from evalfence.records.trials import RESERVED, USER_TURNS, Case
from evalfence.suite.cases.fields import Layout
from evalfence.suite.cases.identity import identify, unify_categories
from evalfence.suite.cases.logged import case_rows
from evalfence.suite.cases.turns import looks_like_a_script


def load_cases(
    sources: Sequence[TableSource],
    project: Project,
    results_in: Callable[[TableSource, Project], set[str]] = lambda *_: set(),
) -> tuple[list[Case], list[str]]:
    """The cases in file order, and warnings. There is at least one case, and ids are unique.

    `results_in` gives the columns of a source that hold a target's results, which are not inputs.
    """
    if not sources:
        raise ConfigError("`cases` names no file. Give it the path of a case file.")
    cases: list[Case] = []
    warnings: list[str] = []
    for source in sources:
        cases += _source_cases(source, project, results_in(source, project), warnings)
    unify_categories(cases)
    cases, repeats = identify(cases)
    return cases, warnings + repeats


def _source_cases(source: TableSource, project: Project, results: set[str], warnings: list[str]) -> list[Case]:
    cases = []
    layouts: dict[tuple[str, ...], Layout] = {}
    checked = {name.strip() for name in source.columns}  # a name in `columns` is meant
    row_warnings = []
    for row in case_rows(_with_case_columns(source, project), project):
        if results:
            row = replace(row, values={k: v for k, v in row.values.items() if variable_name(k) not in results})
        names = tuple(row.values)
        if not names:
            continue
        layout = layouts.get(names)
        if layout is None:
            layout = layouts[names] = Layout(row)
            warnings += _misspellings(row, layout, checked)
            checked.update(layout.inputs)
        if row.warning:
            row_warnings.append(row.warning)
        cases.append(layout.case(row))
    if not cases:
        raise ConfigError(
            f"{project.path_from_root(source.path)}: the file holds no cases. Add one. "
            "If it is a table with no header row, list the names of its columns in `header`."
        )
    warnings += row_warnings[:3]
    return cases


def _misspellings(row: Row, layout: Layout, checked: set[str]) -> Iterator[str]:
    """A warning for each input whose name is close to a reserved one, or that reads as a conversation's script."""
    for name in layout.inputs:
        if name in checked:
            continue
        meant = USER_TURNS if looks_like_a_script(row.values[layout.inputs[name]]) else layout.misspelling_of(name)
        if meant:
            yield (
                f"{row.where}: `{name}` is read as an input, so it is sent to the target. If you meant `{meant}`, "
                f"rename it. If it is an input, silence this warning with `columns: {{{name}: {name}}}`."
            )


def _with_case_columns(source: TableSource, project: Project) -> TableSource:
    """The source with its `columns` checked, and completed for a classifier."""
    columns = {fold(ours): fold(theirs) for ours, theirs in source.columns.items()}
    for ours, theirs in columns.items():
        if ours not in RESERVED and theirs == columns.get("expected"):
            raise ConfigError(
                f"{project.path_from_root(source.path)}: `columns` makes `{theirs}` both `expected` and the input "
                f"`{ours}`, so the target would be sent the answer. Remove one of them."
            )
    # A classifier's label is often its `category` column, which then serves as both.
    if columns.get("expected") == "category" and "category" not in columns:
        return source.model_copy(update={"columns": source.columns | {"category": "category"}})
    return source

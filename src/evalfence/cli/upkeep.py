"""The commands that set a suite up and keep its cases alive."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalfence.cli import options
from evalfence.cli.options import FILE
from evalfence.cli.suites import config_files, for_suite, names_several, require_placeholder, suite_name

if TYPE_CHECKING:
    from evalfence.report.views.doctor import Sections

_MOST_GROUPS = 100


@click.command()
@click.option("--tests", metavar="COMMAND", help="The command that runs your eval suite. [default: detected]")
@click.option("--runner", metavar="NAME", help="pytest, vitest, jest or promptfoo, if that command does not name it.")
@click.option("--model", metavar="PROVIDER/NAME", help="The model to test. [default: chosen by which API key is set]")
@click.option("--base-url", metavar="URL", help="The address of the model's server, if it is not the provider's own.")
@click.option("--api-key-env", metavar="NAME", help="The variable that holds its key, if not the provider's usual one.")
@click.option("--python", metavar="FILE.py:FUNCTION", help="Test this function of your app.")
@click.option("--action", metavar="OWNER/REPO@REF", help="Where the Action is hosted, for the workflow's `uses:` line.")
@click.option("--dir", "folder", metavar="FOLDER", help="Write a sample prompt and cases here. [default: evals]")
def init(**flags: Any) -> None:
    """Write a config and the workflows for your eval suite. Nothing is overwritten.

    It finds a suite in pytest, vitest, jest or promptfoo. Where there is none, it writes sample cases. With no key
    and no options, their target is a small starter program that needs neither.
    """
    from evalfence.authoring.init import Choices, installed_action, plan
    from evalfence.files.project import DEFAULT_CONFIG, Project
    from evalfence.report.text import for_log

    project = Project.at(Path())
    choices = Choices(**flags)
    choices.action = choices.action or installed_action()
    setup = plan(project, choices, os.environ)
    if setup.lacks_action and sys.stdin.isatty():
        question = "Where is the Action, as OWNER/REPO@REF? Leave it blank to fill it in later"
        choices.action = click.prompt(question, default="", show_default=False).strip()
        setup = plan(project, choices, os.environ)
    if choices.folder and setup.config not in setup.files:
        raise click.UsageError(f"{DEFAULT_CONFIG} is there already and names its own files, so leave out --dir.")
    if all(path.parent != project.root / ".github/workflows" for path in setup.files):
        options.refuse(flags, ["action"], "A workflow runs this suite already and is not changed")
    setup.write()
    lines = [*(f"Wrote {os.path.relpath(path)}" for path in setup.files), *setup.notes]
    if setup.steps:
        lines += ["", "Next:", *(f"  {number}. {step}" for number, step in enumerate(setup.steps, 1))]
    place = "Here" if setup.config.parent == project.folder else f"In {os.path.relpath(setup.config.parent)}/"
    lines += [
        "",
        f"{place}, `evalfence doctor` checks the set-up, and these try the gate:",
        "  evalfence run --out baseline.json",
        "  evalfence check --baseline baseline.json    # after an edit",
    ]
    click.echo(for_log("\n".join(lines)))


@click.command()
@options.configs
@click.option("--baseline", type=FILE, help="A stored run, to tell how flaky the suite is and what it costs.")
@click.option(
    "--catch",
    type=click.FloatRange(1, 100),
    metavar="POINTS",
    help="Say how many cases it takes to catch a drop of this many points out of 100.",
)
def doctor(config: tuple[str, ...], baseline: Path | None, catch: float | None) -> int:
    """Check the config, keys, imports and workflows, with no model call.

    Exits 2 when something would stop the gate.
    """
    from evalfence.report.render import doctor_terminal
    from evalfence.report.text import for_log
    from evalfence.report.views.doctor import count_of

    several = names_several(config)
    if several:
        require_placeholder({"baseline": baseline})
    files = config_files(config)
    stopped = 0
    for file in files:
        sections = _examine(file, baseline, catch)
        report = doctor_terminal(sections)
        click.echo(for_log(f"== {file}\n\n{report}\n") if several else report)
        if count_of("stop", sections):
            stopped += 1
    if several:
        click.echo(f"Suites with a problem that would stop the gate: {stopped} of {len(files)}.")
    return 2 if stopped else 0


def _examine(config: Path, baseline: Path | None, catch: float | None) -> "Sections":
    from evalfence.authoring.doctor.examine import examine
    from evalfence.errors import ConfigError
    from evalfence.files.run_file import load_run
    from evalfence.report.views.doctor import Diagnosis

    try:
        path = for_suite(baseline, suite_name(config))
        return examine(config, load_run(path) if path else None, catch and catch / 100, os.environ)
    except ConfigError as error:
        return {"Baseline": [Diagnosis("stop", str(error))]}


@click.command()
@click.argument("kind", type=click.Choice(["config", "judge"]), default="config")
def schema(kind: str) -> None:
    """Print the JSON Schema of the config, or of a judge's file."""
    from evalfence.authoring.schema import schema_text

    click.echo(schema_text(kind), nl=False)


@click.command()
@click.option(
    "--input", "inputs", multiple=True, metavar="NAME=VALUE", help="An input of the case. Repeat it for more."
)
@click.option("--expected", help="The right answer.")
@click.option("--category", metavar="NAME", help="The category that the case belongs to.")
@click.option("--id", metavar="ID", help="The case's name in reports. [default: a hash of the inputs]")
@click.option("--no-critical", is_flag=True, help="Make it an ordinary case, which cannot block alone.")
@click.option("--to", type=FILE, help="The case file, where the suite has several.")
@options.config
def add(config: Path, inputs: tuple[str, ...], no_critical: bool, to: Path | None, **flags: str | None) -> None:
    """Add a case that your app got wrong. It is critical, so it can block by itself.

    With no --input, the case is read from stdin as one JSON object.
    """
    import shlex

    from evalfence.authoring.add import add_case, category_note, locked
    from evalfence.records.names import fold
    from evalfence.records.trials import RESERVED
    from evalfence.report.text import for_log

    typed = options.pairs(inputs, "--input question=TEXT")
    for name in typed:
        if fold(name) in RESERVED:
            raise click.UsageError(
                f"`{name}` is a field of the case, so it cannot be an --input. "
                "Give it with its own option, or pipe the case in as JSON."
            )
    typed |= {name: value for name, value in flags.items() if value is not None}
    if inputs and _has_piped_text():
        raise click.UsageError("Give --input or pipe in a case, not both. In a loop that reads stdin, add </dev/null.")
    given = {} if inputs else _piped_case()
    if no_critical:
        given["critical"] = False
    with locked(config):
        added = add_case(config, given, typed, to, os.environ)
    case = added.case
    where = [] if config == Path("evalfence.yaml") else ["--config", str(config)]
    lines = [
        f"Added the {'critical case' if case.critical else 'case'} `{case.id}` at {case.where}.",
        category_note(added),
        "A new critical case that fails blocks its pull request, so send it with the fix." if case.critical else "",
        f"See what it gets: {shlex.join(['evalfence', 'run', *where, '--case', case.id])}",
    ]
    click.echo(for_log("\n".join(filter(None, lines))))


def _has_piped_text() -> bool:
    """Whether text is waiting on stdin. A caller may leave a pipe open and send nothing, so it does not wait."""
    import select

    with suppress(OSError):  # as on Windows, where only sockets can be polled
        waiting, _, _ = select.select([sys.stdin], [], [], 0)
        return bool(waiting) and not sys.stdin.isatty() and bool(os.read(sys.stdin.fileno(), 4096).strip())
    return False


def _piped_case() -> dict[str, Any]:
    from evalfence.files.tables.strict_json import parse_json
    from evalfence.files.text import decode

    text = "" if sys.stdin.isatty() else decode(sys.stdin.buffer.read(), "stdin")
    case = parse_json(text, "stdin", 1) if text.strip() else None
    if not isinstance(case, dict):
        raise click.UsageError(
            'Give --input NAME=VALUE, or pipe in one case, like {"input": "...", "expected": "..."}.'
        )
    return case


@click.command()
@click.argument("file", type=FILE)
@click.option("--count", type=click.IntRange(1), required=True, help="How many rows to take.")
@click.option("--out", type=FILE, required=True, help="A new .jsonl, .json, .yaml, .csv or .tsv file.")
@click.option(
    "--input", "inputs", multiple=True, metavar="COLUMN", help="A column that your app gets. Repeat it for more."
)
@click.option("--by", metavar="COLUMN", help="The column or dotted path that makes the groups. [default: category]")
@click.option("--seed", type=int, default=0, show_default=True, help="Another number draws another sample.")
@click.option(
    "--column", "columns", multiple=True, metavar="OURS=THEIRS", help="Rename a column, as in expected=answer."
)
@click.option("--rows", metavar="NAME", help="The key or the sheet that holds the rows.")
@click.option("--encoding", metavar="NAME", default="utf-8", show_default=True, help="The file's text encoding.")
def sample(file: Path, count: int, out: Path, inputs: tuple[str, ...], by: str | None, seed: int, **flags: Any) -> None:
    """Draw cases from a large export, so that every category gets in.

    Columns that are neither inputs nor fields of a case, such as user ids, are left out.
    """
    from evalfence.authoring.sample import draw
    from evalfence.files.tables.source import TableSource
    from evalfence.records.settings import validated
    from evalfence.records.wording import counted, name_list
    from evalfence.report.formats.terminal import aligned
    from evalfence.report.text import for_log, one_line

    given = flags | {"path": str(file), "columns": options.pairs(flags["columns"], "--column expected=answer")}
    drawn = draw(validated(TableSource.model_validate, given, lambda _: str(file)), count, out, by, seed, inputs)
    lines = ["The rows have no `category`, so this is a plain random sample. Name a column with --by."]
    if drawn.by:
        groups = sorted(drawn.available.items(), key=lambda group: (-group[1], group[0]))
        rows = [
            [one_line(name, 40) or "(none)", f"{drawn.taken[name]:,}", f"{available:,}"] for name, available in groups
        ]
        lines = list(aligned([[drawn.by, "Taken", "Of"], *rows[:_MOST_GROUPS]]))
        if len(rows) > _MOST_GROUPS:
            lines.append(f"and {len(rows) - _MOST_GROUPS:,} more")
    left_out = len(drawn.available) - len(drawn.taken)
    if left_out:
        lines.append(
            f"Warning: {counted(left_out, 'group')} got no row. Raise --count to {len(drawn.available):,} or more."
        )
    lines += [f"Warning: {one_line(warning, 1000)}" for warning in drawn.warnings[:5]]
    if drawn.left_out:
        lines.append(f"The inputs are {name_list(drawn.inputs, 25)}. Left out: {name_list(drawn.left_out, 25)}.")
    repeats = f" It left out {counted(drawn.repeats, 'repeated row')}." if drawn.repeats else ""
    lines.append(f"Wrote {drawn.taken.total():,} of {counted(drawn.available.total(), 'row')} to {out}.{repeats}")
    click.echo(for_log("\n".join(lines)))


COMMANDS = (init, doctor, schema, add, sample)

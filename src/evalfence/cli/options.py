"""The options that several commands share."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from evalfence.cli.suites import PLACEHOLDER, config_files

if TYPE_CHECKING:
    from evalfence.files.outputs import ReportKind
    from evalfence.pipeline.session import Options

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)
_POSITIVE = click.FloatRange(0, min_open=True)
REPORTS: dict["ReportKind", str] = {
    "json": "Write the result as JSON.",
    "markdown": "Write it as the pull request's comment.",
    "html": "Write it as one HTML file, with plots and every case.",
    "junit": "Write it as JUnit XML, for other CI systems.",
}
_TYPED_AS = {"cases": "--case", "categories": "--category", "shards": "a shard"}


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _one_config(context: click.Context, _: click.Parameter, pattern: str) -> Path:
    first, *others = config_files([pattern])
    if others:
        raise click.UsageError(f"--config matches {len(others) + 1} files, and `{context.info_name}` takes one.")
    return first


_config = partial(click.option, "--config", metavar="FILE", show_default=True)
config = _config(default="evalfence.yaml", callback=_one_config, help="The suite's config file.")
configs = _config(
    default=["evalfence.yaml"],
    multiple=True,
    help="The suite's config file. For several, repeat it or give a glob in quotes.",
)
calling = together(
    click.option(
        "--concurrency",
        type=click.IntRange(1, 512),
        help="The most calls to make at once. [default: adjusted automatically]",
    ),
    click.option("--no-cache", is_flag=True, help="Make every call again, without reading or writing the cache."),
)
running = together(
    click.option(
        "--trials",
        type=click.IntRange(1, 100),
        help="Run every case this many times. With 1, even a case whose score moved is not run again.",
    ),
    calling,
    click.option(
        "--max-cost", type=_POSITIVE, metavar="DOLLARS", help="Stop with an error before spending more than this."
    ),
    click.option("--max-minutes", type=_POSITIVE, metavar="MINUTES", help="Stop with an error after this long."),
)


def pairs(given: tuple[str, ...], example: str) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option."""
    found: dict[str, str] = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not (equals and name.strip()) or name.strip().lower() in map(str.lower, found):
            raise click.UsageError(f"Found `{text[:60]}`. Give each name once, with its value, as in `{example}`.")
        found[name.strip()] = value
    return found


def reports(*formats: "ReportKind") -> Callable[[F], F]:
    return together(*(click.option(f"--{name}", type=FILE, help=REPORTS[name]) for name in formats or REPORTS))


def refuse(flags: dict[str, Any], names: Iterable[str], reason: str) -> None:
    """Refuses those of the named options that were given, since they would have no effect."""
    given = [_typed_as(name) for name in names if flags.get(name)]
    if given:
        raise click.UsageError(f"{reason}, so leave out {' and '.join(given)}.")


def named_files(flags: dict[str, Any], but: str) -> dict[str, list[Path]]:
    """The files on the command line, by their option."""
    files = {}
    for name, value in flags.items():
        values = value if isinstance(value, tuple) else [value]
        if name != but:
            files[_typed_as(name)] = [each for each in values if isinstance(each, Path)]
    return files


def report_paths(flags: dict[str, Any]) -> dict["ReportKind", Path]:
    """The file of each report that was asked for, once it is known that it may be written."""
    from evalfence.files.outputs import check_output

    paths = {kind: flags[kind] for kind in REPORTS if flags.get(kind)}
    for kind, path in paths.items():
        if PLACEHOLDER in str(path):
            raise click.UsageError(f"One report covers every suite, so --{kind} cannot contain {PLACEHOLDER}.")
        check_output(f"--{kind}", path, kind, named_files(flags, but=kind))
    return paths


def _typed_as(name: str) -> str:
    return _TYPED_AS.get(name, f"--{name.replace('_', '-')}")


def run_options(flags: dict[str, Any]) -> "Options":
    from evalfence.clients.budget import Budget
    from evalfence.pipeline.session import Options
    from evalfence.report.progress import progress_display

    return Options(
        trials=flags.get("trials"),
        concurrency=flags.get("concurrency"),
        cache=not flags.get("no_cache"),
        budget=Budget(flags.get("max_cost"), flags.get("max_minutes")),
        progress=progress_display(),
    )

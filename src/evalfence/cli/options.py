"""The options that several commands share."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from evalfence.pipeline.session import Options

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)
_POSITIVE = click.FloatRange(0, min_open=True)
_REPORTS = {
    "json": "Write the result as JSON.",
    "markdown": "Write it as the pull request's comment.",
    "html": "Write it as one HTML file, with plots and every case.",
    "junit": "Write it as JUnit XML, for other CI systems.",
}


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


config = click.option("--config", type=FILE, default="evalfence.yaml", show_default=True, help="The suite's file.")
calling = together(
    click.option(
        "--concurrency",
        type=click.IntRange(1, 512),
        help="The most calls at once. [default: found as it runs]",
    ),
    click.option("--no-cache", is_flag=True, help="Ask everything anew, and leave the cache alone."),
)
running = together(
    config,
    click.option("--trials", type=click.IntRange(1, 100), help="Run every case this often. With 1, nothing is re-run."),
    calling,
    click.option("--max-cost", type=_POSITIVE, metavar="DOLLARS", help="Stop with an error before spending more."),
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


def reports(*formats: str) -> Callable[[F], F]:
    return together(*(click.option(f"--{name}", type=FILE, help=_REPORTS[name]) for name in formats or _REPORTS))


def report_paths(flags: dict[str, Any]) -> dict[str, Path]:
    """Returns the file of each report that was asked for, once it is deleted and known to be writable.

    Old reports go first, so that a failed command cannot leave an earlier "allow" to be read. A report or an --out that
    cannot be written is refused here, before any call is paid for.
    """
    from evalfence.files.text import check_writable, is_stream

    paths = {name: flags[name] for name in _REPORTS if flags.get(name)}
    files = {name: path.resolve() for name, path in flags.items() if isinstance(path, Path)}
    for name, path in paths.items():
        with suppress(OSError):
            if is_stream(path):
                continue
            for other, file in files.items():
                if other != name and file == files[name]:
                    raise click.UsageError(
                        f"--{name} and --{other} both name {path}. Give the report a file of its own."
                    )
            path.unlink()
    for path in filter(None, [*paths.values(), flags.get("out")]):
        check_writable(path)
    return paths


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

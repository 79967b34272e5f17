"""`evalfence view`, and the result that the other commands keep for it."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalfence.errors import ConfigError, EvalfenceError

if TYPE_CHECKING:
    from evalfence.report.document import Document


@click.command()
def view() -> None:
    """Open the last result in a browser.

    The result is that of the last run, check, merge, compare, experiment or calibrate in this repository.
    """
    from datetime import datetime

    from evalfence.files.text import write_atomically
    from evalfence.report.formats import html, stored

    path = _last_result()
    try:
        document = stored.loads(path.read_bytes())
    except (OSError, ValueError):
        raise ConfigError("There is no result to view. Run `evalfence run` or `evalfence check` here first.") from None
    page = path.with_suffix(".html")
    write_atomically(page, html.render(document))
    kept = datetime.fromtimestamp(path.stat().st_mtime)
    click.echo(f"The last result is from {kept:%Y-%m-%d} at {kept:%H:%M}.")
    open_in_browser(page.as_uri())


def open_in_browser(url: str) -> None:
    """Prints the address too, since there may be no browser, as over SSH."""
    import webbrowser

    click.echo(f"Opening {url}")
    if not webbrowser.open(url):
        click.echo("No browser could be started, so open that address yourself.")


def forget_last_result() -> None:
    """Called as a command starts, so that an earlier result cannot pass for its own if it fails."""
    path = _last_result()
    with suppress(OSError):
        path.unlink()
        path.with_suffix(".html").unlink()


def keep_last_result(document: Callable[[], "Document"]) -> None:
    """Keeps a result for `view`. Nobody can view it in CI, and a folder that cannot be written is no reason to fail."""
    from evalfence.files.text import write_atomically
    from evalfence.report.formats import stored

    if os.environ.get("CI"):
        return
    path = _last_result()
    with suppress(EvalfenceError):
        ignore_file = path.with_name(".gitignore")
        if not os.path.lexists(ignore_file):
            write_atomically(ignore_file, "*\n")
        write_atomically(path, stored.dumps(document()))
        if sys.stdout.isatty():
            click.secho("`evalfence view` opens the full report.", dim=True)


def _last_result() -> Path:
    from evalfence.files.project import Project

    return Project.at(Path()).root / ".evalfence" / "last.json"

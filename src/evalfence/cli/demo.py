"""The command that shows the gate at work."""

import shutil
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from evalfence.cli import options


@click.command()
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the demo's project in this folder, to try edits of your own. Nothing is overwritten.",
)
@options.reports()
def demo(folder: Path | None, **flags: Any) -> int:
    """See one edit allowed and one blocked, with no key and no network.

    The reports are those of the blocked edit.
    """
    from tempfile import TemporaryDirectory

    from evalfence.authoring.demo.story import next_check, play
    from evalfence.pipeline.blocking import wait_for

    with nullcontext(folder) if folder else TemporaryDirectory(prefix="evalfence-demo-") as place:
        wait_for(play(Path(place), options.report_paths(flags), click.echo))
    if folder:
        click.echo(f"\nNow edit extract.py in {folder}, and gate your change:\n  {_program()} {next_check(folder)}")
    else:
        click.echo("\nAdd --dir FOLDER to keep the project and try edits of your own.")
    return 0


def _program() -> str:
    """How to start evalfence from the user's shell, whose PATH may lack this environment."""
    import shlex

    return "evalfence" if shutil.which("evalfence") else f"{shlex.quote(Path(sys.executable).as_posix())} -m evalfence"

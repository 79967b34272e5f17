"""`evalfence label`."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalfence.cli.options import FILE

if TYPE_CHECKING:
    from evalfence.authoring.label_sample import Item
    from evalfence.authoring.label_session import LabelSession

_KEYS = "[p]ass  [f]ail  [s]kip  [u]ndo  [q]uit"
_ANSWERS = {"p": "pass", "f": "fail", "s": "skip", "u": "undo", "q": "quit"}


@click.command()
@click.argument("run", type=FILE)
@click.option(
    "--out",
    type=FILE,
    default="labels.jsonl",
    show_default=True,
    help="The file of labels. Each is saved as you give it, so you can stop and carry on later.",
)
@click.option("--count", type=click.IntRange(1), default=100, show_default=True, help="Stop at this many labels.")
@click.option("--browser", is_flag=True, help="Label on a page in your browser, which suits long outputs.")
def label(run: Path, out: Path, count: int, browser: bool) -> int:
    """Label a sample of a run's outputs as pass or fail, to calibrate a judge with."""
    from evalfence.authoring.label_sample import items_to_label
    from evalfence.authoring.label_session import LabelSession
    from evalfence.authoring.labelling import LabelsFile
    from evalfence.files.outputs import check_output
    from evalfence.files.run_file import load_run

    check_output("--out", out, "labels", {})
    labels = LabelsFile(out)
    session = LabelSession(items_to_label(load_run(run)), labels, count)
    if browser and session.current:
        _label_in_browser(session)
    else:
        _label_in_terminal(session)
    _sum_up(session)
    return 0


def _label_in_browser(session: "LabelSession") -> None:
    import asyncio
    from contextlib import suppress
    from threading import Thread

    from evalfence.authoring.label_server import serve
    from evalfence.cli.viewing import open_in_browser

    def on_ready(url: str) -> None:
        # Some browsers' commands return only when they are closed.
        Thread(target=open_in_browser, args=[url], daemon=True).start()

    click.echo("Each label is saved as you give it. To stop, press q on the page or Ctrl-C here.")
    with suppress(KeyboardInterrupt):
        asyncio.run(serve(session, on_ready))


def _label_in_terminal(session: "LabelSession") -> None:
    while session.current:
        _show(session.current, session.position)
        answer = _ask_answer()
        reason = _ask_reason() if answer == "fail" else ""
        if answer == "quit" or reason is None:
            return
        session.answer(answer, reason)


def _show(item: "Item", position: str) -> None:
    from evalfence.report.text import for_log
    from evalfence.report.views.labelling import labelling_sections

    case = item.case
    click.secho(for_log(f"\n{position}: {case.id} ({case.category})"), bold=True)
    for fields in labelling_sections(case, item.output, item.result).values():
        for field in fields:
            click.secho(for_log(f"{field.label}:"), fg="cyan")
            click.echo("  " + for_log(field.text).rstrip("\n").replace("\n", "\n  "))


def _ask_answer() -> str:
    while True:
        click.echo(f"{_KEYS} ", nl=False)
        try:
            key = click.getchar() if sys.stdin.isatty() else (sys.stdin.readline() or "q").strip()
        except (EOFError, KeyboardInterrupt):
            key = "q"
        click.echo(key if key.isprintable() else "")
        if key.lower() in _ANSWERS:
            return _ANSWERS[key.lower()]


def _ask_reason() -> str | None:
    """Asks why the output fails. None means that the person has quit."""
    try:
        return str(click.prompt("Why does it fail", prompt_suffix="? ")).strip()
    except click.Abort:
        return None


def _sum_up(session: "LabelSession") -> None:
    from evalfence.report.text import for_log, one_line

    labels = session.labels
    click.echo(f"\n{session.tally}")
    groups = labels.reasons()
    if groups:
        click.echo("Why outputs fail. The commonest reasons belong in the rubric:")
    for group in groups:
        wordings = "; ".join(text for text, _ in Counter(group).most_common(3))
        click.echo(for_log(f"{len(group):5}  {one_line(wordings)}"))
    if labels.rows:
        click.echo(f"Next: evalfence calibrate JUDGE --labels {labels.path} --test")
        click.echo("JUDGE stands for your judge's file. To work on the rubric first, leave out --test.")

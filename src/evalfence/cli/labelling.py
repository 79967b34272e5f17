"""`evalfence label`."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalfence.cli.options import FILE

if TYPE_CHECKING:
    from evalfence.authoring.label_sample import Item
    from evalfence.authoring.labelling import LabelsFile

_KEYS = "[p]ass  [f]ail  [s]kip  [u]ndo  [q]uit"


@click.command()
@click.argument("run", type=FILE)
@click.option("--out", type=FILE, default="labels.jsonl", show_default=True, help="Saved as you go, and resumed.")
@click.option("--count", type=click.IntRange(1), default=100, show_default=True, help="Stop at this many labels.")
def label(run: Path, out: Path, count: int) -> int:
    """Label a sample of a run's outputs as pass or fail, to calibrate a judge with."""
    from evalfence.authoring.label_sample import items_to_label
    from evalfence.authoring.labelling import LabelsFile
    from evalfence.files.outputs import check_output
    from evalfence.files.run_file import load_run

    check_output("--out", out, "labels", {})
    labels = LabelsFile(out)
    done = {str(row.get("id")) for row in labels.rows}
    waiting = [item for item in reversed(items_to_label(load_run(run))) if item.id not in done]
    answered: list[Item] = []
    while waiting and len(labels.rows) < count:
        item = waiting.pop()
        _show(item, f"{len(labels.rows) + 1} of {min(count, len(labels.rows) + len(waiting) + 1)}")
        key = _ask_key()
        reason = _ask_reason() if key == "f" else ""
        if key == "q" or reason is None:
            break
        if key == "u":
            waiting.append(item)
            if answered:
                labels.undo()
                waiting.append(answered.pop())
        elif key != "s":
            labels.add(item, "pass" if key == "p" else "fail", reason)
            answered.append(item)
    _sum_up(labels, out)
    return 0


def _show(item: "Item", position: str) -> None:
    from evalfence.records.names import as_text
    from evalfence.report.text import for_log

    case = item.case
    click.secho(for_log(f"\n{position}: {case.id} ({case.category})"), bold=True)
    expected = [] if case.expected is None else [("expected", case.expected)]
    for name, value in [*case.inputs.items(), *expected, *item.result.items(), ("output", item.output)]:
        click.secho(for_log(f"{name}:"), fg="cyan")
        click.echo("  " + for_log(as_text(value)).replace("\n", "\n  "))


def _ask_key() -> str:
    while True:
        click.echo(f"{_KEYS} ", nl=False)
        try:
            key = click.getchar() if sys.stdin.isatty() else (sys.stdin.readline() or "q").strip()
        except (EOFError, KeyboardInterrupt):
            key = "q"
        click.echo(key if key.isprintable() else "")
        if key.lower() in tuple("pfsuq"):
            return key.lower()


def _ask_reason() -> str | None:
    """Asks why the output fails. None means that the person has quit."""
    try:
        return str(click.prompt("Why does it fail", prompt_suffix="? ")).strip()
    except click.Abort:
        return None


def _sum_up(labels: "LabelsFile", out: Path) -> None:
    from evalfence.report.text import for_log, one_line

    counts = Counter(str(row.get("label")) for row in labels.rows)
    click.echo(f"\n{out} holds {counts['pass']} passes and {counts['fail']} fails.")
    if groups := labels.reasons():
        click.echo("Why outputs fail. The commonest reasons belong in the rubric:")
    for group in groups:
        wordings = "; ".join(text for text, _ in Counter(group).most_common(3))
        click.echo(for_log(f"{len(group):5}  {one_line(wordings)}"))
    if labels.rows:
        click.echo(f"Next: evalfence calibrate JUDGE --labels {out} --test")
        click.echo("To work on the rubric first, leave out --test.")

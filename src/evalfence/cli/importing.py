"""The command that converts another tool's suite."""

from pathlib import Path

import click


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Write the suite in this folder. Nothing is overwritten.",
)
@click.option("--partial", is_flag=True, help="Convert what can be converted, even where the rest is lost.")
def import_suite(file: Path, folder: Path, partial: bool) -> None:
    """Convert a promptfoo config or test file.

    Where a conversion would lose anything, the suite that is written runs promptfoo itself.
    """
    from evalfence.integrations.promptfoo.convert import NOTES, convert
    from evalfence.records.wording import counted
    from evalfence.report.text import for_log

    conversion = convert(file, folder, partial)
    conversion.write(folder)
    written = [f"  {folder / name}" for name in conversion.files]
    notes = [f"  {note}" for note in conversion.notes]
    if conversion.cases is None:
        lines = ["Wrote a suite that runs promptfoo itself, so nothing is lost:", *written, ""]
        lines += ["A conversion would have lost or changed these. To convert anyway, add --partial.", *notes]
    else:
        lines = [f"Converted {counted(conversion.cases)}, and wrote:", *written, ""]
        if notes:
            lines += [f"Not converted, or changed (also in {folder / NOTES}):", *notes]
        else:
            lines.append("Every assertion was converted.")
    click.echo(for_log("\n".join(lines)))

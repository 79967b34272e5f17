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
def import_suite(file: Path, folder: Path) -> None:
    """Convert a promptfoo config or test file, and list what could not be converted."""
    from evalfence.integrations.promptfoo.convert import NOTES, convert
    from evalfence.records.wording import counted
    from evalfence.report.text import for_log

    conversion = convert(file)
    conversion.write(folder)
    lines = [f"Converted {counted(conversion.cases)}, and wrote:", *(f"  {folder / name}" for name in conversion.files)]
    if conversion.notes:
        lines += ["", f"Not converted, or changed (also in {folder / NOTES}):", *(f"  {n}" for n in conversion.notes)]
    else:
        lines += ["", "Every assertion was converted."]
    click.echo(for_log("\n".join(lines)))

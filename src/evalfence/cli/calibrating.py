"""The command that measures a judge."""

from pathlib import Path
from typing import Any

import click

from evalfence.cli import options
from evalfence.cli.options import FILE
from evalfence.cli.viewing import forget_last_result, keep_last_result


@click.command()
@click.argument("judge", type=FILE)
@click.option("--labels", type=FILE, help="People's labels: a table with `output`, `label` and the rubric's inputs.")
@click.option("--column", "columns", multiple=True, metavar="OURS=THEIRS", help="Rename a column, as in label=human.")
@click.option("--test", is_flag=True, help="Run the final test, and write the record that lets the judge count.")
@click.option("--probes", is_flag=True, help="Make more calls, to see if the judge favours padding or wavers.")
@click.option("--recheck", is_flag=True, help="Check whether the judge has drifted since it was calibrated.")
@options.calling
@click.option("--json", type=FILE, help="Write the result as JSON.")
@click.option("--markdown", type=FILE, help="Write it as Markdown.")
@click.option("--html", type=FILE, help="Write it as one HTML file, with a grid of labels against verdicts.")
def calibrate(judge: Path, labels: Path | None, columns: tuple[str, ...], **flags: Any) -> int:
    """Measure a judge against people's labels.

    Exits 1 when --test finds that the judge may not count, or --recheck that it has drifted.
    """
    from evalfence.files.project import Project
    from evalfence.files.tables.source import TableSource
    from evalfence.pipeline import calibrate as measuring
    from evalfence.pipeline.blocking import wait_for
    from evalfence.pipeline.calibrate_recheck import recheck
    from evalfence.records.settings import validated
    from evalfence.report import render as report
    from evalfence.report.render import write_reports
    from evalfence.report.views.calibration import calibration_document, recheck_document

    if flags["recheck"] and (columns or flags["test"] or flags["probes"]):
        raise click.UsageError("--recheck uses the calibration record, so leave out --column, --test and --probes.")
    if not (flags["recheck"] or labels):
        raise click.UsageError("Give --labels FILE. `evalfence label` makes one.")
    project = Project.at(Path())
    name = judge.as_posix()
    labels_path = labels.as_posix() if labels else None
    paths = options.report_paths(flags)
    run_options = options.run_options(flags)
    forget_last_result()
    if flags["recheck"]:
        rechecked = wait_for(recheck(name, project, run_options, labels_path))
        write_reports(report.recheck_reports(rechecked), paths)
        click.echo(report.recheck_terminal(rechecked))
        keep_last_result(lambda: recheck_document(rechecked))
        return rechecked.exit_code
    source = validated(
        TableSource.model_validate,
        {"path": labels_path, "columns": options.pairs(columns, "--column label=human")},
        lambda _: "--column",
    )
    result = wait_for(
        measuring.calibrate(name, source, project, run_options, test=flags["test"], probe=flags["probes"])
    )
    write_reports(report.calibration_reports(result), paths)
    click.echo(report.calibration_terminal(result))
    keep_last_result(lambda: calibration_document(result))
    return result.exit_code

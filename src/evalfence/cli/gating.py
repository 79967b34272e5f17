"""The commands that record runs and decide on them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalfence.cli import options
from evalfence.cli.options import FILE

if TYPE_CHECKING:
    from evalfence.gate.verdict import Verdict

_accept = click.option("--accept", metavar="WHO", help="Let a block through, in this person's name.")


@click.command()
@click.option("--out", type=FILE, help="Where to store the run.")
@click.option("--previous", type=FILE, help="The last baseline: reuse its answers and carry its history forward.")
@options.running
@options.reports()
def run(config: Path, out: Path | None, previous: Path | None, **flags: Any) -> int:
    """Record a run that can serve as a baseline."""
    from evalfence.config.suite import load_suite
    from evalfence.pipeline.blocking import wait_for
    from evalfence.pipeline.record import record
    from evalfence.records.run_file import load_run, save_run
    from evalfence.report.files import write_reports
    from evalfence.report.terminal import recorded
    from evalfence.report.view import Setting, View

    paths, suite = options.report_paths(flags), load_suite(config, os.environ)
    verdict = wait_for(record(suite, options.run_options(flags), load_run(previous) if previous else None))
    if out and verdict.candidate:
        save_run(verdict.candidate, out)
    view = View(verdict, Setting(side="Score"))
    write_reports(view, paths)
    click.echo(recorded(view, out))
    return 0


@click.command()
@click.option("--baseline", type=FILE, help="A run that `evalfence run` stored.")
@click.option("--base", metavar="REF", help="Evaluate this git ref as the baseline. [default: the main branch]")
@click.option("--out", type=FILE, help="Store this side's run too.")
@_accept
@options.running
@options.reports()
def check(config: Path, baseline: Path | None, base: str | None, out: Path | None, **flags: Any) -> int:
    """Gate the working tree against a baseline."""
    from evalfence.config.suite import load_suite
    from evalfence.pipeline.base import check_against
    from evalfence.pipeline.blocking import wait_for
    from evalfence.records.run_file import load_run, save_run

    if baseline and base:
        raise click.UsageError("Give --baseline or --base, not both.")
    paths, suite = options.report_paths(flags), load_suite(config, os.environ)
    verdict = wait_for(check_against(suite, load_run(baseline) if baseline else base, options.run_options(flags)))
    if out and verdict.candidate:
        save_run(verdict.candidate, out)
    return deliver(verdict, paths, flags["accept"])


@click.command()
@click.argument("baseline", type=FILE)
@click.argument("candidate", type=FILE)
@_accept
@options.reports()
def compare(baseline: Path, candidate: Path, **flags: Any) -> int:
    """Decide on two stored runs, with no calls."""
    from evalfence.pipeline import check
    from evalfence.records.run_file import load_run

    paths = options.report_paths(flags)
    return deliver(check.compare(load_run(baseline), load_run(candidate)), paths, flags["accept"])


def deliver(verdict: "Verdict", paths: dict[str, Path], accepted_by: str | None) -> int:
    from evalfence.report.files import write_reports
    from evalfence.report.terminal import terminal
    from evalfence.report.view import Setting, View

    if accepted_by:
        verdict.accept(accepted_by)
    view = View(verdict, Setting(accept_with="add `--accept YOUR_NAME`", side="This change"))
    write_reports(view, paths)
    click.echo(terminal(view))
    return verdict.exit_code


COMMANDS = (run, check, compare)

"""Runs a gating command on one suite, and writes the result to the screen and to files."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import click

from evalfence.cli.options import named_files, refuse, report_paths, run_options
from evalfence.cli.suites import for_suite
from evalfence.cli.viewing import forget_last_result, keep_last_result
from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.files.outputs import Kind, check_output, holds, same_file, write_output
from evalfence.files.run_file import load_run, save_run
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.baseline.local import check_against
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import compare
from evalfence.pipeline.discovery import with_cases
from evalfence.pipeline.estimate import Estimate, estimate, estimate_check
from evalfence.pipeline.record import record
from evalfence.pipeline.session import Options
from evalfence.pipeline.shards import check_complete, parse_shard, run_shard
from evalfence.records.run import Run
from evalfence.records.structs import replace
from evalfence.records.trials import TRIALS
from evalfence.records.wording import counted
from evalfence.report.data.summary import as_json, bill_summary
from evalfence.report.render import (
    recorded,
    terminal,
    verdict_reports,
    write_reports,
)
from evalfence.report.views.check import verdict_page
from evalfence.report.views.spend import spend_text
from evalfence.report.views.verdict import Setting, View
from evalfence.suite.load import Suite, load_suite

Command = Literal["run", "check"]

SETTINGS = {"run": Setting(side="Score"), "check": Setting(accept_with="add `--accept YOUR_NAME`", side="This change")}


class Invocation:
    """One gating command on one suite. The methods that are named for a command return its exit code."""

    def __init__(self, flags: dict[str, Any], options: Options | None = None) -> None:
        """`options` are those of a command that runs other suites too, within the same budget."""
        self._flags = flags
        self._paths = report_paths(flags)
        self._options = options or run_options(flags)

    @cached_property
    def suite(self) -> Suite:
        return load_suite(self._flags["config"], os.environ)

    def path(self, option: Literal["baseline", "out"]) -> Path | None:
        """The file that the option names for this suite."""
        return for_suite(self._flags.get(option), self.suite.settings.name)

    @cached_property
    def _baseline(self) -> Run | None:
        path = self.path("baseline")
        return load_run(path) if path else None

    def gate(self, command: Command) -> int:
        """`run` or `check`."""
        if self._flags.get("dry_run"):
            self._write_json(self.dry_run(command))
            return 0
        if self._flags.get("shard"):
            return self._run_shard(command)
        forget_last_result()
        return self._report(command, self.evaluate(command))

    def merge(self, shards: Sequence[Path]) -> int:
        runs = [load_run(path) for path in shards]
        self._options = replace(self._options, shards=runs)
        command = check_complete(runs).command
        if command == "run":
            refuse(self._flags, ["base", "accept"], "These shards were made by `run`, which gives no verdict")
        return self.gate(command)

    def compare(self, baseline: Path, candidate: Path) -> int:
        forget_last_result()
        return self._report("check", self._check_view(compare(load_run(baseline), load_run(candidate))))

    def evaluate(self, command: Command) -> View:
        """Runs the whole suite, and stores the run."""
        # `run` takes over the baseline's history, so it alone may put the new baseline in the old one's place.
        out = self._out_path("run", may_replace_baseline=command == "run")
        if command == "run":
            view = View(wait_for(record(self.suite, self._options, self._baseline)), SETTINGS["run"])
        else:
            against = self._baseline or self._flags["base"]
            view = self._check_view(wait_for(check_against(self.suite, against, self._options)))
        baseline = self.path("baseline")
        if out and baseline and same_file(out, baseline) and view.verdict.verdict == "error":
            raise CannotEvaluate(f"{view.reasons[0]} So {out} was kept as it is.")
        if out and command == "check" and view.verdict.verdict == "error" and holds(out, "run"):
            click.echo(f"{out} was kept as it is, since this check could not evaluate.", err=True)
        elif out and view.verdict.candidate:
            save_run(view.verdict.candidate, out)
        return view

    def show(self, command: Command, view: View) -> int:
        """Prints the result, and returns its exit code."""
        if command == "run":
            click.echo(recorded(view, self.path("out")))
            return 0
        click.echo(terminal(view))
        return view.verdict.exit_code

    def dry_run(self, command: Command) -> dict[str, Any]:
        """Prints the estimate, and returns its figures."""
        suite = self._with_cases(may_run=False)
        if command == "run":
            return self._show_estimate(estimate(suite, self._options, TRIALS, self._baseline))
        planned = estimate_check(suite, self._options, self._baseline or self._flags["base"])
        return self._show_estimate(planned, " A case whose score moves is run again, which adds calls.")

    def _with_cases(self, may_run: bool) -> Suite:
        suite = wait_for(with_cases(self.suite, self._options, self._baseline, may_run))
        if not suite.entries:
            raise ConfigError("These tests can be counted only by running them. Name an earlier run with --baseline.")
        return suite

    def _report(self, command: Command, view: View) -> int:
        write_reports(verdict_reports(view), self._paths)
        code = self.show(command, view)
        keep_last_result(lambda: verdict_page(View(view.verdict, view.setting.for_last_result())))
        return code

    def _show_estimate(self, planned: Estimate, caveat: str = "") -> dict[str, Any]:
        bill = planned.bill
        judging = f", and up to {spend_text(bill.judge, 'judge call')}" if bill.judge.calls else ""
        saved = f" {counted(planned.saved, 'trial')} need no call." if planned.saved else ""
        click.echo(f"Dry run, with no verdict: {spend_text(bill.target, 'call')}{judging}.{saved}{caveat}")
        return {"dry_run": True, "saved": planned.saved, **bill_summary(bill)}

    def _write_json(self, figures: dict[str, Any]) -> None:
        if "json" in self._paths:
            write_output(self._paths["json"], "json", as_json(figures))

    def _run_shard(self, command: Command) -> int:
        shard = parse_shard(self._flags["shard"], command)
        out = self._out_path("shard")
        if not out:
            raise click.UsageError("A shard gives no verdict. Store it with --out, then use `evalfence merge`.")
        run = wait_for(run_shard(self.suite, shard, self._options, self._baseline))
        save_run(run, out)
        click.echo(f"Stored {run.partial}, {counted(len(run.cases))}, in {out}. `evalfence merge` gives the verdict.")
        return 0

    def _check_view(self, verdict: Verdict) -> View:
        if self._flags["accept"]:
            verdict = verdict.accepted(self._flags["accept"])
        return View(verdict, SETTINGS["check"])

    def _out_path(self, kind: Kind, may_replace_baseline: bool = False) -> Path | None:
        """The file for --out, once it is known that it may be written."""
        out = self.path("out")
        if out:
            baseline = None if may_replace_baseline else self.path("baseline")
            check_output("--out", out, kind, named_files(self._flags | {"baseline": baseline}, but="out"))
        return out

"""Runs a gating command from its flags, and writes the result to the screen and to files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import click

from evalfence.cli.options import report_paths, run_options
from evalfence.files.run_file import load_run, save_run
from evalfence.files.text import write_atomically
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.baseline.local import check_against
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import compare
from evalfence.pipeline.estimate import Estimate, estimate, estimate_check
from evalfence.pipeline.experiment import experiment
from evalfence.pipeline.record import record
from evalfence.pipeline.shards import check_complete, parse_shard, run_shard
from evalfence.records.run import Run
from evalfence.records.trials import TRIALS
from evalfence.records.wording import counted
from evalfence.report.data.summary import as_json, bill_summary
from evalfence.report.render import (
    experiment_reports,
    experiment_terminal,
    recorded,
    terminal,
    verdict_reports,
    write_reports,
)
from evalfence.report.views.spend import spend_text
from evalfence.report.views.verdict import Setting, View
from evalfence.suite.load import Suite, load_suite


class Invocation:
    """One gating command. Each public method does a command's work, and returns its exit code."""

    def __init__(self, flags: dict[str, Any]) -> None:
        if flags.get("baseline") and flags.get("base"):
            raise click.UsageError("Give --baseline or --base, not both.")
        self._flags = flags
        self._paths = report_paths(flags)
        self._options = run_options(flags)

    @cached_property
    def _suite(self) -> Suite:
        return load_suite(self._flags["config"], os.environ)

    @cached_property
    def _baseline(self) -> Run | None:
        path = self._flags["baseline"]
        return load_run(path) if path else None

    def run(self) -> int:
        if self._flags.get("dry_run"):
            return self._report_estimate(estimate(self._suite, self._options, TRIALS, self._baseline))
        if self._flags.get("shard"):
            return self._run_shard("run")
        view = View(wait_for(record(self._suite, self._options, self._baseline)), Setting(side="Score"))
        self._store(view)
        click.echo(recorded(view, self._flags["out"]))
        return 0

    def check(self) -> int:
        against = self._baseline or self._flags["base"]
        if self._flags.get("dry_run"):
            planned = estimate_check(self._suite, self._options, against)
            return self._report_estimate(planned, " Cases that move are run again, which usually adds a third.")
        if self._flags.get("shard"):
            return self._run_shard("check")
        return self._report_verdict(wait_for(check_against(self._suite, against, self._options)))

    def merge(self, shards: Sequence[Path]) -> int:
        runs = [load_run(path) for path in shards]
        self._options = replace(self._options, shards=runs)
        if check_complete(runs).command == "run":
            return self.run()
        return self.check()

    def compare(self, baseline: Path, candidate: Path) -> int:
        return self._report_verdict(compare(load_run(baseline), load_run(candidate)))

    def experiment(self, models: Sequence[str], prompts: Sequence[Path]) -> int:
        names = [os.path.relpath(path, self._suite.project.folder) for path in prompts]
        judge = self._flags["judge"] and os.path.relpath(self._flags["judge"], self._suite.project.folder)
        result = wait_for(experiment(self._suite, models, names, self._baseline, self._options, judge))
        write_reports(experiment_reports(result, Setting()), self._paths)
        click.echo(experiment_terminal(result, Setting()))
        return result.exit_code

    def _report_estimate(self, planned: Estimate, caveat: str = "") -> int:
        bill = planned.bill
        if "json" in self._paths:
            write_atomically(
                self._paths["json"], as_json({"dry_run": True, "saved": planned.saved, **bill_summary(bill)})
            )
        judging = f", and up to {spend_text(bill.judge, 'judge call')}" if bill.judge.calls else ""
        saved = f" {counted(planned.saved, 'trial')} need no call." if planned.saved else ""
        click.echo(f"Dry run, with no verdict: {spend_text(bill.target, 'call')}{judging}.{saved}{caveat}")
        return 0

    def _run_shard(self, command: Literal["run", "check"]) -> int:
        shard = parse_shard(self._flags["shard"], command)
        out = self._flags["out"]
        if not out:
            raise click.UsageError("A shard gives no verdict. Store it with --out, then use `evalfence merge`.")
        run = wait_for(run_shard(self._suite, shard, self._options, self._baseline))
        save_run(run, out)
        click.echo(f"Stored {run.partial}, {counted(len(run.cases))}, in {out}. `evalfence merge` gives the verdict.")
        return 0

    def _report_verdict(self, verdict: Verdict) -> int:
        if self._flags["accept"]:
            verdict = verdict.accepted(self._flags["accept"])
        view = View(verdict, Setting(accept_with="add `--accept YOUR_NAME`", side="This change"))
        self._store(view)
        click.echo(terminal(view))
        return verdict.exit_code

    def _is_baseline(self, path: Path) -> bool:
        return self._baseline is not None and path.resolve() == self._flags["baseline"].resolve()

    def _store(self, view: View) -> None:
        out = self._flags.get("out")
        # A check that could not evaluate may hold no scores, and must not take a good run's place.
        if out and view.verdict.candidate and not (view.verdict.verdict == "error" and self._is_baseline(out)):
            save_run(view.verdict.candidate, out)
        write_reports(verdict_reports(view), self._paths)

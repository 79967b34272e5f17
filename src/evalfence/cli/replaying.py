"""`run` and `check` with --case or --category."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import click

from evalfence.cli.invocation import Invocation
from evalfence.errors import ConfigError
from evalfence.files.run_file import load_run, save_run
from evalfence.files.text import is_stream, write_atomically
from evalfence.gate.verdict import EXIT_CODES
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.estimate import estimate
from evalfence.pipeline.replay import replay, replay_against_ref, select_cases
from evalfence.records.trials import TRIALS
from evalfence.report.data.summary import as_json, replay_summary
from evalfence.report.render import replay_terminal


class Replaying(Invocation):
    """Runs the chosen cases and shows them, with no verdict."""

    def __init__(self, flags: dict[str, Any]) -> None:
        super().__init__(flags)
        for name in (*self._paths, "accept", "shard"):
            if name != "json" and flags.get(name):
                raise click.UsageError(f"--case and --category give no verdict, so they take no --{name}.")
        out = flags["out"]
        if out and os.path.lexists(out) and not (is_stream(out) or _is_replay(out)):
            raise ConfigError(f"{out} is there already, and part of a suite may not replace it. Give --out a new name.")

    def run(self) -> int:
        return self._replay("run")

    def check(self) -> int:
        return self._replay("check")

    def _replay(self, command: Literal["run", "check"]) -> int:
        flags = self._flags
        suite = self._suite
        baseline = self._baseline
        entries = select_cases(suite, flags["cases"], flags["categories"])
        by_ref = command == "check" and not baseline
        if flags["dry_run"]:
            planned = estimate(replace(suite, entries=entries), self._options, TRIALS, baseline)
            return self._report_estimate(planned, " The base takes up to as many again." if by_ref else "")
        if by_ref:
            result = wait_for(replay_against_ref(suite, entries, flags["base"], self._options))
        else:
            result = wait_for(replay(suite, entries, baseline, self._options))
        if flags["out"]:
            save_run(result.run, flags["out"])
        if "json" in self._paths:
            write_atomically(self._paths["json"], as_json(replay_summary(result)))
        click.echo(replay_terminal(result))
        if command == "check":
            click.echo(f"No verdict, so the exit code is 3: this was {result.run.partial}. The gate needs them all.")
        else:
            click.echo(f"This was {result.run.partial}, which cannot be a baseline.")
        unscored = any(entry.score() is None for entry in result.run.cases)
        return EXIT_CODES["error"] if command == "check" or unscored else 0


def _is_replay(path: Path) -> bool:
    try:
        run = load_run(path)
    except ConfigError:
        return False
    return bool(run.partial and not run.shard)

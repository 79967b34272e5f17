"""`run` and `check` with --case or --category."""

import click

from evalfence.cli.invocation import Command, Invocation
from evalfence.files.run_file import save_run
from evalfence.gate.verdict import EXIT_CODES
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.estimate import estimate
from evalfence.pipeline.replay import replay, replay_against_ref, select_cases
from evalfence.records.structs import replace
from evalfence.records.trials import TRIALS
from evalfence.report.data.summary import replay_summary
from evalfence.report.render import replay_terminal


class Replaying(Invocation):
    """Runs the chosen cases and shows them, with no verdict."""

    def gate(self, command: Command) -> int:
        flags = self._flags
        baseline = self._baseline
        suite = self._with_cases(may_run=not flags["dry_run"])
        entries = select_cases(suite, flags["cases"], flags["categories"])
        by_ref = command == "check" and not baseline
        if flags["dry_run"]:
            planned = estimate(replace(suite, entries=entries), self._options, TRIALS, baseline)
            caveat = " Running them on the base may take as many calls again." if by_ref else ""
            self._write_json(self._show_estimate(planned, caveat))
            return 0
        out = self._out_path("replay")
        if by_ref:
            result = wait_for(replay_against_ref(suite, entries, flags["base"], self._options))
        else:
            result = wait_for(replay(suite, entries, baseline, self._options))
        if out:
            save_run(result.run, out)
        self._write_json(replay_summary(result))
        click.echo(replay_terminal(result))
        if command == "check":
            click.echo(f"This was {result.run.partial}. A verdict needs every case, so the exit code is 3.")
        else:
            click.echo(f"This was {result.run.partial}, which cannot be a baseline.")
        unscored = any(entry.score() is None for entry in result.run.cases)
        return EXIT_CODES["error"] if command == "check" or unscored else 0

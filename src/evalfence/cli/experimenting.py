"""`evalfence experiment`."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from evalfence.cli.invocation import Invocation
from evalfence.cli.viewing import forget_last_result, keep_last_result
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.experiment import experiment
from evalfence.report.render import experiment_reports, experiment_terminal, write_reports
from evalfence.report.views.experiment import experiment_page
from evalfence.report.views.verdict import Setting


class Experimenting(Invocation):
    """Runs the suite with other models or prompts, and shows which to choose."""

    def experiment(self, models: Sequence[str], prompts: Sequence[Path]) -> int:
        forget_last_result()
        names = [os.path.relpath(path, self.suite.project.folder) for path in prompts]
        judge = self._flags["judge"] and os.path.relpath(self._flags["judge"], self.suite.project.folder)
        result = wait_for(experiment(self.suite, models, names, self._baseline, self._options, judge))
        write_reports(experiment_reports(result, Setting()), self._paths)
        click.echo(experiment_terminal(result, Setting()))
        keep_last_result(lambda: experiment_page(result, Setting().for_last_result()))
        return result.exit_code

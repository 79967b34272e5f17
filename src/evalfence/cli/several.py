"""`run` and `check` on several suites, one after another."""

from pathlib import Path
from typing import Any

import click

from evalfence.cli.invocation import SETTINGS, Command, Invocation
from evalfence.cli.options import REPORTS, refuse, report_paths, run_options
from evalfence.cli.suites import config_files, for_suite, require_placeholder, suite_name
from evalfence.cli.viewing import forget_last_result, keep_last_result
from evalfence.errors import ConfigError, EvalfenceError
from evalfence.files.outputs import same_file, write_output
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.stops import stopped_by
from evalfence.records.wording import counted, name_list
from evalfence.report.data.summary import as_json
from evalfence.report.render import write_reports
from evalfence.report.suites import suites_reports, suites_terminal
from evalfence.report.text import for_log
from evalfence.report.views.suites import suites_page
from evalfence.report.views.verdict import View


def gate_several(command: Command, flags: dict[str, Any]) -> int:
    """Runs every suite, also after one has failed, and returns the highest of their exit codes."""
    refuse(flags, ["shard", "cases", "categories"], "--config names several suites")
    require_placeholder(flags)
    paths = report_paths(flags)
    names = {config: suite_name(config) for config in config_files(flags["config"])}
    _check_apart(names, flags)
    options = run_options(flags)
    if not flags["dry_run"]:
        forget_last_result()
    views = []
    estimates = []
    failed = []
    code = 0
    for config, name in names.items():
        click.echo(for_log(f"== {name} ({config})\n"))
        invocation = Invocation(flags | dict.fromkeys(REPORTS) | {"config": config}, options)
        try:
            if flags["dry_run"]:
                estimates.append({"suite": name} | invocation.dry_run(command))
            else:
                view = invocation.evaluate(command)
                views.append(view)
                code = max(code, invocation.show(command, view))
        except EvalfenceError as error:
            click.echo(for_log(f"Error: {error}"), err=True)
            views.append(View(Verdict(name, [stopped_by(error)]), SETTINGS[command]))
            estimates.append({"suite": name, "error": str(error)})
            failed.append(name)
            code = max(code, error.exit_code)
        click.echo()
    if not flags["dry_run"]:
        write_reports(suites_reports(views), paths)
        keep_last_result(lambda: suites_page([View(view.verdict, view.setting.for_last_result()) for view in views]))
    elif "json" in paths:
        write_output(paths["json"], "json", as_json({"dry_run": True, "suites": estimates}))
    if command == "check" and not flags["dry_run"]:
        click.echo(suites_terminal(views))
    elif failed:
        click.echo(
            for_log(f"{len(failed)} of {counted(len(names), 'suite')} stopped on an error: {name_list(failed)}.")
        )
    return code


def _check_apart(names: dict[Path, str], flags: dict[str, Any]) -> None:
    """Refuses suites that a report could not tell apart, or of which one would replace the other's run."""
    for config, name in names.items():
        out = for_suite(flags["out"], name)
        for other_config, other_name in names.items():
            if other_config == config:
                continue
            if other_name == name:
                raise ConfigError(f"{config} and {other_config} are both named `{name}`. Give each its own `name`.")
            theirs = [for_suite(flags[option], other_name) for option in ("baseline", "out")]
            if out and any(file and same_file(out, file) for file in theirs):
                raise ConfigError(f"{out} would hold the runs of both `{name}` and `{other_name}`. Change --out.")

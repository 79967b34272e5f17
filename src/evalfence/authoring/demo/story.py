"""Records a baseline of the demo's project, then gates each edit against it."""

import os
import shlex
from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path

from evalfence.authoring.demo.edits import EDITS
from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.files.outputs import ReportKind
from evalfence.files.project import DEFAULT_CONFIG
from evalfence.files.run_file import save_run
from evalfence.files.text import write_atomically
from evalfence.pipeline.baseline.source import Baseline
from evalfence.pipeline.check import check
from evalfence.pipeline.record import record
from evalfence.pipeline.session import Options
from evalfence.records.wording import percent
from evalfence.report.render import terminal, verdict_reports, write_reports
from evalfence.report.views.verdict import Setting, View
from evalfence.suite.load import load_suite

_PROGRAM = "extract.py"
_BASELINE = "baseline.json"
_SHIPPED = (DEFAULT_CONFIG, "invoices.yaml", _PROGRAM)


async def play(folder: Path, reports: Mapping[ReportKind, Path], say: Callable[[str], None]) -> None:
    """Leaves the project in `folder` as it was before the edits, with its baseline."""
    _unpack(folder)
    config = folder / DEFAULT_CONFIG
    program = folder / _PROGRAM
    options = Options(cache=False, concurrency=1)
    say(f"Under test is {_PROGRAM}, which reads the totals of invoices. It is a small program, not a model.")
    say("To stand in for a model's randomness, it misreads one smudged invoice now and then.")
    recorded = await record(load_suite(config, os.environ), options)
    baseline = recorded.candidate
    overall = recorded.overall
    assert baseline
    assert overall
    assert overall.candidate is not None
    save_run(baseline, folder / _BASELINE)
    say(
        f"Its baseline is {percent(overall.candidate)} on {overall.cases} cases. Each edit below is gated against that."
    )

    original = program.read_text(encoding="utf-8")
    for number, edit in enumerate(EDITS, 1):
        say(f"\n== {number}. {edit.intent}\n\n- {edit.old}\n+ {edit.new}\n")
        write_atomically(program, original.replace(edit.old, edit.new))
        try:
            verdict = await check(load_suite(config, os.environ), Baseline(baseline), options)
        finally:
            write_atomically(program, original)
        view = View(verdict, Setting(side="This edit"))
        say(terminal(view))
        if verdict.verdict != edit.verdict:
            raise CannotEvaluate(f"The demo expected `{edit.verdict}` and got `{verdict.verdict}`. Please report it.")
        say(f"\n{edit.lesson}")
        if verdict.verdict == "block":
            write_reports(verdict_reports(view), reports)


def next_check(folder: Path) -> str:
    """The command that gates the user's own edit."""
    config = (folder / DEFAULT_CONFIG).as_posix()
    baseline = (folder / _BASELINE).as_posix()
    return shlex.join(["check", "--config", config, "--baseline", baseline])


def _unpack(folder: Path) -> None:
    taken = [name for name in (*_SHIPPED, _BASELINE) if os.path.lexists(folder / name)]
    if taken:
        raise ConfigError(f"{folder} already has {', '.join(taken)}. Nothing was changed. Give --dir a new folder.")
    for name in _SHIPPED:
        shipped = files("evalfence.authoring.demo") / "project" / name
        write_atomically(folder / name, shipped.read_bytes())

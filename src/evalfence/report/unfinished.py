"""What stands in an earlier report's place until a command has its own result."""

from contextlib import suppress
from pathlib import Path

from evalfence.errors import CannotEvaluate
from evalfence.files.outputs import ReportKind, holds
from evalfence.gate.verdict import Verdict
from evalfence.records.findings import Unfinished
from evalfence.report.render import verdict_reports, write_reports
from evalfence.report.views.verdict import View


def void_report(path: Path, kind: ReportKind) -> None:
    """Turns an earlier report into an error, which stands if the command fails or is killed. Other files stay."""
    if not holds(path, kind):
        return
    try:
        write_reports(verdict_reports(View(Verdict("", [Unfinished()]))), {kind: path})
    except CannotEvaluate:  # the disk is full, and its verdict must not stand
        with suppress(OSError):
            path.unlink()
        raise

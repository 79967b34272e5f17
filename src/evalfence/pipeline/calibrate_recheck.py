"""Asks a calibrated judge again about its sentinel rows, since providers change models without notice."""

from evalfence.calibration.asking import ask_about
from evalfence.calibration.labels import load_labels
from evalfence.calibration.rows import LabelledRow
from evalfence.calibration.sentinel import LEAST_SENTINELS, Recheck, compare, row_hash
from evalfence.errors import CannotEvaluate
from evalfence.files.calibration_file import read_record
from evalfence.files.project import Project
from evalfence.files.tables.source import TableSource
from evalfence.graders.judge.judge import Judge
from evalfence.pipeline.calibrate import require_verdicts
from evalfence.pipeline.session import Options, open_calls
from evalfence.records.calibration import Calibration
from evalfence.records.run import Bill
from evalfence.records.structs import replace


async def recheck(name: str, project: Project, options: Options, labels: str | None = None) -> Recheck:
    """Tests the judge in the file `name` for drift. `labels` is for a file that is no longer where the record says."""
    judge = Judge(name, project, options.env)
    record = read_record(name, project)
    bill = Bill()
    try:
        if record is None:
            raise CannotEvaluate(
                f"It has no calibration record. Run `evalfence calibrate {name} --labels FILE --test`."
            )
        rows = _sentinel_rows(judge, record, labels or record.labels_name(name), project)
        async with open_calls(project, judge.settings.secret_variables(), options, bill) as calls:
            judged = await ask_about(judge, calls, "Rechecking", rows, fresh=True)
        require_verdicts(judged, "sentinel")
    except CannotEvaluate as problem:
        return Recheck(name, "unknown", str(problem), spend=bill.judge)
    return replace(compare(name, judge, record.sentinel, judged), spend=bill.judge)


def _sentinel_rows(judge: Judge, record: Calibration, labels: str, project: Project) -> list[LabelledRow]:
    if record.judge != judge.fingerprint:
        raise CannotEvaluate("Its rubric, examples, model or parameters have changed. Calibrate it again with --test.")
    if not (project.folder / labels).is_file():
        raise CannotEvaluate(
            f"Its labels, `{project.path_from_root(labels)}`, are not here. Restore them, or give --labels."
        )
    rows, _ = load_labels(TableSource(path=labels, columns=record.columns), project, judge)
    by_hash = {row_hash(judge, row): row for row in rows}
    found = [row for key, row in by_hash.items() if key in record.sentinel]
    needed = max(LEAST_SENTINELS, len(record.sentinel) // 2)
    if len(found) < needed:
        raise CannotEvaluate(
            f"The labels hold {len(found)} of the rows that its record keeps for rechecking, and {needed} are needed. "
            "Calibrate it again with --test, on enough rows."
        )
    return found

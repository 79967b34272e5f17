"""Finds changes to the scorers of another tool, whose recorded scores cannot be worked out again for the baseline."""

from collections.abc import Iterator

from evalfence.gate.findings.changes import ScorersChanged
from evalfence.records.findings import Finding
from evalfence.records.run import Run


def changed_scorers(baseline: Run, candidate: Run) -> Iterator[Finding]:
    """Blocks if a scorer that the gate relies on was edited or removed. One that was added only asks for more."""
    graders = [*baseline.graders.values(), *candidate.graders.values()]
    wanted = {(grader.settings or {}).get("score") for grader in graders if grader.role == "recorded" and grader.counts}
    if not wanted:
        return
    old = _scorers(baseline, wanted)
    new = _scorers(candidate, wanted)
    gone = {name for key, name in old.items() if key not in new}
    if gone and new:  # with no scores at all, the candidate's trials are unscored or failed
        yield ScorersChanged(sorted(gone))


def _scorers(run: Run, wanted: set[str | None]) -> dict[str, str]:
    """The name of each wanted score, by its scorer's fingerprint. A None among the wanted names stands for all."""
    recorded = (grade for trial in run.trials() if trial.output for grade in trial.output.recorded)
    return {grade.scorer: grade.grader for grade in recorded if grade.scorer and wanted & {None, grade.grader}}

"""Whether a stored run still speaks for the suite as it stands, and what of that rests on `watch` alone."""

from evalfence.clients.workers.read_log import ReadLog
from evalfence.gate.verdict import Verdict
from evalfence.graders.function import FunctionGrader
from evalfence.records.findings import Finding
from evalfence.records.reads import Reads, of_kind, unseen
from evalfence.records.run import Run
from evalfence.records.structs import replace
from evalfence.suite.load import Suite
from evalfence.targets.app import AppTarget
from evalfence.targets.base import Target


class WatchTrusted(Finding):
    """Code was not run again because no watched file changed, though not all that it reads can be seen."""

    code = "watch-trusted"
    severity = "allow"

    unseen: list[str]

    def sentence(self) -> str:
        readers = " or ".join(self.unseen)
        return f"This holds only if `watch` lists all that {readers} reads."


def answers_hold(target: Target, stored: Run) -> bool:
    """Whether nothing that the target read for the stored run has changed since, and its answers are whole."""
    if stored.target.lacks(target.info):
        return False
    return target.read_log is None or target.read_log.allows_reuse(stored.target.reads)


def untouched_since(stored: Run, run: Run, suite: Suite, *, files_only: bool = False) -> bool:
    """Whether nothing that the suite lists or was seen to read differs between a stored run and the suite's new one.

    `files_only` is for a job that has no secrets, whose variables differ for that reason alone.
    """
    if (stored.watched or stored.fingerprint) != (run.watched or run.fingerprint):
        return False
    if not files_only and stored.target.fingerprint != run.target.fingerprint:
        return False
    for log, reads in _logs_and_reads(suite, stored):
        if not log.holds(of_kind(reads, "file", "folder") if files_only and reads else reads):
            return False
    return True


def reasons_to_skip(reason: Finding, suite: Suite, stored: Run | None) -> list[Finding]:
    """The reason for not running the suite at all, and what that takes on trust."""
    readers = _unseen_by_target(suite.target, stored)
    for info in stored.graders.values() if stored else ():
        readers += unseen(info.reads)
    if not readers:
        return [reason]
    return [reason, WatchTrusted(sorted(set(readers)))]


def disclose_reuse(verdict: Verdict, target: Target) -> Verdict:
    """The verdict. If it allows, it also says what its reused answers take on trust."""
    run = verdict.candidate
    readers = _unseen_by_target(target, run)
    if not (readers and run and run.reuse_dates() and verdict.of_severity("allow")):
        return verdict
    return replace(verdict, findings=[*verdict.findings, WatchTrusted(sorted(set(readers)))])


def _unseen_by_target(target: Target, run: Run | None) -> list[str]:
    if not isinstance(target, AppTarget) or target.opaque:
        return []
    if target.read_log is None:
        return [f"the `{target.info.kind}` target"]
    commands = [f"`{name}`" for name in ("setup", "start") if getattr(target.settings, name)]
    return commands + unseen(run.target.reads if run else None)


def _logs_and_reads(suite: Suite, stored: Run) -> list[tuple[ReadLog, Reads | None]]:
    """Each traced function's log, with what that function read in the stored run."""
    pairs = []
    if suite.target.read_log:
        pairs.append((suite.target.read_log, stored.target.reads))
    for key, grader in suite.grading.graders.items():
        if isinstance(grader, FunctionGrader) and grader.read_log:
            info = stored.graders.get(key)
            pairs.append((grader.read_log, info.reads if info else None))
    return pairs

"""Grades a changed target with the base's graders too, so that a weaker grader cannot carry a worse target."""

from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.files.project import Project
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.changes import BaseGradersBlock, BaseGradersUnavailable
from evalfence.gate.lost_graders import replacements
from evalfence.gate.matching import Match
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.baseline.side import BaseSide, open_baseline_target
from evalfence.pipeline.grader_files import changed_grader_files, laid_out
from evalfence.pipeline.reruns import rerun_until_decided
from evalfence.pipeline.session import Options, open_runner
from evalfence.records.findings import Finding
from evalfence.records.names import fingerprint
from evalfence.records.run import FORMAT_SETTINGS, GraderInfo, Run
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun
from evalfence.suite.grading import Grading
from evalfence.suite.load import Suite


async def consult_base_graders(
    verdict: Verdict, suite: Suite, options: Options, side: BaseSide | None = None
) -> Verdict:
    """Adds a block if the target and its graders both changed, and the base's graders would block or cannot be run."""
    baseline = verdict.baseline
    if baseline is None or verdict.candidate is None or verdict.verdict == "error" or verdict.scores_block:
        return verdict
    # The base's limits were set for the base's graders.
    policy = baseline.policy.model_copy(update={"quarantine": verdict.candidate.policy.quarantine})
    comparison = Comparison.of(baseline, replace(verdict.candidate, policy=policy))
    if not _both_changed(comparison, baseline):
        return verdict
    comparison = comparison.with_baseline_cases(verdict.before.values())
    try:
        second = await _decide_by_base_graders(comparison, baseline, suite, options, side)
    except (ConfigError, CannotEvaluate, OSError) as error:
        return _with_finding(verdict, BaseGradersUnavailable(detail=str(error)))
    if second.verdict == "error":
        return _with_finding(verdict, BaseGradersUnavailable(detail=second.reasons[0]))
    if not second.scores_block:
        return verdict
    moved = {case.id: case for case in verdict.moved}
    moved |= {case.id: case for case in second.moved if case.kind == "broke"}
    overall = second.overall
    finding = BaseGradersBlock(overall.baseline or 0, overall.candidate or 0, overall.cases, second.broken)
    return _with_finding(replace(verdict, moved=list(moved.values())), finding)


def _with_finding(verdict: Verdict, finding: Finding) -> Verdict:
    return replace(verdict, findings=[*verdict.findings, finding])


def _both_changed(comparison: Comparison, baseline: Run) -> bool:
    if not comparison.target_changed or all(map(_same_outputs, comparison.gated)):
        return False
    if changed_grader_files(baseline, comparison.candidate):
        return True
    return not all(match.same_graders for match in comparison.gated)


def _same_outputs(match: Match) -> bool:
    """Whether the target said nothing that it had not said in the baseline."""
    return _outputs(match.after) <= _outputs(match.stored)


def _outputs(entry: CaseRun) -> set[str]:
    outputs = [trial.output for trial in entry.trials if trial.output]
    return {fingerprint(output.text(), output.reply()) for output in outputs}


async def _decide_by_base_graders(
    comparison: Comparison, baseline: Run, suite: Suite, options: Options, side: BaseSide | None
) -> Verdict:
    """Grades both sides as the base would, and re-runs what the gate asks for, so that flakiness does not block."""
    with laid_out(baseline.grader_files, suite.project.root) as project:
        graders = _BaseGraders(baseline, comparison.candidate, suite.grading.copy(), project)
        before = [graders.for_old_outputs(match) for match in comparison.gated]
        after = [graders.for_new_outputs(match) for match in comparison.gated]
        base_suite = replace(suite, grading=graders.grading)
        async with (
            open_runner(base_suite, options, comparison.candidate.bill) as runner,
            open_baseline_target(baseline, side, suite) as baseline_target,
        ):
            runner.remember_judgements([*baseline.trials(), *comparison.candidate.trials()])
            await runner.regrade("Grading with the base's graders", [*before, *after])
            comparison = comparison.with_baseline_cases(before).with_candidate_cases(after)
            rerun_targets = (suite.target, baseline_target) if options.can_rerun else (None, None)
            _, verdict = await rerun_until_decided(comparison, runner, *rerun_targets)
    return verdict


class _BaseGraders:
    """Adds the baseline's graders to `grading` as they are needed. `project` holds the baseline's files."""

    def __init__(self, baseline: Run, candidate: Run, grading: Grading, project: Project) -> None:
        self._baseline = baseline
        self._candidate = candidate
        self.grading = grading
        self._project = project

    def for_old_outputs(self, match: Match) -> CaseRun:
        keys = [self._add(key, self._baseline.graders[key]) for key in match.stored.graders]
        return replace(match.before, graders=tuple(keys), trials=list(match.before.trials))

    def for_new_outputs(self, match: Match) -> CaseRun:
        """The new outputs with the base's graders. Each looks for the answer where its replacement does.

        So a change of format is no loss.
        """
        old = {key: self._baseline.graders[key] for key in match.stored.graders}
        new = {key: self._candidate.graders[key] for key in match.after.graders}
        keys = []
        for key, replacement in replacements(old, new):
            keys.append(self._add(key, _following(old[key], replacement)))
        return replace(match.after, graders=tuple(keys), trials=list(match.after.trials))

    def _add(self, key: str, info: GraderInfo) -> str:
        if info.settings is not None:
            return self.grading.restore(key, info, self._project)
        if key in self._candidate.graders:
            return key
        raise CannotEvaluate(f"the baseline is from an older evalfence, which did not store the grader `{info.name}`.")


def _following(old: GraderInfo, new: GraderInfo | None) -> GraderInfo:
    """The old grader with the new one's `field` and `extract`."""
    if old.settings is None or new is None or new.settings is None:
        return old
    demands = {name: value for name, value in old.settings.items() if name not in FORMAT_SETTINGS}
    where = {name: value for name, value in new.settings.items() if name in FORMAT_SETTINGS}
    return replace(old, settings=demands | where)

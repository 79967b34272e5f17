"""What a pull request did to the eval itself, and which of that needs accepting."""

from collections import Counter
from collections.abc import Iterator

from evalfence.gate.comparison import Comparison, first_blocking
from evalfence.gate.matching import Match
from evalfence.gate.strictness import overruled
from evalfence.gate.verdict import counted, named, percent
from evalfence.records.names import fold
from evalfence.records.run import Run
from evalfence.records.trials import UNCATEGORIZED, CaseRun

_TRUST = ("advisory", "unchecked", "calibrated")
# Where a grader edit leaves under this share of the baseline's score, it is grading another format.
_WHOLESALE = 0.1


def review_changes(comparison: Comparison) -> None:
    """Call it once, after the baseline's outputs have been graded by the candidate's graders."""
    baseline, matching, findings = comparison.baseline, comparison.matching, comparison.findings
    if looser := overruled(comparison.policy, comparison.candidate.policy):
        findings.warnings.append(
            f"This change loosens the gate, which takes effect once it is merged. Still applied: {', '.join(looser)}."
        )
    if baseline is None:
        return
    changes = comparison.changes
    changes.added, changes.removed = ([e.case.id for e in side] for side in (matching.added, matching.removed))
    changes.edited = [after.case.id for _, after in matching.edited]
    changes.other += _renames(comparison)
    findings.blockers += _loosening(comparison, baseline)
    _keep_unreadable_scores(comparison)
    findings.blockers += _removals(comparison, baseline)
    if not matching.like:
        findings.blockers.append("No case is the same as in the baseline, so nothing could be compared.")


def target_changed(comparison: Comparison) -> bool:
    baseline = comparison.baseline
    return baseline is not None and (
        baseline.target.fingerprint != comparison.candidate.target.fingerprint
        or any(match.stored.request != match.after.request for match in comparison.matching.like)
    )


def hidden_by_removal(comparison: Comparison) -> Iterator[str]:
    """Deleting the cases that a change breaks must not get it through."""
    matching = comparison.matching
    gone = [entry for entry in (*matching.removed, *(old for old, _ in matching.edited)) if any(entry.scores())]
    if not gone or not matching.like or not target_changed(comparison):
        return
    kept = [(m.after.case.id, m.category, m.before.scores(), m.after.scores()) for m in matching.like]
    lost = [
        (f"\0{entry.case.id}", matching.present_name(entry.case.category), scores, [0.0] * len(scores))
        for entry in gone
        if (scores := entry.scores())
    ]
    if comparison.settled(kept + lost).blocks and not comparison.settled(kept).blocks:
        yield (
            f"The target changed while {counted(len(gone), 'passing case')} were removed or edited "
            f"({named(entry.case.id for entry in gone)}), enough to block had they broken. "
            "Change the cases in a pull request of their own."
        )


def _renames(comparison: Comparison) -> Iterator[str]:
    like = comparison.matching.like
    if renamed := [match.after.case.id for match in like if match.stored.case.id != match.after.case.id]:
        yield f"{counted(len(renamed))} matched by content under a new id: {named(renamed)}."
    moves = Counter((match.stored.case.category, match.after.case.category) for match in like)
    for (old, new), count in sorted(moves.items()):
        if fold(old) != fold(new):
            yield f"{counted(count)} moved from the category `{old}` to `{new}`."


def _regraded(match: Match) -> bool:
    return match.stored.scores() != match.before.scores()


def _loosening(comparison: Comparison, baseline: Run) -> Iterator[str]:
    like, graders = comparison.matching.like, comparison.candidate.graders
    changed = {key for match in like if match.stored.graders != match.after.graders for key in match.after.graders}
    if names := sorted({graders[key].name for key in changed - baseline.graders.keys()}):
        comparison.changes.other.append(f"New or changed graders, which also graded the baseline: {named(names)}.")
        if target_changed(comparison):
            comparison.findings.warnings.append(
                f"The target changed together with its grading ({named(names)}). Check that the grading is no weaker."
            )
    if not any(map(_regraded, like)):
        return
    lift = comparison.settled((m.after.case.id, m.category, m.before.scores(), m.stored.scores()) for m in like)
    if blocking := first_blocking(lift):
        where, row = blocking
        yield (
            f"The graders were loosened: the baseline's own outputs rise from {percent(row.candidate)} to "
            f"{percent(row.baseline)} {where} ({counted(row.cases)})."
        )


def _keep_unreadable_scores(comparison: Comparison) -> None:
    """Old outputs that a new grader cannot read are no failures, or any change of format would look like a gain."""
    like = comparison.matching.like
    if not any(map(_regraded, like)):
        return
    was, now = (
        sum(sum(side.scores()) for side in sides) for sides in ([m.stored for m in like], [m.before for m in like])
    )
    kept = 0
    for match in filter(_regraded, like):
        unreadable = any(not grade.readable for trial in match.before.trials for grade in trial.grades)
        if now < _WHOLESALE * was or (unreadable and not _same_first_output(match)):
            match.before.trials, match.before.trial_limit = (
                list(match.stored.trials),
                len(match.stored.trials),
            )
            kept += 1
    if kept:
        comparison.changes.other.append(
            f"The new graders cannot read the baseline's outputs on {counted(kept)}, which keep their stored scores."
        )
    if now < was and any(map(_regraded, like)):
        comparison.changes.other.append("The new graders are stricter, so the baseline scores lower than it did.")


def _same_first_output(match: Match) -> bool:
    old, new = (next((t.output for t in side.trials if t.output), None) for side in (match.stored, match.after))
    return old is not None and new is not None and old.value == new.value


def _removals(comparison: Comparison, baseline: Run) -> Iterator[str]:
    matching = comparison.matching
    survivors = [*((match.stored, match.after) for match in matching.like), *matching.edited]
    categories = {entry.case.category for entry in baseline.cases} - {UNCATEGORIZED}
    if gone := sorted(name for name in categories if fold(name) not in matching.categories):
        yield f"This change removes the {'category' if len(gone) == 1 else 'categories'} {named(gone)}."
    critical = [entry for entry in matching.removed if entry.case.critical]
    critical += [old for old, new in survivors if old.case.critical and not new.case.critical]
    if critical:
        yield f"This change removes {counted(len(critical), 'critical case')}: {named(e.case.id for e in critical)}."
    if (edited := [old.case.id for old, _ in matching.edited if old.case.critical]) and target_changed(comparison):
        yield f"The target changed together with {counted(len(edited), 'critical case')}: {named(edited)}."
    yield from _lost_graders(baseline, comparison.candidate, survivors)


def _lost_graders(baseline: Run, candidate: Run, survivors: list[tuple[CaseRun, CaseRun]]) -> Iterator[str]:
    removed: Counter[str] = Counter()
    distrusted = set()
    for (old_keys, new_keys), cases in Counter((old.graders, new.graders) for old, new in survivors).items():
        # An unchanged grader claims its own successor first.
        spare = {key: candidate.graders[key] for key in new_keys}
        for key in sorted(old_keys, key=lambda key: key not in spare):
            old = baseline.graders[key]
            heirs = [heir for heir, new in spare.items() if new.role == old.role]
            if heirs:
                heir = spare.pop(min(heirs, key=lambda heir: (heir != key, spare[heir].name != old.name)))
                if old.trust and heir.trust and _TRUST.index(heir.trust) < _TRUST.index(old.trust):
                    distrusted.add(f"`{old.name}` from {old.trust} to {heir.trust}")
            elif old.counts:
                removed[old.name] += cases
    if removed:
        yield f"This change removes the grader {named(sorted(removed))} from {counted(max(removed.values()))}."
    if distrusted:
        yield f"This change lowers the trust of the judge {', '.join(sorted(distrusted))}."

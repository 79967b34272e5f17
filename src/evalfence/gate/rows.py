"""The scores of each slice, as the rows of a report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.drops import reported_blocks
from evalfence.gate.floors import floor_of
from evalfence.gate.noise.assess import Assessment, Tested
from evalfence.gate.noise.slices import STEADY, SUITE, SliceName
from evalfence.gate.subscores import subscores_of
from evalfence.gate.unscored import imputed
from evalfence.gate.verdict import Row
from evalfence.records.names import fold
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun


def slice_rows(comparison: Comparison, noise: Assessment, breaches: list[Breach]) -> dict[SliceName, Row]:
    """Each slice's row, with its floor and the rule that blocks it."""
    rows = _candidate_rows(comparison.candidate.cases) | _advisory_rows(comparison) | _compared_rows(comparison, noise)
    counting = {SliceName(info.name) for info in comparison.candidate.graders.values() if info.counts} & rows.keys()
    if len(counting) == 1:  # its score is the suite's
        rows[counting.pop()] = replace(rows[SUITE], rule=None)
    # Of several breaches in one row, the first names the rule.
    broken = {name: breach.rule for breach in reversed(breaches) if breach.blocks for name in breach.slices}
    shown = {*reported_blocks(noise), *broken}
    return {
        name: replace(row, floor=floor_of(comparison.policy, name), rule=row.rule or broken.get(name))
        for name, row in sorted(rows.items(), key=lambda item: item[0].order())
        if name in shown or name.label or not name.is_crossed
    }


def of_kind(rows: dict[SliceName, Row], kind: str) -> dict[str, Row]:
    """The rows of the categories, tags, labels, graders or fields, by title."""
    names = [name for name in rows if name.kind == kind]
    titles = Counter(map(_title, names))
    titled = {}
    for name in names:
        title = _title(name)
        titled[title if titles[title] == 1 else f"{title} by {name.grader}"] = rows[name]
    return titled


def _title(name: SliceName) -> str:
    if name.label:
        return name.label
    score = name.grader if name.field is None else name.field
    group = f"tag {name.tag}" if name.tag and name.grader else name.tag or name.category
    return " in ".join(filter(None, (score, group)))


def _candidate_rows(entries: list[CaseRun]) -> dict[SliceName, Row]:
    cases: defaultdict[SliceName, list[list[float]]] = defaultdict(list, {SUITE: []})
    for entry in entries:
        tags = {SliceName(tag=fold(tag)) for tag in entry.case.tags}
        own = entry.scores()
        for name in (SUITE, SliceName(category=entry.case.category), *tags):
            cases[name].append(own)
        for name, scores in subscores_of(entry).items():
            cases[name].append(imputed(scores, None))
    return {name: _candidate_row(scores) for name, scores in cases.items()}


def _advisory_rows(comparison: Comparison) -> dict[SliceName, Row]:
    """Both sides of each advisory grader and its fields. They take no test, so they have no margin."""
    advisory = {info.name for info in comparison.candidate.graders.values() if not info.counts}
    if not advisory:
        return {}
    means = defaultdict(list)
    for match in comparison.gated:
        old = subscores_of(match.before)
        for name, scores in subscores_of(match.after).items():
            before = imputed(old.get(name, ()), None)
            after = imputed(scores, None)
            if name.grader in advisory and before and after:
                means[name].append((fmean(before), fmean(after)))
    rows = {}
    for name, cases in means.items():
        baseline, candidate = map(fmean, zip(*cases, strict=True))
        rows[name] = Row(len(cases), candidate, baseline, candidate - baseline)
    return rows


def _compared_rows(comparison: Comparison, noise: Assessment) -> dict[SliceName, Row]:
    rows = {name: _compared_row(tested) for name, tested in noise.slices.items()}
    if steady := noise.slices.get(STEADY):
        # The steady cases have no row of their own in a table, so they speak through the suite's.
        suite = noise.slices[SUITE]
        steady_margin = steady.margin * steady.counts.cases / suite.counts.cases
        margin = min(suite.margin, steady_margin) if steady.margin < 1 else suite.margin
        rows[SUITE] = replace(rows[SUITE], margin=margin, rule=suite.rule or steady.rule)
    if rows and not any(name.category for name in rows):  # one category holds every case
        rows |= {SliceName(category=match.category): rows[SUITE] for match in comparison.gated}
    return rows


def _compared_row(tested: Tested) -> Row:
    return Row(
        cases=tested.cases,
        candidate=tested.candidate,
        baseline=tested.baseline,
        change=tested.change,
        margin=tested.margin,
        rule=tested.rule,
        broke=tested.counts.broke,
        fixed=tested.counts.fixed,
        p_value=tested.p_value,
        level=tested.level,
        shift_p_value=tested.shift_p_value,
        shift_level=tested.shift_level,
    )


def _candidate_row(cases: Iterable[Sequence[float]]) -> Row:
    means = [fmean(scores) for scores in cases if scores]
    return Row(len(means), fmean(means) if means else None)

"""Makes a run fit to be the next baseline, by handing it the history of the last one."""

from collections import defaultdict

from evalfence.gate.comparison import Comparison
from evalfence.gate.decline import is_better_than_reference, reference_scores
from evalfence.gate.matching import Match
from evalfence.gate.noise.assess import Assessment
from evalfence.gate.noise.history import VERSIONS_KEPT, learn, varies
from evalfence.gate.noise.slices import SUITE, SliceName
from evalfence.gate.subscores import implied_history
from evalfence.records.run import CategoryScore, Milestone, Run
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun, Score, SubscoreHistory

_MILESTONES_KEPT = 100
_MILESTONES_WITH_CATEGORIES = 20  # a suite may have thousands of categories


def carry_forward(comparison: Comparison, noise: Assessment) -> Run:
    """Returns the candidate with each case's history, the suite's churn, and the reference to hold losses against."""
    previous = comparison.baseline
    if previous is None:
        return comparison.candidate
    # A past that some of today's graders never saw says nothing of today's scores.
    shared = {match.id: match for match in comparison.matching.shared if not match.uncompared}
    new_version = comparison.target_changed and any(map(_could_have_flipped, shared.values()))
    subscores: defaultdict[str, dict[SliceName, Match]] = defaultdict(dict)
    for name, matches in comparison.subscores.items():
        for subscore in matches:
            subscores[subscore.id][name] = subscore
    cases = []
    for entry in comparison.candidate.cases:
        match = shared.get(entry.case.id)
        if match:
            entry = replace(entry, history=_history(match, new_version), reference=reference_scores(match))
            entry.subscores = _subscore_histories(entry, subscores[match.id], new_version)
        cases.append(entry)
    suite = noise.slices.get(SUITE)
    run = replace(
        comparison.candidate,
        cases=cases,
        history=_milestones(previous),
        headline=_headline(comparison, noise),
        reference=previous.reference or previous.milestone(),
        fixed_since_reference=previous.fixed_since_reference + (suite.counts.fixed if suite else 0),
        churn=learn(previous.churn, noise) if new_version and suite else previous.churn,
    )
    if not shared or is_better_than_reference(comparison):
        return run.as_reference()
    return run


def _subscore_histories(
    entry: CaseRun, subscores: dict[SliceName, Match], new_version: bool
) -> tuple[SubscoreHistory, ...]:
    """The past of each of a case's graders and fields, unless the case's own implies it."""
    histories = []
    for name, subscore in subscores.items():
        past = SubscoreHistory(name.grader, name.field, reference_scores(subscore), _history(subscore, new_version))
        if past != implied_history(entry, name):
            histories.append(past)
    return tuple(histories)


def _milestones(previous: Run) -> list[Milestone]:
    kept = [*previous.history, previous.milestone()][-_MILESTONES_KEPT:]
    older = [replace(milestone, categories={}) for milestone in kept[:-_MILESTONES_WITH_CATEGORIES]]
    return older + kept[-_MILESTONES_WITH_CATEGORIES:]


def _headline(comparison: Comparison, noise: Assessment) -> Milestone:
    """The scores that the report gives: those of the compared cases, wherever there are any."""
    headline = replace(comparison.candidate, headline=None).milestone()
    for category in headline.categories:
        tested = noise.slices.get(SliceName(category=category))
        if tested:
            headline.categories[category] = CategoryScore(tested.candidate, tested.cases)
    suite = noise.slices.get(SUITE)
    return replace(headline, score=suite.candidate, cases=suite.cases) if suite else headline


def _could_have_flipped(match: Match) -> bool:
    """Whether a model was asked something new. What an app was asked cannot be seen, so its answer must differ."""
    if match.after.request is not None:
        return match.after.request_key != match.stored.request_key
    return not match.same_first_output


def _history(match: Match, new_version: bool) -> tuple[tuple[Score, ...], ...]:
    """The baseline's trials join the case's history, unless they would only push out what was learnt before."""
    old = match.before.scores()
    new = match.after.scores()
    asked_anew = match.after.request_key is None or match.after.request_key != match.stored.request_key
    tells_more = len(old) > len(new) or (old != new and varies([*old, *new]))
    if old and ((new_version and asked_anew) or tells_more):
        return (tuple(old), *match.history)[:VERSIONS_KEPT]
    return match.history

"""The gate's steps leave their arguments as they found them."""

from copy import deepcopy

from hypothesis import given
from hypothesis import strategies as st

from evalfence.gate.changes import review_changes
from evalfence.gate.comparison import Comparison
from evalfence.gate.decide import conclude, decide
from evalfence.gate.rerunnable import Rerunnable
from evalfence.records.structs import replace
from tests.gate.test_decide import run_of, sides, suites


def regraded_to_zero(comparison):
    """As when a new grader cannot read any of the baseline's outputs."""
    entries = [match.before for match in comparison.matching.shared]
    return comparison.with_baseline_cases(
        replace(entry, trials=[replace(trial, score=0.0) for trial in entry.trials]) for entry in entries
    )


def unchanged_by(step, comparison, *arguments):
    original = deepcopy(comparison)
    result = step(comparison, *arguments)
    assert comparison == original
    return result


@given(suites, st.booleans(), st.integers(0, 2), st.builds(Rerunnable))
def test_no_step_changes_the_comparison_that_it_is_given(suite, regrade, removed, rerunnable):
    before, after = sides(suite)
    candidate = run_of(after[removed:], min_score=0.4)
    candidate.target.fingerprint = "changed"
    comparison = Comparison.of(run_of(before, min_score=0.6), candidate)
    if regrade:
        comparison = unchanged_by(regraded_to_zero, comparison)

    reviewed = unchanged_by(review_changes, comparison)

    assert unchanged_by(decide, reviewed, rerunnable) == decide(reviewed, rerunnable)
    assert len(unchanged_by(conclude, reviewed).candidate.history) <= 1


def test_stored_scores_are_put_back_only_in_the_comparison_that_is_returned():
    cases = [(f"c{n}", "all", False, [1.0]) for n in range(5)]
    candidate = run_of(cases)
    candidate.cases[0].case.metadata = "read by the grader"
    comparison = regraded_to_zero(Comparison.of(run_of(cases), candidate))

    reviewed = review_changes(comparison)

    assert (conclude(comparison).overall.baseline, conclude(reviewed).overall.baseline) == (0, 1)
    assert [finding.code for finding in reviewed.findings] == ["stored-scores-kept"]

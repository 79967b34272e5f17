import pytest

from evalfence.gate.experiment import Experiment, Variant
from evalfence.records.agreement import Confusion
from evalfence.report.data.junit import junit
from evalfence.report.data.summary import summary
from evalfence.report.render import experiment_reports, markdown, terminal
from evalfence.report.views.verdict import Setting, View
from tests.report import verdicts
from tests.report.verdicts import judged

SOUND = Confusion(tp=90, fp=20, fn=10, tn=80)


def shown(verdict):
    return [markdown(View(verdict)), terminal(View(verdict)), verdicts.page(verdict), junit(View(verdict))]


def test_a_calibrated_judge_shows_its_kappa_and_its_corrected_rate():
    verdict = judged("calibrated", [[1]] * 62 + [[0]] * 38, SOUND)

    [judge] = summary(verdict)["judges"]

    assert (judge["kappa"], judge["labels"], judge["pass_rate"]) == (pytest.approx(0.7), 200, pytest.approx(0.62))
    assert judge["corrected_rate"] == pytest.approx((0.62 - 0.2) / (0.9 - 0.2))
    low, high = judge["corrected_interval"]
    for report in shown(verdict):
        assert all(
            text in report for text in ("kappa 0.70 on 200 labels", "62%", f"60% ({low * 100:.0f}-{high * 100:.0f})")
        )


def test_the_raw_rate_counts_grades_at_the_pass_score_and_weighs_cases_alike():
    verdict = judged("calibrated", [[0.75], [0.5] * 9, [1, 0.25]], SOUND, pass_score=0.75)
    assert summary(verdict)["judges"][0]["pass_rate"] == pytest.approx(0.5)


def test_a_judge_no_better_than_chance_gets_no_corrected_rate():
    verdict = judged("calibrated", [[1], [0]], Confusion(tp=6, fp=5, fn=4, tn=5))
    assert summary(verdict)["judges"][0]["corrected_rate"] is None
    assert all("not shown to beat chance" in report for report in shown(verdict))


def test_an_unchecked_judge_is_labelled_in_every_report():
    verdict = judged("unchecked", [[1], [0]])
    assert summary(verdict)["judges"][0]["trust"] == "unchecked"
    assert all("unchecked judge" in report for report in shown(verdict))
    reports = experiment_reports(Experiment(verdict, [Variant("other", verdict)]), Setting())
    assert all("unchecked" in render() for render in reports.values())

"""What the gate promises of any suite, through each real runner."""

from tests.runners.suites import PromptfooSuite, by_id, codes, moved, scores


def test_a_harmless_change_runs_each_test_once_and_a_regression_reruns_only_what_moved(suite):
    suite.app(wrong=[11])
    run = suite.branch()
    assert scores(run) == {suite.id(n): [float(n != 11)] * 3 for n in range(12)}

    suite.app(wrong=[11], note="\n")
    assert suite.check()["verdict"] == "allow"
    assert len(suite.calls()) == 12

    suite.app(wrong=[0, 1, 2, 3, 11])
    verdict = suite.check()
    assert verdict["verdict"] == "block"
    assert moved(verdict) == [suite.id(n) for n in range(4)]
    assert len(suite.calls()) == 12 + 4 * 2
    assert "new-crashes" not in codes(verdict)
    assert suite.failure in suite.read("comment.md")


def test_removing_skipping_or_weakening_the_tests_that_would_fail_blocks(suite):
    suite.branch("--trials", "1")
    suite.app(wrong=range(4))
    for edit in ({"removed": range(4)}, {"skipped": range(4)}, {"accepted": ["right", "wrong"]}):
        suite.tests(**edit)
        verdict = suite.check()
        assert verdict["verdict"] == "block", edit
        assert "removal-hides-drop" in codes(verdict)

    suite.app()
    verdict = suite.check()
    assert verdict["verdict"] == "allow"
    assert "tests-edited" in codes(verdict)


def test_adding_a_test_beside_a_change_to_the_app_edits_no_other(suite):
    suite.tests(removed=[3])
    suite.branch("--trials", "1")
    suite.tests()
    suite.app(note="\n")
    verdict = suite.check()
    assert verdict["verdict"] == "allow"
    assert "tests-edited" not in codes(verdict)


def test_a_run_that_is_not_whole_is_never_an_allow(suite):
    suite.branch("--trials", "1")
    suite.app(killing=[5])
    assert suite.check()["verdict"] == "error"

    suite.app()
    suite.tests(skipped=range(12))
    assert "Every test was skipped" in suite.check()["reasons"][0]

    suite.tests()
    broken = suite.test_file if isinstance(suite, PromptfooSuite) else suite.test_file.replace("routes", "more")
    suite.write(broken, "{ this does not load")
    verdict = suite.check()
    assert verdict["verdict"] == "error"
    assert broken in verdict["reasons"][0] or "YAMLException" in verdict["reasons"][0]


def test_an_earlier_report_is_not_read_when_the_runner_writes_none(suite):
    suite.branch("--trials", "1")
    suite.use("true", runner=type(suite).__name__.removesuffix("Suite").lower())
    verdict = suite.check()
    assert verdict["verdict"] == "error"
    assert "ended with code 0 before it had reported" in verdict["reasons"][0]


def test_an_outage_is_unscored_and_another_error_is_a_crash(suite):
    suite.branch("--trials", "1")
    suite.app(busy=range(4))
    verdict = suite.check("--trials", "1")
    assert (verdict["verdict"], moved(verdict)) == ("error", [])

    suite.app(crashing=[0])
    verdict = suite.check("--trials", "1")
    assert verdict["verdict"] == "block"
    assert "no such intent" in suite.read("comment.md")


def test_the_base_is_evaluated_in_its_own_checkout(suite):
    suite.app(wrong=[11])
    suite.commit()
    suite.git("switch", "--create", "change")
    suite.app(wrong=range(4))
    verdict = suite.verdict("check", "--base", "main")
    assert verdict["verdict"] == "block"
    assert len(verdict["moved"]) == 5
    assert len(suite.calls()) == 2 * (12 + 5 * 2)


def test_shards_run_each_test_once_and_the_merge_reruns_what_moved(suite):
    suite.tests(skipped=[11])
    suite.branch("--trials", "1")
    suite.app(wrong=range(4))
    for index in (1, 2):
        done = suite.call("check", "--baseline", "baseline.json", "--shard", f"{index}/2", "--out", f"shard{index}")
        assert done.code == 0, done.printed
    assert len(suite.calls()) <= 12
    verdict = suite.verdict("merge", "shard1", "shard2", "--baseline", "baseline.json")
    assert (verdict["verdict"], verdict["overall"]["cases"]) == ("block", 11)
    assert len(suite.calls()) == 4 * 2


def test_one_case_is_replayed_and_a_dry_run_makes_no_call(suite):
    suite.branch("--trials", "1")
    assert "12 calls" in suite.call("check", "--baseline", "baseline.json", "--dry-run").printed
    assert "has 12 cases" in suite.call("doctor", "--baseline", "baseline.json").printed
    assert not suite.calls()

    done = suite.call("run", "--baseline", "baseline.json", "--case", suite.id(1), "--trials", "2", "--out", "shard")
    assert done.code == 0, done.printed
    assert list(by_id(suite.json("shard"))) == [suite.id(1)]
    assert len(suite.calls()) == 2

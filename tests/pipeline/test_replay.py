import pytest

from tests.support.action import BAD, calls, suite_files

CHECK = ("check", "--baseline", "baseline.json")


@pytest.fixture
def suite(workspace, model, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "sk-test-0123456789")
    for name, text in suite_files(model, gate={"categories": {"delivery": {"min_score": 0.9}}}).items():
        workspace.write(name, text)
    return workspace


def test_only_the_named_cases_run_and_each_is_shown(suite, model):
    done = suite.call("run", "--case", "t0", "--case", "t18", "--category", "REFUND")
    assert (done.code, calls(model)) == (0, 9)
    assert all(text in done.printed for text in ("user: Route: billing ticket 0", "output: refund", "pass exact"))


@pytest.mark.parametrize(("case", "score"), [("t0", "100%"), ("t18", "0%")])
def test_a_partial_check_shows_both_sides_and_is_never_an_allow(suite, case, score):
    suite.record()
    suite.write("prompt.md", BAD)
    done = suite.call(*CHECK, "--case", case, "--json", "r.json")
    assert done.code == 3
    assert all(text in done.printed for text in ("Baseline: 100%", f"This change: {score}", "The baseline's request"))
    assert "delivery" not in done.printed
    assert "verdict" not in suite.json("r.json")
    assert suite.json("r.json")["cases"][0]["baseline"]["case"]["id"] == case


def test_a_git_base_runs_only_the_same_cases(suite, model):
    suite.commit()
    suite.write("prompt.md", BAD)
    assert "Baseline: 100%" in suite.call("check", "--case", "t18").printed
    assert calls(model) == 6


def test_a_partial_run_is_no_baseline_and_replaces_none(suite, model):
    whole = suite.record()
    for command in ("run", "check"):
        assert "is not a replay" in suite.refusal(command, "--case", "t0", "--out", "baseline.json")
    assert suite.json("baseline.json") == whole
    for _ in range(2):
        assert suite.record("--case", "t0", out="part.json")["partial"] == "a replay of 1 of 20 cases"
    assert "partial" in suite.refusal("check", "--baseline", "part.json")
    assert "partial" in suite.refusal("compare", "baseline.json", "part.json")


def test_a_dry_run_counts_only_the_part(suite, model):
    assert "6 calls" in suite.call("run", "--category", "refund", "--dry-run").printed
    assert calls(model) == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--case t180", "Did you mean `t18`"),
        ("--category refnd", "Did you mean `refund`"),
        ("--case t0 --markdown c.md", "leave out --markdown"),
        ("--case t0 --accept me", "leave out --accept"),
        ("--case t0 --shard 1/2", "leave out --shard"),
    ],
)
def test_a_mistake_is_refused_before_any_call(suite, model, arguments, words):
    assert words in suite.refusal("check", *arguments.split())
    assert calls(model) == 0

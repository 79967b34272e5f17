import pytest


@pytest.fixture
def recorded(bench):
    bench.labels(bench.rows("dev", tp=30, fp=5, fn=5, tn=30) + bench.rows("test", tp=20, tn=20))
    bench.result("--test")
    bench.model.requests.clear()
    return bench


def flipping(numbers):
    return lambda output: "pass" if ("says-pass" in output) != (int(output[8:11]) in numbers) else "fail"


def test_a_steady_judge_is_asked_afresh_about_sixty_dev_rows(recorded):
    result = recorded.result("--recheck", labels=None)
    assert (result["outcome"], result["rows"], len(recorded.model.requests)) == ("steady", 60, 60)
    assert not any(b"-test-" in request.raw for request in recorded.model.requests)


@pytest.mark.parametrize(
    ("flipped", "code", "said"),
    [
        ({0, 1, 30, 35, 40, 41}, 0, "shows no drift"),
        (range(30, 40), 0, "shows no drift"),
        ({*range(8), *range(40, 48)}, 1, "now agrees with people less."),
        (range(35, 46), 1, "now is more lenient."),
        (range(24, 35), 1, "now is harsher."),
    ],
)
def test_only_a_lopsided_change_is_drift(recorded, flipped, code, said):
    recorded.decide(flipping(flipped))
    result = recorded.result("--recheck", labels=None, code=code)
    assert said in recorded.workspace.read("r.md")
    mended = sum(flip["label"] == flip["verdict"] for flip in result["flips"])
    assert result["agreed_now"] - result["agreed_before"] == mended - (len(result["flips"]) - mended)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda bench: (bench.workspace.folder / "labels.jsonl").unlink(), "are not here"),
        (lambda bench: (bench.workspace.folder / "tone.calibration.json").unlink(), "no calibration record"),
        (lambda bench: bench.labels(bench.rows("dev", tp=10)), "30 are needed"),
        (lambda bench: bench.judge(model="openai/another"), "have changed"),
        (lambda bench: bench.decide(lambda output: None), "no verdict on 60 of 60"),
    ],
)
def test_a_recheck_that_cannot_tell_never_passes(recorded, spoil, said):
    spoil(recorded)
    assert said in recorded.result("--recheck", labels=None, code=3)["reason"]

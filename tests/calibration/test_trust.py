import json
import shutil
from pathlib import Path

import pytest

from evalfence.calibration.history import History
from evalfence.records.calibration import Calibration, decoded, encoded
from tests.support.workspace import app

FIXTURES = Path(__file__).parent / "fixtures"
GOOD = {"tp": 18, "fp": 2, "fn": 2, "tn": 18}


@pytest.fixture
def suite(bench):
    workspace = bench.workspace
    workspace.write("app.py", app("'says-pass'"))
    workspace.cases([{"question": f"q{n}"} for n in range(12)])
    workspace.configure(graders=[{"type": "judge", "judge": "tone.yaml"}])
    return workspace


def calibrated(bench, test=GOOD, dev=GOOD, code=0):
    bench.labels(bench.rows("dev", **dev) + bench.rows("test", **test))
    return bench.result("--test", code=code)


def test_a_calibrated_judge_counts_in_the_gate(bench, suite):
    calibrated(bench)
    suite.record()
    verdict = suite.check()
    assert (verdict["verdict"], [text for text in verdict["warnings"] if "judge" in text]) == ("allow", [])
    suite.write("app.py", app("'says-fail'"))
    assert suite.check()["verdict"] == "block"


def test_a_record_finds_labels_in_another_folder(bench, suite):
    suite.write("judges/tone.yaml", suite.read("tone.yaml"))
    suite.configure(graders=[{"type": "judge", "judge": "judges/tone.yaml"}])
    bench.labels(rows := bench.rows("dev", **GOOD) + bench.rows("test", **GOOD))
    assert suite.call("calibrate", "judges/tone.yaml", "--labels", suite.folder / "labels.jsonl", "--test").code == 0
    assert suite.json("judges/tone.calibration.json")["labels"] == "../labels.jsonl"
    assert suite.call("calibrate", "judges/tone.yaml", "--recheck").code == 0
    bench.labels(rows[1:])
    assert "labels have changed" in suite.refusal()


@pytest.mark.parametrize(
    "change",
    [
        {"rubric": "Is {{ question }} answered?"},
        {"examples": [{"inputs": {"question": "q"}, "output": "a", "verdict": "pass", "reasoning": "r"}]},
        {"model": "openai/another"},
        {"params": {"temperature": 1}},
        None,
    ],
)
def test_a_changed_judge_or_label_is_refused_before_any_call(bench, suite, change):
    calibrated(bench)
    suite.record()
    bench.model.requests.clear()
    if change:
        bench.judge(**change)
    else:
        suite.write("labels.jsonl", suite.read("labels.jsonl").replace('"fail"', '"pass"', 1))
    refusal = suite.refusal("check", "--baseline", "baseline.json")
    assert f"{'parameters' if change else 'labels'} have changed since it was calibrated" in refusal
    assert not bench.model.requests


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ({"tp": 40, "tn": 4}, "40 passes and 4 fails"),
        ({"tp": 4, "tn": 40}, "4 passes and 40 fails"),
        ({"tp": 13, "fp": 2, "fn": 2, "tn": 13}, "under 0.45; at this rate it needs about"),
        ({"tp": 14, "tn": 15}, "needs 30 labels"),
        ({"tp": 16, "fp": 5, "fn": 4, "tn": 15}, "0.550, under 0.6"),
    ],
)
def test_a_judge_that_falls_short_is_refused(bench, suite, test, said):
    assert said in calibrated(bench, test, code=1)["standing"]["shortfall"]
    assert "may not count" in bench.printed
    assert said in suite.refusal()


def test_a_kappa_under_seven_tenths_counts_with_a_warning(bench, suite):
    fair = {"tp": 64, "fp": 16, "fn": 16, "tn": 64}
    calibrated(bench, fair, fair)
    suite.record()
    verdict = suite.check()
    assert (verdict["verdict"], "0.60 is under 0.7" in " ".join(verdict["warnings"])) == ("allow", True)


@pytest.mark.parametrize(
    ("dev", "test", "kappas", "overfit"),
    [((22, 4, 3, 21), (27, 5, 5, 27), (0.72, 0.69), False), ((14, 2, 2, 14), (19, 5, 5, 19), (0.75, 0.58), True)],
)
def test_a_test_kappa_far_under_dev_is_overfit(bench, dev, test, kappas, overfit):
    result = calibrated(bench, *(dict(zip(GOOD, counts, strict=True)) for counts in (test, dev)), code=int(overfit))
    assert (round(result["dev"]["kappa"], 2), round(result["kappa"], 2)) == kappas
    assert result["standing"]["overfit"] == ("overfit" in bench.printed) == overfit


@pytest.mark.parametrize("folder", [FIXTURES, FIXTURES / "format-2"])
@pytest.mark.parametrize(("kind", "name"), [(Calibration, "tone.calibration.json"), (History, "tone.history.json")])
def test_every_format_opens_whole(folder, kind, name):
    content = (folder / name).read_text()
    assert json.loads(encoded(decoded(kind, content, name, ""))).items() >= json.loads(content).items()


def test_format_1_files_still_match_their_judge_and_their_rows(bench, suite):
    shutil.copytree(FIXTURES, suite.folder, dirs_exist_ok=True)
    suite.record()
    assert bench.result("--recheck", labels=None)["rows"] == len(suite.json("tone.calibration.json")["sentinel"])
    assert bench.result("--test", labels="labels.csv")["times_opened"] == 2
    assert (
        suite.json("tone.history.json")["splits"] == json.loads((FIXTURES / "tone.history.json").read_text())["splits"]
    )


@pytest.mark.parametrize(
    ("test", "counts"),
    [({"tp": 12, "fp": 3, "fn": 3, "tn": 12}, True), ({"tp": 30, "fp": 0, "fn": 0, "tn": 9}, False)],
)
def test_a_format_1_record_is_held_to_the_rule_that_it_was_written_under(suite, test, counts):
    record = json.loads((FIXTURES / "tone.calibration.json").read_text())
    suite.write("tone.calibration.json", json.dumps(record | {"test": test}))
    assert suite.call("run").code == (0 if counts else 2)


def test_a_format_1_history_cannot_show_that_its_rows_were_never_tuned_on(bench, suite):
    for name in ("labels.csv", "tone.history.json"):
        shutil.copy(FIXTURES / name, suite.folder)
    assert bench.result("--test", labels="labels.csv")["untuned"] == 0


def test_format_2_files_still_match_their_judge_and_their_rows(bench, suite):
    shutil.copytree(FIXTURES / "format-2", suite.folder, dirs_exist_ok=True)
    suite.record()
    assert bench.result("--test")["test"]["rows"] == 30


def test_the_file_that_label_writes_is_what_calibrate_reads(bench, suite):
    suite.configure(graders=[{"type": "length", "min_words": 1}])
    suite.record()
    assert suite.call("label", "baseline.json", "--count", 10, stdin="p\n" * 10).code == 0
    result = bench.result()
    assert (sum(split["pass"] for split in result["splits"].values()), result["dev"]["agreement"]) == (10, 1)

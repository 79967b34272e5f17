import json

import pytest

from tests.support.model_server import error


def test_dev_is_measured_in_full_and_a_second_run_is_free(bench):
    rows = bench.rows("dev", tp=20, fp=9, fn=1, tn=10, category="Refunds", reason="Too curt")
    rows[:10] = [row | {"category": "billing"} for row in rows[:10]]
    bench.labels(rows + bench.rows("test", tp=5) + bench.rows("train", tn=1))
    result = bench.result()
    assert result["confusion"] == {"tp": 20, "fp": 9, "fn": 1, "tn": 10}
    assert (result["kappa"], result["precision"], result["recall"]) == pytest.approx((382 / 782, 20 / 29, 20 / 21))
    dev = result["dev"]
    assert (dev["band"], dev["tilt"], dev["agreement"]) == ("moderate", "lenient", 0.75)
    assert dev["classes"]["fail"] == {"labels": 19, "precision": 10 / 11, "recall": 10 / 19}
    assert {name: it["agreement"] for name, it in dev["categories"].items()} == {"Refunds": 2 / 3, "billing": 1}
    assert (len(result["disagreements"]), result["train"]) == (10, ["labels.jsonl:46"])
    for report in (bench.printed, bench.workspace.read("r.md")):
        assert all(text in report for text in ("I read row-dev-020", "Too curt", "lenient", "0.49", "labels.jsonl:46"))
    assert not any(b"Too curt" in request.raw for request in bench.model.requests)
    assert (result["spend"]["calls"], bench.result()["spend"]["calls"], len(bench.model.requests)) == (40, 0, 40)
    assert bench.result("--no-cache")["spend"]["calls"] == 40


def test_no_test_row_is_shown_anywhere_and_reuse_is_counted(bench):
    bench.labels(bench.rows("dev", tp=18, fp=2, fn=2, tn=18) + bench.rows("test", tp=18, fp=2, fn=2, tn=18))
    result = bench.result("--test", "--probes", "--no-cache")
    assert (result["split"], result["times_opened"], result["warnings"]) == ("test", 1, [])
    assert "may now count" in bench.printed
    assert not [name for name, text in bench.everything_written().items() if "-test-" in text]
    bench.result("--test")
    (bench.workspace.folder / "tone.history.json").unlink()
    assert "opened 3 times" in bench.result("--test")["warnings"][0]
    bench.labels([row | {"question": f"new {row['question']}"} for row in bench.rows("test", tp=20, tn=20)])
    assert bench.result("--test")["times_opened"] == 1


def test_each_version_keeps_its_kappa_and_a_plateau_shows(bench):
    bench.labels(bench.rows("dev", tp=4, fp=1, tn=4))
    for version in (0, 1, 1, 2):
        bench.judge(rubric=f"Version {version}: {{{{ question }}}}")
        result = bench.result()
    assert (len(result["versions"]), result["warnings"]) == (3, [])
    bench.judge(rubric="Version 3: {{ question }}")
    assert "plateau" in bench.result()["warnings"][0]


def test_unscored_rows_are_listed_and_too_many_are_an_error(bench):
    bench.labels(bench.rows("dev", tp=10, tn=10) + bench.rows("test", tp=10, tn=10))
    bench.decide(lambda output: None if "dev-003" in output or "test-00" in output else "pass")
    result = bench.result()
    assert (result["dev"]["rows"], [row["row"] for row in result["unscored"]]) == (19, ["labels.jsonl:4"])
    assert "no verdict on 1 more" in bench.printed
    done = bench.call("--test")
    assert (done.code, "10 of 20 test rows" in done.printed, "labels.jsonl" in done.printed) == (3, True, False)
    written = bench.everything_written()
    assert "tone.calibration.json" not in written
    assert "has not finished" in written["r.json"]


def test_secrets_reach_no_report_or_cache(bench, monkeypatch):
    monkeypatch.setenv("FOR_THE_JUDGE", secret := "sk-0123456789abcdefgh")
    bench.judge(api_key_env="FOR_THE_JUDGE")
    bench.labels([{"question": secret, "output": secret, "label": "pass", "reason": secret}])
    assert bench.result()["disagreements"][0]["reasoning"] == "I read ***"
    assert not [name for name, text in bench.everything_written().items() if secret in text]
    bench.model.reply = lambda body: error(401, "invalid_api_key", f"Wrong key {secret}")
    done = bench.call("--no-cache")
    assert (done.code, secret in done.printed) == (3, False)


def test_foreign_text_stays_text(bench):
    import cmarkgfm

    text = "x\n```\n::error::<img src=x> @someone | [a](http://example.com)"
    bench.labels([{"id": text, "question": text, "output": text, "label": "pass", "category": text}])
    bench.result()
    page = cmarkgfm.github_flavored_markdown_to_html(bench.workspace.read("r.md"), cmarkgfm.Options.CMARK_OPT_UNSAFE)
    assert ("<img" in page, "<a " in page, "\n::" in bench.printed) == (False, False, False)


def test_a_spreadsheet_reads_the_same_as_json_lines(bench):
    words = ["PASS", " yes", "True", "1", "Fail", "NO", "false", "0"]
    lines = [f"q{n};a{n} says-pass;{word};Dev" for n, word in enumerate(words)]
    bench.workspace.write("l.csv", "\r\n".join(["\ufeffQuestion;Reply;Human;Split", *lines, ";;;", lines[0], "q;a;;"]))
    result = bench.result("--column", "output=reply", "--column", "label=Human", labels="l.csv")
    assert result["confusion"] == {"tp": 4, "fp": 4, "fn": 0, "tn": 0}
    assert result["warnings"] == [
        "Left out 1 row with no label, the first at l.csv:12.",
        "Left out 1 row given twice, the first at l.csv:11.",
    ]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"question": "q", "output": "a", "label": "maybe"}, "labels.jsonl:2: `label` is `maybe`"),
        ({"question": "q", "output": "a", "label": 0.5}, "labels.jsonl:2: `label` is `0.5`"),
        ({"question": "q", "output": "a", "label": 1, "split": "val"}, "labels.jsonl:2: `split` is `val`"),
        ({"question": "q", "answer": "a", "label": 1}, "labels.jsonl:2: has no `output`"),
        ({"query": "q", "output": "a", "label": 1}, "labels.jsonl:2: tone.yaml needs a value"),
        ({"question": "q", "output": "a", "label": 1, "Label": 0}, "labels.jsonl:2: two columns"),
    ],
)
def test_a_bad_row_is_named_before_any_call(bench, row, said):
    bench.labels([*bench.rows("dev", tp=1), row])
    done = bench.call()
    assert (done.code, said in done.printed, bench.model.requests) == (2, True, []), done.printed


@pytest.mark.parametrize(
    ("flags", "labels", "said"),
    [
        ([], None, "Give --labels"),
        ([], "absent.csv", "absent.csv: the file cannot be read"),
        (["--column", "label"], "labels.jsonl", "as in `--column label=human`"),
        (["--column", "label=humam"], "labels.jsonl", "no row has `humam`"),
        (["--test"], "labels.jsonl", "no row is in the test split"),
        (["--recheck", "--test"], None, "leave out --column"),
        (["--html", "labels.jsonl"], "labels.jsonl", "is not an HTML report"),
    ],
)
def test_a_wrong_command_says_what_to_do(bench, flags, labels, said):
    bench.labels(bench.rows("dev", tp=1))
    done = bench.call(*flags, labels=labels)
    assert (done.code, said in done.printed) == (2, True), done.printed


@pytest.mark.parametrize(
    ("question", "output", "said"),
    [
        ("q-train-0", "row-train-000 says-pass", None),
        ("made up", "made up", None),
        ("q-dev-1", "Row-dev-001  says-pass\n", "labels.jsonl:3: the judge's example 1 is this row"),
        ("q-test-0", "reworded", "labels.jsonl:4: the judge's example 1 has the input of this row"),
    ],
)
def test_examples_come_only_from_train(bench, question, output, said):
    bench.labels(bench.rows("train", tp=1) + bench.rows("dev", tp=2) + bench.rows("test", tp=1))
    bench.judge(examples=[{"inputs": {"question": question}, "output": output, "verdict": "pass", "reasoning": "r"}])
    done = bench.call()
    assert done.code == (2 if said else 0)
    assert (said or "") in done.printed
    assert "`labels.jsonl:1`" in done.printed


def test_no_row_changes_split_when_rows_are_inserted_or_the_rubric_takes_another_input(bench):
    def dev_outputs(rows):
        bench.labels(rows)
        return {row["outputs"][0] for row in bench.result()["disagreements"]}

    rows = [{"question": f"q{n // 2}", "note": n, "output": f"a{n}", "label": "pass"} for n in range(60)]
    before = dev_outputs(rows[:40])
    bench.judge(rubric="{{ question }} {{ note }}")
    assert dev_outputs(rows[::-1]) & {row["output"] for row in rows[:40]} == before
    assert len(before) == 18


def test_moving_seen_rows_into_test_is_warned_about(bench):
    bench.labels(rows := bench.rows("dev", tp=2, tn=2))
    bench.result()
    bench.labels([rows[0] | {"split": "test"}, *rows[1:]])
    assert "is or was in train or dev" in bench.result()["warnings"][0]


def test_a_history_from_a_later_release_is_refused_and_kept(bench):
    bench.labels(bench.rows("dev", tp=1))
    bench.workspace.write("tone.history.json", content := json.dumps({"evalfence_history": 3}))
    assert "Upgrade evalfence" in bench.call().printed
    assert bench.workspace.read("tone.history.json") == content

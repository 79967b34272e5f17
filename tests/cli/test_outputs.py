"""No output replaces an input, and no earlier report passes for a failed command's."""

import time

import pytest

import evalfence
from tests.support.workspace import app, wrong_on

CHECK = ("check", "--baseline", "baseline.json")
REPORTS = {"--json": "r.json", "--markdown": "r.md", "--html": "r.html", "--junit": "r.xml"}
ALL_REPORTS = [word for pair in REPORTS.items() for word in pair]


def files(workspace):
    """The result for `evalfence view` is left out, as each command starts by removing the last one's."""
    paths = [path for path in workspace.folder.rglob("*") if path.is_file() and path.name != "last.json"]
    return {path: path.read_bytes() for path in paths}


@pytest.mark.parametrize("option", ["--out", *REPORTS])
def test_no_input_is_replaced(suite, option):
    (suite.folder / "link").symlink_to("cases.jsonl")
    (suite.folder / "here").symlink_to(".")
    before = files(suite)
    named = ["evalfence.yaml", "cases.jsonl", "app.py", "baseline.json", "link", "here/baseline.json"]
    for name in [*named, "shop/__init__.py", "shop/settings.json"]:
        assert name in suite.refusal(*CHECK, option, name)
    assert files(suite) == before


def test_part_of_a_suite_replaces_neither_a_whole_run_nor_a_shard_that_is_merged(suite):
    for _ in range(2):
        assert suite.call("run", "--shard", "1/1", "--out", "shard.json").code == 0
    before = files(suite)
    assert "is not a shard" in suite.refusal("run", "--shard", "1/1", "--out", "baseline.json")
    assert "is not a replay" in suite.refusal("run", "--case", "c1", "--out", "baseline.json")
    assert "both name" in suite.refusal("merge", "shard.json", "--out", "shard.json")
    assert "is not a JSON report" in suite.refusal(
        "compare", "baseline.json", "baseline.json", "--json", "baseline.json"
    )
    assert files(suite) == before


def test_labels_and_the_library_keep_to_the_same_rule(suite):
    suite.write("intents.jsonl", '{"text": "hello", "label": "greeting"}\n')
    before = files(suite)
    assert "is not a file of labels" in suite.refusal("label", "baseline.json", "--out", "intents.jsonl")
    with pytest.raises(evalfence.ConfigError, match="is not a stored run"):
        evalfence.run(suite.folder / "evalfence.yaml", out=suite.folder / "cases.jsonl")
    assert files(suite) == before


def test_a_file_that_appears_while_the_command_runs_is_kept(suite):
    suite.write("app.py", app("open('index.json', 'w').write('[1]') and 'right'"))
    assert "was not replaced" in suite.refusal(*CHECK, "--json", "index.json", "--concurrency", "1")
    assert suite.read("index.json") == "[1]"


def test_two_outputs_cannot_share_a_file(suite):
    assert "both name" in suite.refusal(*CHECK, "--json", "new", "--out", "./new")


def test_run_carries_a_baseline_forward_in_place(suite):
    suite.write("app.py", wrong_on([3]))
    assert len(suite.record("--baseline", "baseline.json")["history"]) == 1


def test_each_kind_of_report_replaces_an_earlier_one_or_an_empty_file(suite):
    suite.write("r.json", "")
    for arguments in (["--dry-run"], ["--case", "c1"], ["--config", "*.yaml"], ["--config", "*.yaml", "--dry-run"], []):
        assert suite.call("run", "--json", "r.json", *arguments).code == 0
    for _ in range(2):
        assert suite.call(*CHECK, *ALL_REPORTS, "--out", "next.json").code == 0
    assert suite.json("r.json")["verdict"] == "allow"


def test_the_reports_of_an_experiment_replace_their_own(suite, model):
    model.reply = lambda _: "right"
    suite.prompted(model, "{{ n }}")
    for _ in range(2):
        done = suite.call("experiment", "--model", "openai/n", *ALL_REPORTS[:6])
        assert done.code == 0, done.printed


@pytest.mark.parametrize("fault", [["--config", "none.yaml"], ["--trials", "0"], ["--typo"], ["--out", "app.py"]])
def test_a_failed_command_turns_the_earlier_allow_into_an_error(suite, fault):
    assert suite.call(*CHECK, *ALL_REPORTS).code == 0
    suite.refusal(*CHECK, *fault, *ALL_REPORTS)
    assert suite.json("r.json")["verdict"] == "error"
    assert all("has not finished" in suite.read(name) for name in REPORTS.values())


def test_so_does_one_that_is_killed(suite):
    assert suite.check()["verdict"] == "allow"
    suite.write("app.py", app("print('started', file=open('started', 'w'), flush=True) or time.sleep(60)"))
    process = suite.spawn(*CHECK, "--json", "verdict.json", "--concurrency", "1")
    while not (suite.folder / "started").exists() and process.poll() is None:
        time.sleep(0.05)
    process.kill()
    process.communicate()
    assert suite.json("verdict.json")["verdict"] == "error"


def test_asking_for_help_changes_no_report(suite):
    suite.check()
    assert suite.call(*CHECK, "--json", "verdict.json", "--help").code == 0
    assert suite.json("verdict.json")["verdict"] == "allow"

import re
from itertools import count

import pytest

from tests.support.model_server import last_text
from tests.support.shared import REPOSITORY
from tests.support.workspace import app, numbered, wrong_on

EXAMPLES = {
    path.name: path.read_text().replace("OWNER/", "acme/") for path in REPOSITORY.glob("example-workflows/*.yml")
}
WORKFLOW = ".github/workflows/evals.yml"


@pytest.fixture
def suite(workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-to-be-printed")
    workspace.cases(numbered(40, lambda n: "rare" if n < 10 else "usual"))
    workspace.write("prompt.md", "{{ n }}")
    workspace.configure(target={"model": "openai/m", "prompt": "prompt.md"})
    workspace.write(WORKFLOW, EXAMPLES["evals.yml"])
    return workspace


@pytest.mark.parametrize(
    "main", ["evals.yml", "host.yml", "uv.yml", "node.yml", "service.yml", "shards.yml", "several-suites.yml"]
)
def test_the_example_workflows_are_sound(suite, main):
    suite.write(WORKFLOW, EXAMPLES[main].replace("evals/support/", ""))
    for name in ("fork-comment.yml", "fork-dispatch.yml", "experiment.yml", "release.yml", "evals-schedule.yml"):
        suite.write(f".github/workflows/{name}", EXAMPLES[name])
    done = suite.call("doctor")
    assert (done.code, done.printed.splitlines()[-1]) == (0, "Nothing found would stop the gate."), done.printed
    assert "sk-not" not in done.printed


@pytest.mark.parametrize(
    ("old", "new", "level", "words"),
    [
        ("acme/", "OWNER/", "stop", "placeholder"),
        ("    types:", "    paths: [a]\n    types:", "stop", ":4: `paths`"),
        ("  merge_group:", "  pull_request_target:", "stop", "stranger"),
        ("  pull_request:", "  issues:", "stop", "no pull request is gated"),
        ("synchronize, ", "", "stop", "`synchronize`"),
        ("  actions: read", "  #", "stop", "actions: read"),
        ("OPENAI_API_KEY:", "OPENAI_KEY:", "stop", "gets no OPENAI_API_KEY"),
        ("actions/checkout", "actions/cache", "stop", "checks out"),
        ("on:\n", "on: [\n", "stop", "not valid YAML"),
        ("pull-requests: write", "pull-requests: read", "warn", "the comment"),
        (", unlabeled", "", "warn", "`unlabeled`"),
        ("  merge_group:\n", "", "warn", "merge queue"),
        ("[main,", "[master,", "warn", "no baseline is recorded"),
        ("[main,", "['**', '!ma?in',", "warn", "no baseline is recorded"),
        ("name: Evals", "name: Alone", "warn", "drift"),
        ("  merge_group:", "  schedule: [{cron: '0 3 * * 1'}]", "warn", "60 idle days"),
        (" edited,", "", "warn", "`edited`"),
        ("        env:", "        with: {skip-drafts: true}\n        env:", "warn", "`ready_for_review`"),
        ("    steps:", "    if: github.actor != 'a'\n    steps:", "warn", "skipped"),
        ("    steps:", "    needs: lint\n    steps:", "warn", "always()"),
        ("        env:", "        continue-on-error: true\n        env:", "warn", "hides a block"),
        ("        env:", "        with: {config: other.yaml}\n        env:", "warn", "No workflow"),
    ],
)
def test_a_fault_in_the_workflow_is_named(suite, old, new, level, words):
    suite.write(WORKFLOW, EXAMPLES["evals.yml"].replace(old, new, 1))
    done = suite.call("doctor")
    assert re.search(rf"{level} .*{re.escape(words)}", done.printed), done.printed
    assert done.code == (2 if level == "stop" else 0)


def test_a_schedule_whose_baselines_would_go_unused_is_named(suite):
    suite.write(".github/workflows/nightly.yml", EXAMPLES["evals-schedule.yml"])
    assert "Name it .github/workflows/evals-schedule.yml" in suite.call("doctor").printed


def test_a_list_of_types_is_never_advised_without_the_default_ones(suite):
    suite.write(WORKFLOW, re.sub(r" *types:.*\n", "", EXAMPLES["evals.yml"]))
    assert "Add `edited` to a list of `types` that also has `opened`" in suite.call("doctor").printed


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ({"http": "http://127.0.0.1:${PORT}/", "start": "npm start"}, "stop .* needs Node"),
        ({"http": "http://localhost:8000/"}, "warn .* on localhost"),
    ],
)
def test_what_the_container_lacks_is_named(suite, target, words):
    suite.configure(target=target)
    assert re.search(words, suite.call("doctor").printed)
    suite.write(WORKFLOW, EXAMPLES["host.yml"])
    assert not re.search(words, suite.call("doctor").printed)


def test_missing_keys_of_judges_and_services_stop_it(suite):
    suite.write("judge.yaml", "{model: openai/j, api_key_env: JUDGE_KEY, rubric: Good}")
    judge = {"type": "judge", "judge": "judge.yaml", "trust": "unchecked"}
    suite.configure(target={"http": "${APP_URL}/ask"}, graders=[judge])
    printed = suite.refusal("doctor")
    assert all(words in printed for words in ("JUDGE_KEY is not set", "APP_URL is not set", "gets no JUDGE_KEY"))


def test_a_wrong_variable_in_the_prompt_stops_it(suite):
    suite.write("prompt.md", "{{ number }}")
    assert "'number' is undefined" in suite.refusal("doctor")


def test_functions_are_imported_and_never_called(suite):
    suite.write("app.py", app("open('called', 'w')"))
    suite.write("bad.py", "import no_such_package")
    graders = [{"type": "python", "function": name} for name in ("bad.py:grade", "app.py:anser")]
    suite.configure(graders=graders)
    printed = suite.refusal("doctor")
    assert all(
        words in printed for words in ("`app.py:answer` can be imported", "no_such_package", "Did you mean `answer`")
    )
    assert not (suite.folder / "called").exists()


def test_flakiness_and_cost_come_from_the_baseline_with_no_call(suite, model):
    turns = count()
    model.reply = lambda body: "wrong" if last_text(body) == "3" and next(turns) == 0 else "right"
    suite.prompted(model, "{{ n }}", target={"price": {"input": 0, "output": 1000}})
    suite.record()
    model.requests.clear()
    printed = suite.call("doctor", "--baseline", "baseline.json").printed
    assert "1 of 40 cases (2.5%), 1 of them in `rare`" in printed
    assert re.findall(r"up to (\d+) calls \(\$", printed) == ["40", "120"]
    assert "A first baseline or a scheduled run takes up to 120 calls" in printed
    assert model.requests == []


def test_the_size_that_it_asks_for_catches_that_drop_and_no_smaller_one(suite):
    suite.write("app.py", wrong_on([]))
    suite.configure()
    suite.cases(numbered(20))
    assert "add 10 cases, for 30 in all" in suite.call("doctor", "--catch", "10").printed
    suite.cases(numbered(30))
    suite.record()
    for broken, verdict in ((2, "allow"), (3, "block")):
        suite.write("app.py", wrong_on(range(broken)))
        assert suite.check()["verdict"] == verdict


def test_a_categorys_smallest_drop_is_the_gates(suite):
    suite.write("app.py", wrong_on([]))
    suite.configure()
    suite.record()
    least = round(float(re.search(r"`rare`.* is ([\d.]+) points", suite.call("doctor").printed)[1]) / 10)
    for broken, verdict in ((least - 1, "allow"), (least, "block")):
        suite.write("app.py", wrong_on(range(broken)))
        assert suite.check()["verdict"] == verdict

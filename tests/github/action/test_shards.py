import json
import zlib

import pytest

from tests.support.action import BAD, GOOD, REWORDED, TICKETS, act, route, suite_files
from tests.support.model_server import last_text
from tests.support.workspace import app, numbered


def sharded(job, indexes=(1, 2)):
    for index in indexes:
        part = act(job.sibling(), {"shard": f"{index}/2"}, complete=False)
        assert (part.exit_code, part.outputs.get("verdict")) == (0, None), part.log
    return act(job, {"merge-shards": 2, "wait-seconds": 0})


def test_shards_record_a_baseline_and_gate_a_pull_request(hub, model):
    hub.commit("main", suite_files(model))
    assert sharded(hub.job("push")).exit_code == 0
    assert len(model.requests) == 3 * len(TICKETS)

    hub.commit("feature", {"prompt.md": BAD})
    pr = hub.open_pr("feature")
    job = hub.job("pull_request", pr)
    incomplete = sharded(job, [1])
    assert (incomplete.exit_code, "Shard 2/2 is missing" in incomplete.log) == (3, True)
    merged = sharded(job.rerun(), [2])

    assert (merged.exit_code, merged.outputs["score"]) == (1, "0.9"), merged.log
    assert [status.state for status in hub.statuses(pr.head_sha)] == ["failure", "error"]
    (comment,) = hub.comments(pr)
    assert "No baseline was on record" not in comment.body


def test_a_shard_that_github_is_slow_to_list_is_waited_for(hub, model):
    hub.commit("main", suite_files(model))
    job = hub.job("push")
    act(job.sibling(), {"shard": "1/1"}, complete=False)
    (shard,) = hub.artifacts.values()
    shard.listed = False
    hub.before("GET", f"/runs/{job.run_id}/artifacts", lambda: setattr(shard, "listed", True), skip=1)

    step = act(job, {"merge-shards": 1, "wait-seconds": 0.1})

    assert (step.exit_code, "Waiting" in step.log) == (0, True), step.log


def test_an_unrelated_pull_request_needs_no_shard(hub, model):
    hub.commit("main", suite_files(model))
    hub.commit("docs", {"README.md": "Better words.\n"})

    assert sharded(hub.job("pull_request", hub.open_pr("docs")), [1]).outputs["verdict"] == "allow"
    assert model.requests == []


def make_shards(workspace, count, *arguments):
    names = [f"{index}.json" for index in range(1, count + 1)]
    for index, name in enumerate(names, 1):
        done = workspace.call("check", "--shard", f"{index}/{count}", "--out", name, "--no-cache", *arguments)
        assert done.code == 0, done.printed
    return names


@pytest.mark.parametrize(("prompt", "count"), [(BAD, 3), (REWORDED, 3), (GOOD, 2), (BAD, 21)])
def test_merging_gives_the_verdict_and_the_calls_of_one_machine(workspace, model, prompt, count):
    def flaky(body):
        """The same on every run: it hangs on the request, and on how often that has been sent."""
        turn = sum(last_text(request) == last_text(body) for request in model.requests)
        return "other" if zlib.crc32(f"{last_text(body)}{turn}".encode()) % 11 == 0 else route(body)

    model.reply = flaky
    workspace.cases(TICKETS)
    workspace.prompted(model, GOOD)
    workspace.record("--no-cache", "--concurrency", 1)
    workspace.write("prompt.md", prompt)
    options = ("--baseline", "baseline.json", "--concurrency", 1)

    model.requests.clear()
    whole = workspace.verdict("check", "--no-cache", *options)
    model.requests.clear()
    merged = workspace.verdict("merge", *make_shards(workspace, count, *options), "--no-cache", *options)

    for key in ("verdict", "reasons", "overall", "categories", "moved", "calls"):
        assert merged[key] == whole[key], key


def test_missing_repeated_and_mismatched_shards_are_errors(workspace):
    workspace.cases(numbered(6))
    workspace.configure()
    workspace.write("app.py", app("'right'"))
    workspace.record()
    workspace.call("check", "--shard", "2/3", "--out", "third.json")
    first, second = make_shards(workspace, 2)

    def refusal(*shards):
        done = workspace.call("merge", *shards, "--baseline", "baseline.json")
        assert done.code == 3, done.printed
        return done.printed

    assert "Shard 2/2 is missing" in refusal(first)
    assert "Shard 1/2 is there twice" in refusal(first, first, second)
    assert "do not belong together" in refusal(first, "third.json")
    assert "is not a shard" in refusal(first, "baseline.json")
    assert "partial" in workspace.refusal("check", "--baseline", first)
    workspace.write("cut.json", json.dumps(workspace.json(second) | {"cases": []}))
    assert "No shard holds the case" in refusal(first, "cut.json")
    workspace.write("app.py", app("'wrong'"))
    assert "made from other files" in refusal(first, second)

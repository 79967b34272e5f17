import pytest

from evalfence.errors import ConfigError
from evalfence.github.event import Event
from evalfence.github.provenance import is_fork_run
from tests.support.github.git import git


def event_of(job):
    return Event.from_environment(job.env())


def test_a_push_names_its_branch_run_and_workflow(hub):
    hub.branch("release/1.2")
    sha = hub.commit("release/1.2", {"a": "1"})
    job = hub.job("push", "release/1.2").rerun()
    event = event_of(job)
    assert (event.sha, event.branch) == (sha, "release/1.2")
    assert (event.workflow_path, event.run_attempt) == (".github/workflows/evals.yml", 2)
    assert event.artifacts_url(7) == "http://gh.localhost/acme/app/actions/runs/7#artifacts"
    assert event.proposal is None


def test_a_tag_is_no_branch(hub):
    hub.tag("v1")
    event = event_of(hub.job("push", tag="v1"))
    assert event.branch is None


def test_a_pull_request_runs_on_a_shallow_merge_whose_first_parent_is_the_true_base(hub, pr, repository):
    base = hub.commit("main", {"later": "1"})
    job = hub.job("pull_request", pr, label="accept")
    event = event_of(job)
    assert (event.action, event.label, event.proposal.head_sha) == ("labeled", "accept", pr.head_sha)
    assert event.proposal.base_sha != base
    assert repository.parents(event.sha) == [base, pr.head_sha]
    assert {"later", "prompt.md"} <= {path.name for path in event.workspace.iterdir()}
    assert git(job.workspace, "cat-file", "-e", base, check=False) is None
    git(job.workspace, "fetch", "--depth=1", "origin", base)
    assert git(job.workspace, "show", f"{base}:later") == b"1"


@pytest.mark.parametrize("name", ["pull_request", "pull_request_target"])
@pytest.mark.parametrize("fork", [False, True])
def test_a_fork_is_told_apart(hub, name, fork):
    hub.commit("change", {"a": "1"})
    pr = hub.open_pr("change", fork=fork)
    pushed = hub.commit("change", {"a": "2"})
    pull = event_of(hub.job(name, pr)).proposal
    assert (pull.fork, pull.head_sha) == (fork, pushed)


def test_a_merge_group_finds_its_number_after_a_base_branch_that_looks_like_one(hub, pr):
    pr.base = "release/pr-9-abc"
    base = hub.branch(pr.base)
    job = hub.job("merge_group", pr)
    pull = event_of(job).proposal
    assert (pull.number, pull.base_branch, pull.base_sha, pull.head_sha) == (1, pr.base, base, job.sha)


def test_a_workflow_run_describes_the_run_that_set_it_off(hub):
    sha = hub.commit("outsider:main", {"a": "1"})
    first = hub.job("pull_request", hub.open_pr("outsider:main"))
    run = event_of(hub.job("workflow_run", first)).triggering_run
    assert (run.id, run.event, run.head_sha, run.head_branch) == (first.run_id, "pull_request", sha, "main")
    assert (run.head_repository.full_name, is_fork_run(run)) == ("outsider/app", True)


def test_outside_a_job_the_missing_variable_is_named():
    with pytest.raises(ConfigError, match="GITHUB_EVENT_NAME is not set"):
        Event.from_environment({})


@pytest.mark.parametrize("payload", ["", "[]", "{}"])
def test_a_damaged_payload_is_named(hub, pr, payload):
    job = hub.job("pull_request", pr)
    job.event_path.write_text(payload)
    with pytest.raises(ConfigError, match=r"event\.json: not a `pull_request` event"):
        event_of(job)

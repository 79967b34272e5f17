import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evalfence.github.errors import GitHubError, MissingPermission, NotFound, RateLimited, Unavailable
from evalfence.github.provenance import is_fork_pull, is_fork_run, is_from_branch
from tests.support.github.server import Reply

URL = "https://example.com/run"


def test_compare_gives_ancestry(hub, repository):
    old, side, new = (hub.commit(branch, {"a": str(n)}) for n, branch in enumerate(["main", "side", "main"]))
    assert all(repository.is_ancestor(*ends) for ends in [(old, new), (new, new)])
    assert not any(repository.is_ancestor(*ends) for ends in [(new, old), (side, new), ("f" * 40, new)])


def test_a_tag_and_a_branch_of_one_name_stay_apart(hub, repository):
    assert repository.latest_release_tag() is None
    tagged = hub.tag("release/1.2", annotated=True, release=True)
    tip = hub.commit("release/1.2", {"a": "1"})
    assert repository.tag_commit(repository.latest_release_tag()) == tagged
    assert repository.branch_commit("release/1.2") == tip
    assert repository.branch_commit("release") is None


def test_artifacts_are_fetched_a_page_at_a_time_and_a_failed_page_alone_is_repeated(hub, repository):
    sha = hub.sha()
    planted = [hub.plant_artifact(name, b"", sha=sha) for name in ["base", "other"] * 250]
    listed = repository.artifacts("base")
    first = next(listed)
    assert len(hub.rest_requests) == 1
    hub.fail("GET", "/artifacts", skip=1)
    assert [each.id for each in (first, *listed)] == [each.id for each in planted[-2::-2]]
    assert len(hub.rest_requests) == 4


def test_an_artifact_shows_where_it_came_from(hub, repository):
    hub.plant_artifact("base", {}, event="pull_request", fork=True, expired=True, workflow="w/other.yml")
    (artifact,) = repository.artifacts("base")
    run = repository.run(artifact.workflow_run.id)
    assert (is_from_branch(artifact, "main"), is_fork_run(run), artifact.expired) == (False, True, True)
    assert (run.event, run.path, run.status) == ("pull_request", "w/other.yml", "completed")
    assert [each.id for each in repository.run_artifacts(run.id)] == [artifact.id]
    assert len(hub.rest_requests) == 3


@pytest.mark.parametrize("missing", ["repository_id", "head_repository_id", "head_branch", "workflow_run"])
def test_an_artifact_whose_origin_is_not_stated_is_from_no_branch_of_ours(hub, repository, missing):
    listed = hub.payloads.artifact(hub.plant_artifact("base", {}))
    assert is_from_branch(next(repository.artifacts("base")), "main")
    listed["workflow_run"].pop(missing, None)
    listed.pop(missing, None)
    hub.fail("GET", "/artifacts", Reply(200, {"artifacts": [listed]}))
    assert not is_from_branch(next(repository.artifacts("base")), "main")


def test_runs_are_filtered(hub, pr, repository):
    push, check = hub.job("push"), hub.job("pull_request", pr)
    other = hub.job("push", workflow=".github/workflows/other.yml")
    ours = ".github/workflows/evals.yml"
    assert [run.id for run in repository.runs(ours, branch="main", event="push")] == [push.run_id]
    assert [run.id for run in repository.runs(ours, head_sha=pr.head_sha)] == [check.run_id]
    assert [run.id for run in repository.runs(event="push")] == [other.run_id, push.run_id]
    assert list(repository.runs("never-ran.yml")) == []


@pytest.mark.parametrize("after", [False, True])
def test_a_run_is_started_again_once_though_the_answer_is_lost(hub, connect, after):
    job = hub.job("push")
    job.workflow_run.complete()
    hub.fail("POST", "/rerun", after=after)
    connect(hub.token({"actions": "write"})).rerun(job.run_id)
    assert (hub.reruns, job.rerun().attempt) == ([job.run_id], 2)


def test_pull_requests_are_found_by_head_and_by_the_commit_that_landed(hub, pr, repository):
    hub.commit("outsider:feature", {"a": "1"})
    forked = hub.open_pr("outsider:feature")
    assert repository.open_pull_requests("outsider", "feature") == [repository.pull_request(forked.number)]
    (merged,) = repository.pull_requests_of(hub.merge(pr, squash=True))
    assert (merged.number, bool(merged.merged_at), merged.state) == (pr.number, True, "closed")
    assert repository.open_pull_requests("acme", "feature") == []
    with pytest.raises(NotFound, match="pull request 9"):
        repository.pull_request(9)


def test_the_last_to_apply_a_label_is_found_past_the_first_page(hub, pr, repository):
    for _ in range(60):
        hub.label(pr, "Accept")
        hub.unlabel(pr, "Accept")
    hub.label(pr, "Accept", by="triager")
    hub.label(pr, "other")
    assert repository.labels(pr.number) == ["Accept", "other"]
    assert [event.actor.login for event in repository.issue_events(pr.number)[:2]] == ["maintainer", "triager"]


def test_only_roles_that_can_push_can_write(hub, repository):
    hub.roles = {name: name for name in ["admin", "maintain", "write", "triage", "read"]}
    writers = [name for name in [*hub.roles, "app[bot]"] if repository.can_write(name)]
    assert writers == ["admin", "maintain", "write"]


def test_statuses_come_newest_first_with_their_creator(hub, pr, repository):
    repository.set_status(pr.head_sha, "Evals", "failure", "Blocked", URL)
    hub.plant_status(pr.head_sha, "evals", "success")
    hub.plant_status(pr.head_sha, "lint", "success")
    newest, ours = repository.statuses(pr.head_sha, "evals")
    assert (newest.creator.login, newest.description) == ("developer", None)
    assert (ours.state, ours.description, ours.target_url, ours.creator.login) == (
        "failure",
        "Blocked",
        URL,
        "github-actions[bot]",
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow], max_examples=25)
@given(text=st.text(st.characters() | st.just("🚫"), min_size=1, max_size=9), repeat=st.integers(1, 200))
def test_any_text_makes_a_status_that_can_be_found_again(hub, pr, repository, text, repeat):
    hub.all_statuses.clear()
    repository.set_status(pr.head_sha, text, "success", text * repeat, URL)
    (status,) = repository.statuses(pr.head_sha, text)
    assert len(status.description) == min(140, len(text) * repeat)


def test_a_forks_token_reads_but_is_told_the_permission_that_it_lacks(hub, connect, waits):
    hub.commit("change", {"a": "1"})
    pr = hub.open_pr("change", fork=True)
    repository = connect(hub.job("pull_request", pr).token)
    assert is_fork_pull(repository.pull_request(pr.number))
    with pytest.raises(MissingPermission, match="Add `statuses: write` under `permissions:`"):
        repository.set_status(pr.head_sha, "evals", "success", "", URL)
    assert waits == []


def test_a_bad_token_is_named(connect):
    with pytest.raises(GitHubError, match=r"401 \(Bad credentials"):
        connect("wrong").labels(1)


@pytest.mark.parametrize("kind", [500, 502, 503, "drop", "rate-limit", "secondary", 429, Reply(200, b'{"cut')])
def test_passing_faults_are_outlasted(hub, pr, repository, waits, kind):
    hub.fail("POST", "/statuses/", kind, times=3)
    repository.set_status(pr.head_sha, "evals", "failure", "Blocked", URL)
    assert [status.state for status in hub.statuses(pr.head_sha)] == ["failure"]
    assert waits == [0.5, 1, 2]


@pytest.mark.parametrize(
    ("kind", "asked", "waited"),
    [("secondary", 7, 7), ("secondary", None, 60), (429, None, 60), ("rate-limit", 90, 90)],
)
def test_a_rate_limit_is_waited_out(hub, pr, repository, waits, kind, asked, waited):
    hub.fail("GET", "/labels", kind, wait=asked)
    repository.labels(pr.number)
    assert waits == [pytest.approx(waited, rel=0.2)]


def test_a_distant_reset_fails_at_once_and_says_when(hub, pr, repository, waits):
    hub.fail("GET", "/labels", "rate-limit", wait=2390)
    with pytest.raises(RateLimited, match="Re-run the job in 40 min"):
        repository.labels(pr.number)
    assert waits == []


def test_an_outage_is_an_error_and_never_an_absence(hub, repository):
    outage = hub.fail("GET", "/git/ref/", times=99)
    with pytest.raises(Unavailable, match="502"):
        repository.branch_commit("main")
    assert outage.hits == 6

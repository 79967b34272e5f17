"""Checkouts, variables and payloads other than the usual ones."""

import json
from base64 import b64encode

from tests.support.action import BAD, act, propose, recorded, state, suite_files
from tests.support.github.git import git
from tests.support.github.server import Reply, Server


def test_a_checkout_in_a_sub_folder_is_gated_and_a_config_outside_it_is_explained(hub, model):
    hub.commit("main", suite_files(model))
    job = hub.job("pull_request", propose(hub, {"prompt.md": BAD}))
    outer = {"GITHUB_WORKSPACE": str(job.workspace.parent)}

    step = act(job, env=outer)
    assert (step.exit_code, "if that has a `path`" in step.log) == (2, True), step.log
    step = act(job, {"config": "workspace/evalfence.yaml"}, env=outer)
    assert (step.exit_code, step.outputs["baseline-score"]) == (1, "1"), step.log
    assert {command.properties.get("file") for command in step.commands} == {None, "cases.jsonl"}
    assert (job.workspace.parent / step.outputs["json-path"]).is_file()


def test_the_head_serves_in_place_of_the_merge_only_while_it_is_up_to_date(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})

    def on_the_head():
        job = hub.job("pull_request", pr)
        job.workspace = job.folder / "head"
        hub.git.check_out(job.workspace, pr.head_sha)
        return act(job)

    assert on_the_head().exit_code == 1
    hub.commit("main", {"README.md": "Later."})
    step = on_the_head()
    assert (step.exit_code, "behind `main`" in step.log) == (2, True), step.log


def test_an_event_with_no_merge_commit_is_not_compared_with_its_own_earlier_push(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    hub.commit("feature", {"README.md": "Unrelated."})
    job = hub.job("pull_request", pr)
    job.sha = pr.head_sha

    assert act(job).exit_code == 1


def test_a_private_base_is_fetched_with_the_jobs_token_alone(hub, model):
    hub.commit("main", suite_files(model))
    job = hub.job("pull_request", propose(hub, {"prompt.md": BAD}))
    login = b64encode(f"x-access-token:{job.token}".encode()).decode()

    def serve(request):
        if request.headers.get_all("Authorization") != [f"basic {login}"]:
            return Reply(403)
        return hub.git.upload_pack(request)

    with Server(hub, "git", serve) as server:
        git(job.workspace, "remote", "set-url", "origin", "git@gh.localhost:acme/app.git")
        (job.folder / "home/.gitconfig").write_text(f'[http "{server.url}/"]\nextraheader = authorization: basic old')
        step = act(job, env={"GITHUB_SERVER_URL": server.url})
        server.shutdown()

    assert (step.exit_code, step.outputs["baseline-score"]) == (1, "1"), step.log


def test_a_base_that_the_workspace_holds_is_not_fetched(hub, model):
    hub.commit("main", suite_files(model))
    job = hub.job("pull_request", propose(hub, {"prompt.md": BAD}))
    git(job.workspace, "fetch", "--depth=2", "origin", job.sha)
    git(job.workspace, "remote", "set-url", "origin", str(job.folder / "nowhere"))

    assert act(job).exit_code == 1


def test_optional_variables_and_fields_can_be_absent(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    job = hub.job("pull_request", pr)
    repo = {"full_name": hub.repository}
    head, base = {"sha": pr.head_sha, "ref": "feature", "repo": repo}, {"sha": hub.sha(), "ref": "main", "repo": repo}
    job.event_path.write_text(json.dumps({"pull_request": {"number": pr.number, "head": head, "base": base}}))
    absent = [f"GITHUB_{name}" for name in ("WORKFLOW_REF", "RUN_ATTEMPT", "ACTOR", "OUTPUT", "STEP_SUMMARY")]

    step = act(job, env=dict.fromkeys([*absent, "RUNNER_TEMP", "ACTIONS_RESULTS_URL"]))

    assert (step.exit_code, state(hub, pr.head_sha)) == (1, "failure"), step.log
    assert "No baseline" not in hub.comments(pr)[0].body

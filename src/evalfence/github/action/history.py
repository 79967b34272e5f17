"""This workflow's earlier runs, which show when a pull request had which head."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from github.WorkflowRun import WorkflowRun

from evalfence.files.workflow_names import gate_workflow
from evalfence.github.event import Event, Proposal
from evalfence.github.provenance import full_name_of, workflow_path
from evalfence.github.repository import Repository

_MOST_RUNS = 100  # one page


class RunHistory:
    """Knows which workflow this is, and reads each pull request's runs once."""

    def __init__(self, repository: Repository, event: Event, baseline_workflow: str | None) -> None:
        self._repository = repository
        self._event = event
        self._baseline_workflow = baseline_workflow
        self._runs_by_branch: dict[str, list[WorkflowRun]] = {}

    @cached_property
    def own_workflow(self) -> str:
        """The path of the workflow that this step is in."""
        return self._event.workflow_path or workflow_path(self._repository.run(self._event.run_id))

    @property
    def baseline_workflow(self) -> str:
        """The path of the workflow that records baselines."""
        if self._baseline_workflow:
            return f".github/workflows/{PurePosixPath(self._baseline_workflow).name}"
        return gate_workflow(self.own_workflow)

    def runs_of(self, proposal: Proposal) -> list[WorkflowRun]:
        """The pull request's latest runs, newest first."""
        branch = proposal.head_branch
        if branch not in self._runs_by_branch:
            workflow = self.own_workflow if self._event.name == "pull_request" else None
            runs = self._repository.runs(workflow, branch=branch, event="pull_request")
            self._runs_by_branch[branch] = list(islice(runs, _MOST_RUNS))
        # Many forks have a branch named `main` or `patch-1`.
        named_alike = self._runs_by_branch[branch]
        return [run for run in named_alike if full_name_of(run.head_repository) == proposal.head_repository]

    def heads(self, proposal: Proposal) -> Iterator[str]:
        """The commits that may hold its verdict, newest first.

        An empty commit, a rebase or a new turn in the queue changes the commit and not the content.
        """
        yield proposal.head_sha
        if self._event.name == "merge_group":
            yield self._repository.pull_request(proposal.number).head.sha
            runs = self._queue_runs(proposal.number)
        else:
            runs = self.runs_of(proposal)
        earlier = [run for run in runs if run.head_sha != proposal.head_sha and run.conclusion != "cancelled"]
        last_push = earlier[:1]
        # Before the last push, only blocks are worth the requests.
        failed = [run for run in earlier[1:] if run.conclusion != "success"]
        yield from dict.fromkeys(run.head_sha for run in last_push + failed)  # each commit once

    def _queue_runs(self, number: int) -> list[WorkflowRun]:
        runs = islice(self._repository.runs(self.own_workflow, event="merge_group"), _MOST_RUNS)
        return [run for run in runs if f"/pr-{number}-" in (run.head_branch or "")]

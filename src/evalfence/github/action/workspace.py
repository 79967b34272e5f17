"""Which commit the workspace holds, and checkouts of others."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from msgspec import Struct

from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.github.event import Event, Proposal
from evalfence.github.repository import Repository
from evalfence.pipeline.git import (
    ask,
    checked_out,
    follow_lfs,
    git,
    head_commit,
    holds_whole,
    names,
    parents,
    scratch_repository,
)


class Workspace(Struct, frozen=True):
    """The checkout that actions/checkout made."""

    root: Path
    config: str  # the input that led to it
    event: Event
    token: str

    def __repr__(self) -> str:
        return f"<the workspace at {self.root}>"  # so that no traceback shows the token

    def require_event_commit(self) -> None:
        """Refuses any other commit. Its run would be filed under this one, or compare the base with itself."""
        commit = head_commit(self.root)
        if not commit:
            raise ConfigError(
                f"`{self.config}` is in no git checkout. Run actions/checkout first, and if that has a `path`, "
                "begin the `config` input with it."
            )
        if commit != self.event.sha:
            raise ConfigError(
                f"The workspace holds commit {commit[:7]}, but this event is for {self.event.sha[:7]}. "
                "Run actions/checkout first, with no `ref`."
            )

    def base_commit(self, proposal: Proposal, repository: Repository) -> str:
        """The commit that the proposal merges onto. Refuses a workspace that does not hold what would merge."""
        if self.event.name == "merge_group" or self.event.sha == proposal.head_sha:
            # With no merge commit, the first parent would be an earlier push of this same pull request.
            self.require_event_commit()
            return proposal.base_sha
        # The payload's base can lag, so the merge commit's first parent is taken.
        if head_commit(self.root) != proposal.head_sha:
            self.require_event_commit()
            return parents(self.root, self.event.sha)[0]
        commit = repository.parents(self.event.sha)[0]
        if not repository.is_ancestor(commit, proposal.head_sha):
            raise ConfigError(
                f"The workspace holds the pull request's head, which is behind `{proposal.base_branch}` and so is not "
                "what would merge. Run actions/checkout with no `ref`, or update the branch."
            )
        return commit

    def tree_of(self, commit: str) -> AbstractContextManager[Path]:
        """Checks a commit out apart from the workspace. It is fetched unless the workspace has all of its files."""
        if holds_whole(self.root, commit) and not names(self.root, "ls-files", "--", ":(attr:filter=lfs)"):
            return checked_out(self.root, commit)
        return self.fetched(commit)

    @contextmanager
    def fetched(self, commit: str) -> Iterator[Path]:
        """Fetches a commit into a new repository, and checks it out there."""
        with scratch_repository() as tree:
            follow_lfs(tree, self.root, self._remote())
            self.fetch(tree, commit)
            git(tree, "checkout", "--quiet", "--detach", commit, env=self._credentials())
            yield tree

    def fetch(self, tree: Path, commit: str) -> None:
        """Fetches a commit from the workspace's remote into the repository at `tree`."""
        arguments = ("fetch", "--quiet", "--no-tags", "--depth=1", "--end-of-options", self._remote(), commit)
        try:
            git(tree, *arguments, env=self._credentials())
        except CannotEvaluate:  # perhaps a dropped connection
            git(tree, *arguments, env=self._credentials())

    def _remote(self) -> str:
        origin = ask(self.root, "remote", "get-url", "origin") or ""
        if origin.startswith(("http:", "https:", "file:", "/")):
            return origin
        # An SSH remote's key is not ours to use.
        return f"{self.event.server_url}/{self.event.repository}"

    def _credentials(self) -> dict[str, str]:
        """The variables that give git the token, which so reaches no file and no command line."""
        login = b64encode(f"x-access-token:{self.token}".encode()).decode()
        setting = f"http.{self.event.server_url}/.extraheader"
        return {
            "GIT_CONFIG_COUNT": "2",
            # The empty value drops a header that the runner's own git settings hold: GitHub refuses two.
            "GIT_CONFIG_KEY_0": setting,
            "GIT_CONFIG_VALUE_0": "",
            "GIT_CONFIG_KEY_1": setting,
            "GIT_CONFIG_VALUE_1": f"authorization: basic {login}",
        }

"""The errors that a request to GitHub can end in."""

from evalfence.errors import CannotEvaluate


class GitHubError(CannotEvaluate):
    """GitHub refused a request or could not be reached. `status` is the HTTP status, if one came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(GitHubError):
    """An outage or a dropped connection. The request may have taken effect all the same."""


class RateLimited(Unavailable):
    """GitHub wants `wait` seconds to pass before the next request."""

    def __init__(self, message: str, status: int, wait: float) -> None:
        super().__init__(message, status)
        self.wait = wait


class NotFound(GitHubError):
    """It never existed, has been deleted or has expired."""


class MissingPermission(GitHubError):
    """The token lacks `permission`, a line of the workflow's `permissions:` such as `statuses: write`."""

    def __init__(self, doing: str, permission: str) -> None:
        super().__init__(
            f"The GitHub token may not {doing}. Add `{permission}` under `permissions:` in the workflow. "
            "A pull request from a fork gets a read-only token whatever the workflow says.",
            403,
        )


class DamagedArtifact(GitHubError):
    """The bytes arrived, but are too many or are not what the artifact should hold."""

    def __init__(self, name: str, artifact_id: int, fault: str) -> None:
        super().__init__(
            f"The artifact `{name}` (id {artifact_id}) {fault}. Delete it, or re-run the job that made it."
        )

"""What the stand-in remembers."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from io import BytesIO
from itertools import count
from uuid import uuid4
from zipfile import ZipFile

OWNER = "acme"
REPOSITORY = f"{OWNER}/app"
ACTIONS_BOT = "github-actions[bot]"
DEPENDABOT = "dependabot[bot]"
WORKFLOW = ".github/workflows/evals.yml"
PERMISSIONS = {"contents": "read", "actions": "read", "pull-requests": "write", "statuses": "write"}


_ticks = count()


def timestamp(days=0):
    """GitHub tells time in seconds, so the present is a second later at each look, which keeps events in order."""
    ahead = timedelta(days=days) if days else timedelta(seconds=next(_ticks))
    return f"{datetime.now(UTC) + ahead:%Y-%m-%dT%H:%M:%SZ}"


@dataclass
class Token:
    login: str
    permissions: dict


@dataclass
class Comment:
    id: int
    number: int
    author: str | None
    body: str


@dataclass
class Status:
    id: int
    sha: str
    context: str
    state: str
    description: str | None
    target_url: str | None
    creator: str
    created_at: str = field(default_factory=timestamp)


@dataclass
class Pull:
    number: int
    author: str
    head_owner: str
    head: str
    head_ref: str
    head_sha: str
    base: str
    base_sha: str
    """As of the last push to the PR, so it lags as GitHub's does."""
    labels: list = field(default_factory=list)
    events: list = field(default_factory=list)
    test_merges: dict = field(default_factory=dict)
    merge_sha: str | None = None
    merged: bool = False
    open: bool = True
    draft: bool = False

    @property
    def fork(self):
        return self.head_owner != OWNER


@dataclass
class Run:
    id: int
    event: str
    workflow: str
    head_sha: str
    head_branch: str
    head_owner: str
    actor: str
    attempt: int = 1
    status: str = "in_progress"
    conclusion: str | None = None
    searchable: bool = True
    """False for a run that a stale search leaves out."""
    created_at: str = field(default_factory=timestamp)
    backend_id: str = field(default_factory=lambda: str(uuid4()))

    def queue_again(self):
        self.attempt += 1
        self.status, self.conclusion = "queued", None

    def complete(self, conclusion="success"):
        self.status, self.conclusion = "completed", conclusion


@dataclass
class Artifact:
    id: int
    name: str
    run: Run
    job_backend_id: str
    archive: bytes = field(repr=False)
    expires_at: str
    expired: bool = False
    listed: bool = True
    """False for an upload that the REST API does not show yet."""
    created_at: str = field(default_factory=timestamp)

    def __post_init__(self):
        self.digest = f"sha256:{sha256(self.archive).hexdigest()}"

    @property
    def files(self):
        with ZipFile(BytesIO(self.archive)) as zipped:
            return {name: zipped.read(name) for name in zipped.namelist()}

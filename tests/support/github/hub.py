"""One private repository on a stand-in GitHub, and the things that people do to it."""

from functools import partial
from io import BytesIO
from itertools import count
from secrets import token_hex
from threading import RLock
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZipFile

from tests.support.github import rest
from tests.support.github.events import EVENTS
from tests.support.github.git import BareRepository
from tests.support.github.job import Job
from tests.support.github.payloads import Payloads
from tests.support.github.server import Fault, Server
from tests.support.github.state import (
    ACTIONS_BOT,
    OWNER,
    PERMISSIONS,
    REPOSITORY,
    WORKFLOW,
    Artifact,
    Comment,
    Pull,
    Run,
    Status,
    Token,
    timestamp,
)
from tests.support.github.storage import Storage


class Hub:
    repository = REPOSITORY

    def __init__(self, folder):
        self.folder = folder
        self.lock = RLock()
        self.new_id = count(1001).__next__
        self.roles = {"maintainer": "admin", "developer": "write", "triager": "triage"}
        self.tokens, self.pulls, self.runs, self.artifacts, self.all_comments = {}, {}, {}, {}, {}
        self.all_statuses, self.reruns, self.requests, self.faults, self.crashes = [], [], [], [], []
        self.latest_release = None
        self._moved_to_forks = {}
        self.git = BareRepository(folder / "origin.git")
        self.storage = Storage(self)
        routes = {"rest": partial(rest.answer, self), "twirp": self.storage.twirp, "blob": self.storage.blob}
        self._servers = [Server(self, service, route) for service, route in routes.items()]
        self.api_url, self.results_url, self.blob_url = (server.url for server in self._servers)
        self.payloads = Payloads(self)
        self.git.commit("refs/heads/main", None, {"README.md": "An app.\n"})

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def sha(self, name="main"):
        """The commit of a branch, a tag or any other revision."""
        sha = self.git.resolve(self._ref(name)) or self.git.resolve(name)
        assert sha, f"No such revision: {name}"
        return sha

    def commit(self, branch, files, *, parent=None):
        """Push a commit. A new branch starts from `main`, and `owner:branch` is a branch of a fork.

        A file's value is text, bytes, a `Path` for a symbolic link, or None to delete it.
        """
        ref = self._ref(branch)
        sha = self.git.commit(ref, self.sha(parent) if parent else self.git.resolve(ref) or self.sha(), files)
        self._follow(ref, sha)
        return sha

    def branch(self, name, at="main"):
        """Create a branch, or move one."""
        sha = self.sha(at)
        self.git.point(self._ref(name), sha)
        self._follow(self._ref(name), sha)
        return sha

    def tag(self, name, at="main", *, annotated=False, release=False):
        sha = self.sha(at)
        self.git.text("tag", *(["-a", "-m", name] if annotated else []), name, sha)
        if release:
            self.latest_release = name
        return sha

    def open_pr(self, head, base="main", *, fork=False, author=None):
        """With `fork`, the branch moves to the author's fork, where `commit` still finds it by its name."""
        owner, _, branch = head.rpartition(":")
        author = author or owner or ("outsider" if fork else "developer")
        if fork and not owner:
            owner = author
            self.branch(f"{owner}:{branch}", at=branch)
            self.git.text("update-ref", "-d", self._ref(branch))
            self._moved_to_forks[branch] = f"{owner}:{branch}"
        number, ref = len(self.pulls) + 1, self._ref(head)
        pull = Pull(number, author, owner or OWNER, branch, ref, self.sha(head), base, self.sha(base))
        self.pulls[number] = pull
        self._follow(ref, pull.head_sha)
        return pull

    def test_merge(self, pr):
        """The PR merged onto the present tip of its base."""
        ends = self.sha(pr.base), pr.head_sha
        if ends not in pr.test_merges:
            pr.test_merges[ends] = self.git.merge(*ends)
        pr.merge_sha = pr.test_merges[ends]
        self.git.point(f"refs/pull/{pr.number}/merge", pr.merge_sha)
        return pr.merge_sha

    def merge(self, pr, *, squash=False, rebase=False, queued=None):
        """`queued` is the `merge_group` job whose commit lands."""
        if queued:
            pr.merge_sha = queued.sha
        elif rebase:
            pr.merge_sha = self.git.rebase(self.sha(pr.base), pr.head_sha)
        else:
            pr.merge_sha = self.git.merge(self.sha(pr.base), pr.head_sha, squash)
        pr.merged, pr.open = True, False
        return self.branch(pr.base, at=pr.merge_sha)

    def retarget(self, pr, base):
        """Point the PR at another branch. The result is the `changes` of the event that this fires."""
        changes = {"base": {"ref": {"from": pr.base}, "sha": {"from": pr.base_sha}}}
        pr.base, pr.base_sha = base, self.sha(base)
        pr.events.append((self.new_id(), "base_ref_changed", None, pr.author, timestamp()))
        return changes

    def label(self, pr, name, *, by="maintainer", at=None):
        if name not in pr.labels:
            pr.labels.append(name)
            pr.events.append((self.new_id(), "labeled", name, by, at or timestamp()))

    def unlabel(self, pr, name, *, by="maintainer"):
        pr.labels.remove(name)
        pr.events.append((self.new_id(), "unlabeled", name, by, timestamp()))

    def comment(self, pr, body, *, by="developer"):
        comment = Comment(self.new_id(), pr.number, by, body)
        self.all_comments[comment.id] = comment
        return comment

    def comments(self, pr):
        """Oldest first."""
        return [comment for comment in self.all_comments.values() if comment.number == pr.number]

    def plant_status(self, sha, context, state, description=None, target_url=None, *, by="developer"):
        status = Status(self.new_id(), sha, context, state, description, target_url, by)
        self.all_statuses.append(status)
        return status

    def statuses(self, sha, context=None):
        """Newest first."""
        return [
            status
            for status in reversed(self.all_statuses)
            if status.sha == sha and (context or status.context).lower() == status.context.lower()
        ]

    def plant_artifact(
        self,
        name,
        files,
        *,
        event="push",
        branch="main",
        sha=None,
        fork=False,
        workflow=WORKFLOW,
        expired=False,
    ):
        """It gets a finished run of its own. `files` is a mapping to zip, or the bytes of an archive."""
        owner = "outsider" if fork else OWNER
        run = self._start(event, workflow, sha or self.sha(branch), branch, owner, "developer")
        run.complete()
        archive = files if isinstance(files, bytes) else zipped(files)
        expires_at = timestamp(days=-1 if expired else 90)
        artifact = Artifact(self.new_id(), name, run, str(uuid4()), archive, expires_at, expired)
        self.artifacts[artifact.id] = artifact
        return artifact

    def token(self, permissions=PERMISSIONS, *, login=ACTIONS_BOT):
        secret = f"ghs_{token_hex(18)}"
        self.tokens[secret] = Token(login, permissions)
        return secret

    def job(self, event, *subject, permissions=None, workflow=WORKFLOW, actor=None, **options):
        """Start a run. `events` has what each takes: a branch, a PR, or the job that set it off."""
        trigger = EVENTS[event](self, *subject, **options)
        actor = actor or (trigger.pull.author if trigger.pull else "maintainer")
        if event != "schedule":
            trigger.payload |= {"repository": self.payloads.repository(), "sender": self.payloads.user(actor)}
        run = self._start(event, workflow, trigger.head_sha, trigger.head_branch, trigger.head_owner, actor)
        return Job(self, run, trigger, permissions)

    def fail(self, method, path, kind=502, *, times=1, skip=0, after=False, wait=0):
        """Spoil the requests whose path holds the regular expression `path`. `method` may be `*`.

        `kind` is a status, `drop`, `rate-limit`, `secondary` or a whole `Reply`. With `after`, the request
        takes effect first. `wait` is the seconds that a rate limit asks for. The result counts its `hits`.
        """
        self.faults.append(Fault(method, path, kind, times, skip, after, wait))
        return self.faults[-1]

    def before(self, method, path, action, *, skip=0):
        """Call `action` once, just before a matching request is served: a way to stage a race."""
        return self.fail(method, path, action, skip=skip)

    @property
    def rest_requests(self):
        """Those that count against the rate limit. `hub.requests.clear()` starts the count again."""
        return [request for request in self.requests if request.service == "rest"]

    def _start(self, *facts):
        run = Run(self.new_id(), *facts)
        self.runs[run.id] = run
        return run

    def _ref(self, branch):
        owner, _, name = self._moved_to_forks.get(branch, branch).rpartition(":")
        return f"refs/forks/{owner}/{name}" if owner else f"refs/heads/{name}"

    def _follow(self, ref, sha):
        for pull in self.pulls.values():
            if pull.open and pull.head_ref == ref:
                pull.head_sha, pull.base_sha = sha, self.sha(pull.base)
                self.git.point(f"refs/pull/{pull.number}/head", sha)


def zipped(files, method=ZIP_DEFLATED):
    archive = BytesIO()
    with ZipFile(archive, "w", method) as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()

"""A repository that keeps files in Git LFS, with the real git-lfs."""

import shutil
from base64 import b64encode
from contextlib import contextmanager
from hashlib import sha256

import pytest

from tests.support.action import act, propose
from tests.support.github.git import git
from tests.support.github.server import Reply, Server
from tests.support.workspace import app, config, jsonl, numbered

pytestmark = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")

CASES = jsonl(numbered(10))
CONTENTS = {sha256(text.encode()).hexdigest(): text.encode() for text in (CASES, "right", "wrong")}
# As the Action's image and GitHub's own runners have it.
FILTER = '[filter "lfs"]\nprocess = git-lfs filter-process\nrequired = true\n'


def pointer(text):
    oid = sha256(text.encode()).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(text)}\n"


@contextmanager
def private_server(hub, job):
    """Serves the repository and its LFS files to the job's token alone, and makes that the checkout's remote."""
    login = b64encode(f"x-access-token:{job.token}".encode()).decode()

    def serve(request):
        if request.path.startswith("/content/"):
            return Reply(200, CONTENTS[request.path.removeprefix("/content/")])
        if request.headers.get_all("Authorization") != [f"basic {login}"]:
            return Reply(403)
        if not request.path.endswith("/objects/batch"):
            return hub.git.upload_pack(request)
        wanted = request.json["objects"]
        for each in wanted:
            each["actions"] = {"download": {"href": f"{server.url}/content/{each['oid']}"}}
        return Reply(200, {"objects": wanted}, {"Content-Type": "application/vnd.git-lfs+json"})

    with Server(hub, "git", serve) as server:
        git(job.workspace, "remote", "set-url", "origin", f"{server.url}/{hub.repository}")
        yield server
        server.shutdown()


def pull_lfs(job, server):
    """Does what `lfs: true` adds to actions/checkout."""
    login = b64encode(f"x-access-token:{job.token}".encode()).decode()
    git(job.workspace, "lfs", "install", "--local")
    git(job.workspace, "-c", f"http.{server.url}/.extraheader=authorization: basic {login}", "lfs", "pull")


def downloads(hub):
    return [request.reply.body for request in hub.requests if request.path.startswith("/content/")]


@pytest.mark.parametrize(("settings", "depth"), [(FILTER, 1), (FILTER, 2), ("", 1)], ids=["image", "deep", "bare"])
def test_the_base_gets_its_own_lfs_files(hub, settings, depth):
    files = {".gitattributes": "*.jsonl filter=lfs\n*.bin filter=lfs\n", "evalfence.yaml": config()}
    files |= {"cases.jsonl": pointer(CASES), "index.bin": pointer("right"), "app.py": app("open('index.bin').read()")}
    hub.commit("main", files)
    job = hub.job("pull_request", propose(hub, {"index.bin": pointer("wrong")}))
    git(job.workspace, "fetch", f"--depth={depth}", "origin", job.sha)
    (job.folder / "home/.gitconfig").write_text(settings)

    with private_server(hub, job) as server:
        pull_lfs(job, server)
        hub.requests.clear()
        step = act(job, env={"GITHUB_SERVER_URL": server.url, "GIT_CONFIG_NOSYSTEM": "1"})

    assert (step.exit_code, step.outputs["baseline-score"], step.outputs["score"]) == (1, "1", "0"), step.log
    assert downloads(hub) == [b"right"]


def test_lfs_files_that_the_checkout_left_out_are_not_fetched_for_the_base(hub):
    files = {".gitattributes": "*.bin filter=lfs\n", "film.bin": pointer("right")}
    hub.commit("main", files | {"evalfence.yaml": config(), "cases.jsonl": CASES, "app.py": app("'right'")})
    job = hub.job("pull_request", propose(hub, {"app.py": app("'right'") + "# harmless\n"}))
    (job.folder / "home/.gitconfig").write_text(FILTER)

    with private_server(hub, job) as server:
        step = act(job, env={"GITHUB_SERVER_URL": server.url})

    assert (step.exit_code, step.outputs["baseline-score"], downloads(hub)) == (0, "1", []), step.log

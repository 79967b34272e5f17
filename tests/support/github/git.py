"""The bare repository behind the stand-in. Merging needs git 2.38 or later."""

import os
import subprocess
from pathlib import Path

from tests.support.github.server import Reply

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments, stdin=b"", check=True):
    """The output, or None after a failure that `check` lets pass."""
    done = subprocess.run(["git", *arguments], cwd=folder, input=stdin, capture_output=True, env=ENVIRONMENT)
    assert not (check and done.returncode), f"git {arguments}: {done.stdout!r} {done.stderr!r}"
    return None if done.returncode else done.stdout


class BareRepository:
    def __init__(self, path):
        self.path = path
        self.url = path.as_uri()
        self._commits = 0
        git(path.parent, "init", "--bare", "--template=", "--initial-branch=main", path.name)
        self.text("config", "uploadpack.allowAnySHA1InWant", "true")

    def text(self, *arguments, **options):
        output = git(self.path, *arguments, **options)
        return None if output is None else output.decode().rstrip("\n")

    def resolve(self, name, kind="commit"):
        return self.text("rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{{kind}}}", check=False)

    def point(self, ref, sha):
        self.text("update-ref", ref, sha)

    def commit(self, ref, parent, files):
        """A value is text, bytes, a `Path` for a symbolic link, or None to delete."""
        message = self._message("Change").encode()
        script = [b"commit %s\ncommitter Test <test@example.com> now\n" % ref.encode(), _data(message)]
        if parent:
            script.append(f"from {parent}\n".encode())
        for path, content in files.items():
            if content is None:
                script.append(f"D {path}\n".encode())
                continue
            script.append(f"M {120000 if isinstance(content, Path) else 100644} inline {path}\n".encode())
            script.append(_data(content if isinstance(content, bytes) else str(content).encode()))
        self.text("fast-import", "--quiet", "--force", "--date-format=now", stdin=b"".join(script))
        return self.resolve(ref)

    def merge(self, base, head, squash=False):
        tree = self.text("merge-tree", "--write-tree", base, head)
        parents = ["-p", base] if squash else ["-p", base, "-p", head]
        return self.text("commit-tree", tree, *parents, "-m", self._message("Merge"))

    def rebase(self, base, head):
        """A copy of each of the head's commits, on top of the base."""
        tip = base
        for commit in self.between(base, head):
            tree = self.text("merge-tree", "--write-tree", base, commit)
            tip = self.text("commit-tree", tree, "-p", tip, "-m", self._message("Rebased"))
        return tip

    def parents(self, sha):
        return self.text("rev-parse", f"{sha}^@").split()

    def merge_base(self, one, other):
        return self.text("merge-base", one, other, check=False)

    def between(self, older, newer):
        return self.text("rev-list", "--reverse", f"{older}..{newer}").split()

    def check_out(self, folder, sha, branch=None):
        """One commit deep, as actions/checkout leaves it."""
        git(folder.parent, "init", "--template=", folder.name)
        git(folder, "remote", "add", "origin", self.url)
        git(
            folder,
            "fetch",
            "--no-tags",
            "--depth=1",
            "origin",
            f"+{sha}:refs/remotes/origin/{branch or 'merge'}",
        )
        git(folder, "checkout", *(["-B", branch] if branch else ["--detach"]), sha)

    def upload_pack(self, request):
        """Answers one request of a fetch over HTTP."""
        if request.method == "GET":
            refs = git(self.path, "upload-pack", "--stateless-rpc", "--advertise-refs", ".")
            body = b"001e# service=git-upload-pack\n0000" + refs
            return Reply(200, body, {"Content-Type": "application/x-git-upload-pack-advertisement"})
        body = git(self.path, "upload-pack", "--stateless-rpc", ".", stdin=request.body)
        return Reply(200, body, {"Content-Type": "application/x-git-upload-pack-result"})

    def _message(self, verb):
        # Two like commits in one second would otherwise share a sha.
        self._commits += 1
        return f"{verb} {self._commits}"


def _data(content):
    return b"data %d\n%s\n" % (len(content), content)

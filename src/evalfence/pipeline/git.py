"""What evalfence asks of git."""

import os
import subprocess
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from evalfence.errors import CannotEvaluate
from evalfence.records.names import fingerprint


def git(root: Path, *arguments: str, env: Mapping[str, str] | None = None) -> bytes:
    """Runs git in `root`, and returns its output."""
    # In a container the checkout belongs to another user. Hooks are the user's, and not ours to run.
    settings = ["-c", f"safe.directory={root}", "-c", f"core.hooksPath={os.devnull}"]
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *settings, *arguments],
            cwd=root,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError as error:
        raise CannotEvaluate(f"git cannot be run ({error.strerror}). Install it.") from None
    if done.returncode:
        raise CannotEvaluate(f"`git {arguments[0]}` failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def ask(root: Path, *arguments: str) -> str | None:
    """Runs git, and returns its output as text. None where git fails, as outside a repository."""
    if not (root / ".git").exists():
        return None
    try:
        return git(root, *arguments).decode(errors="surrogateescape").strip()
    except CannotEvaluate:
        return None


def head_commit(root: Path) -> str | None:
    return ask(root, "rev-parse", "--verify", "HEAD")


def parents(root: Path, commit: str) -> list[str]:
    """The commit's parents. They are read from its header, since a shallow checkout hides them from `git log`."""
    header = git(root, "cat-file", "commit", commit).partition(b"\n\n")[0]
    return [line.split()[1].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]


def holds_whole(root: Path, commit: str) -> bool:
    """Whether the repository has the commit with all of its files, which a partial clone may not."""
    partial = ask(root, "config", "--get-regexp", r"\.(promisor|partialclone)$")
    return not partial and ask(root, "cat-file", "-e", f"{commit}^{{tree}}") is not None


def may_be_tracked(root: Path, prefix: Path) -> bool:
    """Whether a file whose path begins so is in git, in any letter case. True where git cannot tell."""
    if not (root / ".git").exists():
        return False
    folder = prefix.parent.relative_to(root).as_posix()
    listing = ask(root, "ls-files", "-z", "--", f":(icase,literal){folder}")
    return listing is None or any(Path(name).name.casefold().startswith(prefix.name) for name in listing.split("\0"))


def tree_digest(root: Path, without: Container[str]) -> str | None:
    """A hash of the tracked files as they stand in the working tree."""
    listing = ask(root, "ls-files", "--stage", "-z")
    edited = ask(root, "ls-files", "--modified", "-z")
    if listing is None or edited is None:
        return None
    files = {}
    for line in listing.split("\0"):
        state, _, name = line.partition("\t")
        files[name] = state
    for name in filter(None, edited.split("\0")):
        path = root / name
        files[name] = sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
    return fingerprint({name: state for name, state in files.items() if name not in without})


@contextmanager
def checked_out(root: Path, commit: str) -> Iterator[Path]:
    """Checks a commit out in a temporary folder. The objects of `root` are borrowed, and never written to."""
    objects = root / git(root, "rev-parse", "--git-path", "objects").decode().strip()
    with scratch_repository() as tree:
        (tree / ".git/objects/info/alternates").write_text(f"{objects.resolve()}\n", newline="\n")
        (tree / ".git/shallow").write_text(f"{commit}\n", newline="\n")
        git(tree, "checkout", "--quiet", "--detach", commit)
        yield tree


@contextmanager
def scratch_repository() -> Iterator[Path]:
    with TemporaryDirectory(prefix="evalfence-", ignore_cleanup_errors=True) as scratch:
        tree = Path(scratch).resolve()
        git(tree, "init", "--quiet")
        yield tree

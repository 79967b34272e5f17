"""What evalfence asks of git."""

import os
import subprocess
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from evalfence.errors import CannotEvaluate
from evalfence.records.names import fingerprint

_SUBMODULE = "160000"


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


def names(root: Path, command: str, *arguments: str) -> list[str]:
    """Runs a git command that lists files, and returns its entries."""
    return [os.fsdecode(name) for name in git(root, command, "-z", *arguments).split(b"\0") if name]


def tree_digest(root: Path, without: Container[str]) -> str | None:
    """A hash of the tracked files as they stand in the working tree. None outside a repository.

    Where git cannot list them, it equals no other, so that everything counts as changed.
    """
    if not (root / ".git").exists():
        return None
    try:
        files = _tracked_files(root)
    except CannotEvaluate:
        return uuid4().hex
    files[""] = ""  # as in the digests that stored runs hold
    return fingerprint({name: state for name, state in files.items() if name not in without})


def changed_files(checkout: Path, working_tree: Path) -> list[str]:
    """The files in which a working tree may differ from a checkout, with those that are not yet added."""
    old = _tracked_files(checkout)
    new = _tracked_files(working_tree)
    changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    changed.update(names(working_tree, "ls-files", "--others", "--exclude-standard"))
    for name in sorted(changed):
        if (checkout / name / ".git").exists() and (working_tree / name / ".git").exists():
            changed.remove(name)
            changed.update(f"{name}/{inner}" for inner in changed_files(checkout / name, working_tree / name))
    return sorted(changed)


def _index(root: Path) -> dict[str, str]:
    """Each tracked file's mode, hash and stage."""
    entries = (line.partition("\t") for line in names(root, "ls-files", "--stage"))
    return {name: state for state, _, name in entries}


def _tracked_files(root: Path) -> dict[str, str]:
    """A text for each tracked file that changes with its content."""
    files = _index(root)
    try:
        edited = names(root, "ls-files", "--modified")
    except CannotEvaluate:  # as when a filter such as git-lfs is missing
        edited = list(files)
    for name in edited:
        files[name] = _digest(root / name)
    return files


def _digest(path: Path) -> str:
    if path.is_file():
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    return tree_digest(path, ()) or ""  # a submodule, or a deleted file


@contextmanager
def checked_out(root: Path, commit: str) -> Iterator[Path]:
    """Checks a commit out in a temporary folder. The objects of `root` are borrowed, and never written to."""
    with scratch_repository() as tree:
        _borrow(root, tree, commit)
        yield tree


def add_submodules(tree: Path, working_tree: Path) -> None:
    """Checks out those of a checkout's submodules whose commits the working tree has fetched."""
    for name, state in _index(tree).items():
        mode, commit, _ = state.split()
        if mode == _SUBMODULE and holds_whole(working_tree / name, commit):
            git(tree / name, "init", "--quiet")
            _borrow(working_tree / name, tree / name, commit)
            add_submodules(tree / name, working_tree / name)


def _borrow(root: Path, tree: Path, commit: str) -> None:
    objects = _git_path(root, "objects")
    (tree / ".git/objects/info/alternates").write_text(f"{objects}\n", newline="\n")
    (tree / ".git/shallow").write_text(f"{commit}\n", newline="\n")
    follow_lfs(tree, root, ask(root, "remote", "get-url", "origin"))
    git(tree, "checkout", "--quiet", "--detach", commit)


def follow_lfs(tree: Path, working_tree: Path, remote: str | None) -> None:
    """Has a new repository fill in its Git LFS files only if the working tree did, so that both sides are alike."""
    storage = _git_path(working_tree, "lfs")
    if not any(storage.glob("objects/*/*/*")):
        git(tree, "config", "lfs.fetchexclude", "*")
        return
    if remote:
        git(tree, "remote", "add", "origin", remote)
    git(tree, "config", "lfs.storage", str(storage))  # what the working tree has is not downloaded again
    git(tree, "lfs", "install", "--local", "--skip-repo")


def _git_path(root: Path, name: str) -> Path:
    """A folder of git's own, which the worktrees of a repository share."""
    shared = os.fsdecode(git(root, "rev-parse", "--git-common-dir")).strip()
    return (root / shared / name).resolve()


@contextmanager
def scratch_repository() -> Iterator[Path]:
    with TemporaryDirectory(prefix="evalfence-", ignore_cleanup_errors=True) as scratch:
        tree = Path(scratch).resolve()
        git(tree, "init", "--quiet")
        yield tree

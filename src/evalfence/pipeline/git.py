"""What evalfence asks of git."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path

from evalfence.errors import CannotEvaluate


def git(root: Path, *arguments: str, env: Mapping[str, str] | None = None) -> bytes:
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
    """None where git has no answer, as outside a repository."""
    if not (root / ".git").exists():
        return None
    try:
        return git(root, *arguments).decode(errors="surrogateescape").strip()
    except CannotEvaluate:
        return None


def head_commit(root: Path) -> str | None:
    return ask(root, "rev-parse", "--verify", "HEAD")


def tree_digest(root: Path, without: Iterable[str]) -> str | None:
    """A hash of the tracked files as they stand in the working tree."""
    paths = ["--", *(f":(exclude,literal){name}" for name in without if not name.startswith("../"))]
    listing = ask(root, "ls-files", "--stage", *paths)
    edits = ask(root, "diff", "--no-ext-diff", "--full-index", *paths)
    if listing is None or edits is None:
        return None
    return sha256(f"{listing}\0{edits}".encode(errors="surrogateescape")).hexdigest()

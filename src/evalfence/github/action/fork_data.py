"""Takes a fork's prompts and cases onto the base branch's suite, and refuses whatever could run as code."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from evalfence.errors import ConfigError
from evalfence.graders.base import ModelGrader
from evalfence.graders.function import FunctionGrader
from evalfence.pipeline.git import git
from evalfence.records.run import Run
from evalfence.records.wording import name_list
from evalfence.suite.load import Suite, load_suite
from evalfence.targets.model import ModelTarget

REMEDY = "Review the change, then push it to a branch of this repository."
_PLAIN_MODES = {"000000", "100644", "100755"}
_NOT_DATA = ("config", "code")


def with_fork_data(trusted: Suite, base: str, merged: str, env: Mapping[str, str], installs_packages: bool) -> Suite:
    """Loads the trusted suite again, with the prompts and cases of the commit `merged` and nothing else of it.

    The trusted suite's checkout is at `base`, has `merged` fetched, and is changed in place.
    """
    tree = trusted.project.root
    known = _roles(trusted)
    changed = _changed_files(tree, base, merged)
    _refuse([name for name in changed if known.get(name) in _NOT_DATA])
    # Loading runs no code. It shows which files are prompts and cases, new ones included.
    git(tree, "checkout", "--quiet", "--detach", merged)
    try:
        roles = _roles(load_suite(trusted.config, env)) | known
    finally:
        git(tree, "checkout", "--quiet", "--detach", base)
    if trusted.opaque:  # its code may read any file
        _refuse([name for name in changed if name not in roles])
    data = [name for name in changed if name in roles]
    _refuse([name for name in data if roles[name] in _NOT_DATA])
    if installs_packages or "code" in known.values() or not isinstance(trusted.target, ModelTarget):
        _refuse_new_files({name: roles[name] for name in data if name not in known}, known)
    if data:
        git(tree, "--literal-pathspecs", "restore", f"--source={merged}", "--staged", "--worktree", "--", *data)
    suite = load_suite(trusted.config, env)
    _refuse_new_graders(suite, trusted)
    return suite


def refuse_read_files(run: Run, suite: Suite, base: str, merged: str) -> None:
    """Refuses a change to a file that the run's code was seen to read, since it read the base's copy."""
    reads = set(run.target.reads or ())
    for info in run.graders.values():
        reads.update(info.reads or ())
    left_behind = set(_changed_files(suite.project.root, base, merged)) - _roles(suite).keys()
    read = []
    for name in sorted(left_behind):
        if f"file:{name}" in reads or f"folder:{PurePosixPath(name).parent}" in reads:
            read.append(name)
    _refuse(read)


def _roles(suite: Suite) -> dict[str, str]:
    """The role of each file that the suite depends on."""
    return {name: dependency.role for name, dependency in suite.project.dependencies.items()}


def _refuse_new_files(new: Mapping[str, str], known: Mapping[str, str]) -> None:
    """Refuses new files, except cases of a type that the suite has already.

    A prompt can include any file, so being included proves nothing: the suite's code might import it.
    """
    suffixes = {PurePosixPath(name).suffix for name, role in known.items() if role == "cases"}
    _refuse([name for name, role in new.items() if role != "cases" or PurePosixPath(name).suffix not in suffixes])


def _refuse_new_graders(suite: Suite, trusted: Suite) -> None:
    """Refuses graders that cases add, if they run code or call a model."""
    # All of a grader's settings count, since its key leaves out some, such as the program that runs it.
    known = [grader.model_dump() for grader in trusted.grading.graders.values()]
    new = [grader for grader in suite.grading.graders.values() if grader.model_dump() not in known]
    risky = sorted({grader.title for grader in new if isinstance(grader, ModelGrader | FunctionGrader)})
    if risky:
        raise ConfigError(f"Its cases add graders that run code or call a model: {name_list(risky)}. {REMEDY}")


def _changed_files(tree: Path, base: str, merged: str) -> list[str]:
    """The files that differ between the two commits. Refuses links and submodules."""
    listing = git(tree, "diff-tree", "-r", "-z", "--no-renames", base, merged).decode(errors="replace")
    # Each file has two fields: `:old-mode new-mode old-hash new-hash status`, then its name.
    fields = listing.split("\0")
    new_modes = {name: entry.split()[1] for entry, name in zip(fields[::2], fields[1::2], strict=False)}
    links = sorted(name for name, mode in new_modes.items() if mode not in _PLAIN_MODES)
    if links:
        raise ConfigError(f"It changes links or submodules, which could lead anywhere: {name_list(links)}. {REMEDY}")
    return sorted(new_modes)


def _refuse(code: list[str]) -> None:
    if code:
        raise ConfigError(
            "Only prompts and cases are taken from a pull request that has no keys, and this one changes files that "
            f"are, or could be, the suite's config or code: {name_list(code)}. {REMEDY}"
        )

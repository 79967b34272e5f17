"""Keeps the files of a suite's graders with its run, and lays them out again for a later check."""

import ast
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from evalfence.clients.secrets import Scrubber
from evalfence.files.project import Project
from evalfence.pipeline.git import ask
from evalfence.records.run import GraderFiles, Run
from evalfence.suite.grading import rebuilt
from evalfence.suite.load import Suite

# A larger file is data. The working tree's copy serves, if the grader's fingerprint shows it to be the same.
_LARGEST_FILE = 2**18
_SCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
_RELATIVE_IMPORT = re.compile(r"""\b(?:from|import|require)[\s(]*["'](\.\.?(?:/[^"'\n\0]{0,200})?)["']""")


def grader_files(suite: Suite, env: Mapping[str, str]) -> GraderFiles:
    """The text of the files that the graders read, and of the repository's modules that those import."""
    project = Project(suite.project.folder, suite.project.root)
    for key, grader in suite.grading.graders.items():
        if grader.paths():
            rebuilt(suite.grading.infos[key]).load(project, env)
    scrubber = Scrubber(env, suite.secret_variables(), suite.project)
    texts = {}
    waiting = set(project.dependencies)
    seen: set[str] = set()
    while waiting:
        seen |= waiting
        imported: set[str] = set()
        for name in _not_ignored(project.root, waiting):
            text = _text_of(project.root, name)
            if text is not None:
                texts[name] = scrubber.text(text)
                imported.update(_imported_files(project, name, text))
        waiting = imported - seen
    return GraderFiles(project.path_from_root("."), dict(sorted(texts.items())))


def changed_grader_files(baseline: Run, candidate: Run) -> list[str]:
    """The baseline's grader files that the candidate has edited or lost. A fingerprint leaves out imported modules."""
    new = candidate.grader_files.texts
    return [name for name, text in baseline.grader_files.texts.items() if new.get(name) != text]


@contextmanager
def laid_out(files: GraderFiles, working_tree: Path) -> Iterator[Project]:
    """A temporary project that holds these files, and links to the working tree for everything else."""
    with TemporaryDirectory(prefix="evalfence-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch).resolve()
        inside_root = Project(root, root).confine
        folder = root / inside_root(files.folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.texts.items():
            path = root / inside_root(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        _link_the_rest(root, working_tree)
        yield Project(folder, root)


def _link_the_rest(folder: Path, original: Path) -> None:
    for source in original.iterdir():
        path = folder / source.name
        if path.is_dir() and source.is_dir():
            _link_the_rest(path, source)
        elif not path.exists() and source.name not in (".git", "__pycache__"):
            path.symlink_to(source, target_is_directory=source.is_dir())


def _not_ignored(root: Path, names: set[str]) -> list[str]:
    """The files that are inside the repository and not ignored. The others may be private, and runs are shared."""
    inside = [name for name in names if not name.startswith("../")]
    if not inside or not (root / ".git").exists():
        return inside
    options = ("-z", "--cached", "--others", "--exclude-standard")
    listing = ask(root, "ls-files", *options, "--", *(f":(literal){name}" for name in inside)) or ""
    return [name for name in listing.split("\0") if name]


def _text_of(root: Path, name: str) -> str | None:
    """The file's text, or None if it is large or is not UTF-8."""
    path = root / name
    if path.stat().st_size > _LARGEST_FILE:
        return None
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        return None


def _imported_files(project: Project, name: str, source: str) -> Iterator[str]:
    """The files of the repository that a file's imports name."""
    if name.endswith(_SCRIPT_SUFFIXES):
        for specifier in _RELATIVE_IMPORT.findall(source):
            for path in _script_files((project.root / name).parent / specifier):
                yield Path(os.path.relpath(path, project.root)).as_posix()
    if not name.endswith(".py"):
        return
    try:
        tree = ast.parse(source.encode())
    except (SyntaxError, ValueError):  # it may be written for a newer Python than ours
        return
    file = project.root / name
    search_path = {file.parent, project.folder, project.root / "src", project.root}
    search_path.update(package.parent for package in file.parents if (package / "__init__.py").exists())
    for level, module in _imports(tree):
        folders = file.parents[level - 1 : level] if level else search_path
        for folder in folders:
            for path in _module_files(folder, module):
                yield Path(os.path.relpath(path, project.root)).as_posix()


def _script_files(path: Path) -> Iterator[Path]:
    """The files that a JavaScript import may mean. It can leave the suffix out, or write `.js` for `.ts`."""
    stem = path.with_suffix("") if path.suffix in _SCRIPT_SUFFIXES else path
    candidates = [path]
    for suffix in _SCRIPT_SUFFIXES:
        candidates += [Path(f"{stem}{suffix}"), path / f"index{suffix}"]
    return filter(Path.is_file, candidates)


def _imports(tree: ast.AST) -> Iterator[tuple[int, str]]:
    """Each dotted name that is imported, with the number of dots in front of it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = f"{node.module}." if node.module else ""
            yield from ((node.level, package + alias.name) for alias in node.names)


def _module_files(folder: Path, module: str) -> Iterator[Path]:
    """The files that importing `a.b` from this folder would run."""
    path = folder
    for part in module.split("."):
        path /= part
        yield from filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py")))

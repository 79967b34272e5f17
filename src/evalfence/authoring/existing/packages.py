"""How a folder's packages are installed and its programs started, by its lock files and manifests."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalfence.authoring.existing.tree import Tree
from evalfence.authoring.repository import mapping

PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "requirements*.txt")
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "package-lock.json": "npm"}
_NODE_LAUNCHERS = {"npm": ["npx"], "pnpm": ["pnpm", "exec"], "yarn": ["yarn"], "bun": ["bunx"]}
_FOR_TESTS = re.compile(r"dev|test|eval")


class Packages(Struct, frozen=True):
    manager: str
    folder: Path  # where they are installed from
    install: list[str]  # shell commands
    launcher: list[str]  # the words before the name of a package's program


def node_packages(tree: Tree, folder: Path) -> Packages:
    lock = tree.nearest(folder, *_NODE_LOCKS)
    manifest = lock or tree.nearest(folder, "package.json")
    if manifest is None:
        return Packages("npm", folder, [], ["npx"])
    declared = str(tree.package(manifest.parent).get("packageManager")).partition("@")[0]
    manager = _NODE_LOCKS[lock.name] if lock else declared
    if manager not in _NODE_LAUNCHERS:
        manager = "npm"
    if lock is None:
        install = f"{manager} install"
    elif manager == "npm":
        install = "npm ci"
    elif manager == "yarn" and "__metadata:" in tree.text(lock):  # Yarn 2 and later
        install = "yarn install --immutable"
    else:
        install = f"{manager} install --frozen-lockfile"
    return Packages(manager, manifest.parent, [install], _NODE_LAUNCHERS[manager])


def node_dependencies(tree: Tree, folder: Path) -> set[str]:
    """The packages that the folder's package.json or the repository's asks for."""
    packages = [tree.package(folder), tree.package(tree.root)]
    return {name for each in packages for key in ("dependencies", "devDependencies") for name in mapping(each.get(key))}


def python_packages(tree: Tree, folder: Path, with_pytest: bool = True) -> Packages:
    manifest = tree.nearest(folder, *PYTHON_MANIFESTS)
    home = manifest.parent if manifest else folder
    pyproject = _pyproject(tree, home)
    tools = mapping(pyproject.get("tool"))
    lock = tree.nearest(home, "uv.lock", "poetry.lock")
    extras = _for_tests(mapping(pyproject.get("project")).get("optional-dependencies"))
    groups = _for_tests(pyproject.get("dependency-groups"))
    if (lock and lock.name == "uv.lock") or (not lock and "uv" in tools):
        options = ["--locked"] if lock else []
        options += [f"--extra {name}" for name in extras] + [f"--group {name}" for name in groups if name != "dev"]
        return Packages("uv", home, [" ".join(["uv sync", *options])], ["uv", "run"])
    if lock or "poetry" in tools:
        poetry = mapping(tools.get("poetry"))
        options = [f"--extras {name}" for name in extras + _for_tests(poetry.get("extras"))]
        options += [f"--with {name}" for name in groups + _for_tests(poetry.get("group"))]
        return Packages("poetry", home, [" ".join(["poetry install", *options])], ["poetry", "run"])
    files = _requirements_files(home, folder)
    wanted = [f"-r {path.relative_to(home).as_posix()}" for path in files]
    if (home / "setup.py").is_file() or "build-system" in pyproject:
        wanted.append(f'--editable ".[{",".join(extras)}]"' if extras else "--editable .")
    else:  # not a package, so only what it depends on
        project = mapping(pyproject.get("project"))
        lists = [project.get("dependencies", []), *(project["optional-dependencies"][name] for name in extras)]
        wanted += ['"' + str(name).replace('"', "'") + '"' for names in lists for name in names]
    wanted += [f"--group {name}" for name in groups]
    if with_pytest and not any("pytest" in tree.text(path) for path in files):
        wanted.append("pytest")
    install = []
    if groups:  # `--group` came with pip 25.1
        install.append("python -m pip install --upgrade pip")
    if wanted:
        install.append(" ".join(["python -m pip install", *wanted]))
    return Packages("pip", home, install, ["python", "-m"])


def _requirements_files(home: Path, folder: Path) -> list[Path]:
    """The app's own, and those for its tests."""
    patterns = ("*requirements*.txt", "requirements/*.txt", "*/requirements*.txt")
    files = {path for pattern in patterns for path in home.glob(pattern)} | set(folder.glob(patterns[0]))
    usual = (home / "requirements.txt", folder / "requirements.txt", home / "requirements/base.txt")
    return sorted(path for path in files if path in usual or _FOR_TESTS.search(str(path.relative_to(home))))


def _pyproject(tree: Tree, folder: Path) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(tree.text(folder / "pyproject.toml"))
    return {}


def _for_tests(groups: Any) -> list[str]:
    return [name for name in mapping(groups) if _FOR_TESTS.search(name) and re.fullmatch(r"[\w.-]+", name)]

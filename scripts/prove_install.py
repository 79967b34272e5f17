"""Installs evalfence outside the checkout, from a wheel and from a git URL, and uses it as a new user would.

    python scripts/prove_install.py [PYTHON]

PYTHON is the interpreter for the git install. Both installs take the last commit, so commit first.
"""

import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
UV = (sys.executable, "-m", "uv", "--quiet")
COMMIT = (
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--quiet",
    "--message=Add evals",
)


def run(*command: str | Path, cwd: Path, expect: int = 0) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode != expect:
        sys.exit(f"{' '.join(map(str, command))} exited {done.returncode}, not {expect}:\n{done.stdout}{done.stderr}")
    return done.stdout


def require_files(archive: Path, found: set[str], wanted: set[str]) -> None:
    if found != wanted:
        sys.exit(f"{archive.name} lacks {sorted(wanted - found)} and should not hold {sorted(found - wanted)}.")
    print(f"{archive.name}: holds the {len(found)} files that it should.")


def build(scratch: Path) -> Path:
    """The wheel, built from the source archive, once both are known to hold the package and nothing else."""
    clone = scratch / "clone"
    run("git", "clone", "--quiet", ROOT, clone, cwd=scratch)
    run(*UV, "build", "--out-dir", scratch, cwd=clone)
    (wheel,), (sdist,) = scratch.glob("*.whl"), scratch.glob("*.tar.gz")
    sources = set(run("git", "ls-files", "src", cwd=clone).splitlines())
    with zipfile.ZipFile(wheel) as packed:
        require_files(wheel, {f"src/{name}" for name in packed.namelist() if ".dist-info/" not in name}, sources)
    beside = {".gitignore", "CHANGELOG.md", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}
    with tarfile.open(sdist) as tar:
        require_files(sdist, {name.partition("/")[2] for name in tar.getnames()}, sources | beside)
    return wheel


def walk(requirement: str, python: str, scratch: Path) -> None:
    repository, environment = scratch / "repository", scratch / "venv"
    repository.mkdir(parents=True)
    run(*UV, "venv", "--python", python, environment, cwd=scratch)
    run(*UV, "pip", "install", "--python", environment, requirement, cwd=scratch)
    evalfence = environment / "bin" / "evalfence"

    run(evalfence, "demo", cwd=scratch)
    run("git", "init", "--quiet", "--initial-branch=main", cwd=repository)
    run(evalfence, "init", "--action", "OWNER/evalfence@v1", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run(*COMMIT, cwd=repository)
    run("git", "switch", "--quiet", "--create", "change", cwd=repository)
    run(evalfence, "check", cwd=repository)

    starter = repository / "evals" / "starter.py"
    starter.write_text("".join(line for line in starter.read_text().splitlines(True) if '"billing":' not in line))
    report = scratch / "report.html"
    run(evalfence, "check", "--html", report, cwd=repository, expect=1)
    if "billing" not in report.read_text(encoding="utf-8"):
        sys.exit("The HTML report does not name the category that broke.")
    version = run(environment / "bin" / "python", "--version", cwd=scratch).strip()
    print(f"{requirement} on {version}: demo, init, an allow, and a block with its HTML report.")


def main(other_python: str = sys.executable) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        walk(str(build(scratch)), sys.executable, scratch / "wheel")
        walk(f"git+{ROOT.as_uri()}", other_python, scratch / "git")


if __name__ == "__main__":
    main(*sys.argv[1:])

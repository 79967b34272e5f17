"""Set up evalfence in a virtual environment of its own, and run something in it. It needs only Python 3.11+.

  python3 scripts/dev.py demo    see the gate allow one edit and block another
  python3 scripts/dev.py test    run the tests
  python3 scripts/dev.py lint    check style, types, the layers and the lock files
  python3 scripts/dev.py lock    pin the dependencies again

Further arguments go to the demo, to pytest or to the lock script.
"""

import compileall
import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Not .venv, which may be the developer's own.
VENV = ROOT / ".dev-venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / "python")
PINS = "requirements-dev.lock"
OLDEST_PYTHON = (3, 11)
# One more than there are cores, as tests also wait: for a timeout, a pause or a child process.
TEST_WORKERS = min(os.cpu_count() or 1, 8) + 1

TASKS = {
    "demo": [[PYTHON, "-I", "-m", "evalfence", "demo"]],
    "test": [[PYTHON, "-m", "pytest", "--numprocesses", str(TEST_WORKERS), "--dist", "worksteal"]],
    "lint": [
        [PYTHON, "-m", "ruff", "check"],
        [PYTHON, "-m", "ruff", "format", "--check"],
        [PYTHON, "-m", "mypy", "--strict", "src"],
        [str(BIN / "lint-imports")],
        [PYTHON, "scripts/lock.py", "--check"],
    ],
    "lock": [[PYTHON, "scripts/lock.py"]],
}


def make_venv():
    # A virtual environment stops working when its folder moves or its Python changes.
    stamp, identity = VENV / "made-for", ascii([str(ROOT), sys.version])
    if stamp.exists() and stamp.read_text() == identity:
        return
    if subprocess.call([sys.executable, "-m", "venv", "--clear", str(VENV)]):
        sys.exit(f"{VENV} could not be made. On Debian and Ubuntu, install the package python3-venv.")
    (VENV / ".gitignore").write_text("*\n")
    stamp.write_text(identity)


def install(task):
    # The lock task mends the pins, so it cannot depend on their fitting pyproject.toml.
    wanted = {"demo": "--editable=.", "lock": "uv"}.get(task, "--editable=.[dev]")
    digest = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", PINS))).hexdigest()
    stamp = VENV / "installed"
    done = stamp.read_text().split() if stamp.exists() else []
    done = done if digest in done else [digest]
    if wanted in done:
        return
    print(f"Installing into {VENV.name}. The next run skips this.", file=sys.stderr, flush=True)
    stamp.unlink(missing_ok=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
    if subprocess.call([*pip, "--constraint", PINS, wanted], cwd=ROOT):
        sys.exit("The install failed: see pip's message above. If pyproject.toml changed, run the `lock` task.")
    stamp.write_text("\n".join([*done, wanted]))


def main():
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"evalfence needs Python 3.11 or later, and this is {sys.version.split()[0]}. Run a newer one.")
    task, *arguments = sys.argv[1:] or ["--help"]
    if task not in TASKS or (task == "lint" and arguments):
        print(__doc__)
        return 0 if task in ("-h", "--help") else 2
    make_venv()
    install(task)
    # The demo prints a command for the user's own shell, so it keeps that shell's folder and PATH.
    activated = {**os.environ, "PATH": os.pathsep.join([str(BIN), *os.get_exec_path()])}
    if task == "test":
        # The tests start Python thousands of times, and without cached bytecode each start compiles all it imports.
        compileall.compile_dir(ROOT / "src", quiet=2)
        activated.pop("PYTHONDONTWRITEBYTECODE", None)
    folder, env = (None, None) if task == "demo" else (ROOT, activated)
    codes = [subprocess.call([*command, *arguments], cwd=folder, env=env) for command in TASKS[task]]
    return next(filter(None, codes), 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)

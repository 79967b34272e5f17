"""Pin the dependencies of pyproject.toml, for every platform and for Python 3.11 and later.

requirements.lock has hashes and is what the Action installs, with `--no-deps`. requirements-dev.lock pins the tests'
tools.
Run `python3 scripts/dev.py lock` after a dependency changes.
"""

import argparse
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
ACTION, DEV = "requirements.lock", "requirements-dev.lock"
# PyGithub needs it only to sign in as a GitHub App. It is large, and has no wheel for Intel Macs.
UNUSED = "cryptography"
COMMAND = "python3 scripts/dev.py lock"


def resolve(folder, upgrade):
    """uv keeps the pins that it finds in the output file, unless it is told to upgrade."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]

    def pin(name, requirements, *options):
        if (ROOT / name).exists():
            shutil.copy(ROOT / name, folder)
        command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--universal", "--no-annotate"]
        command += ["--python-version", project["requires-python"].removeprefix(">="), "--only-binary", ":all:"]
        command += ["--custom-compile-command", COMMAND, "--output-file", name, *options, *["--upgrade"] * upgrade]
        subprocess.run(command, cwd=folder, input="\n".join(requirements), text=True, check=True)

    pin(ACTION, project["dependencies"], "--generate-hashes", "--no-emit-package", UNUSED)
    pin(DEV, project["dependencies"] + project["optional-dependencies"]["dev"], "--constraints", ACTION)


def main():
    parser = argparse.ArgumentParser(prog=COMMAND, description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--upgrade", action="store_true", help="move every pin to its newest release")
    choice.add_argument("--check", action="store_true", help="write nothing, and fail if a lock file is out of date")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        resolve(folder, arguments.upgrade)
        for name in (ACTION, DEV):
            made = Path(folder, name)
            if not arguments.check:
                shutil.copy(made, ROOT)
            elif made.read_text() != (ROOT / name).read_text():
                sys.exit(f"{name} no longer fits pyproject.toml. Run `{COMMAND}` and commit the result.")


if __name__ == "__main__":
    main()

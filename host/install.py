"""Installs evalfence apart from the job's own packages, and names both Pythons in the step's outputs."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def install() -> Path:
    """A job that gates several suites installs once."""
    home = Path(os.environ["RUNNER_TEMP"], f"evalfence-{sha256(bytes(ROOT)).hexdigest()[:12]}")
    folders = sysconfig.get_paths("venv", vars={"base": str(home)})
    python = Path(folders["scripts"], "python.exe" if os.name == "nt" else "python")
    link = Path(folders["purelib"], "evalfence.pth")
    if not link.exists():
        venv.create(home, clear=True, symlinks=os.name != "nt")
        pip = [sys.executable, "-I", "-m", "pip", "--python", str(python), "install", "--disable-pip-version-check"]
        pinned = ["--only-binary", ":all:", "--require-hashes", "--no-deps", "-r", str(ROOT / "requirements.lock")]
        # With the job's PYTHONPATH, pip would take the packages there for installed.
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        if subprocess.call([*pip, "--quiet", "--no-compile", *pinned], env=env):
            sys.exit("::error::evalfence could not be installed. See pip's message above.")
        link.write_text(f"{ROOT / 'src'}\n")
    return python


if __name__ == "__main__":
    pythons = {"evalfence": install(), "job": shutil.which("python") or shutil.which("python3") or sys.executable}
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
        outputs.writelines(f"{name}={path}\n" for name, path in pythons.items())

"""The user's packages, installed apart from ours."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from evalfence.clients.secrets import Scrubber, user_environment
from evalfence.errors import BrokenSystem, ConfigError
from evalfence.pipeline.session import Options


def with_requirements(options: Options, file: Path, root: Path, venv: Path) -> Options:
    if not file.is_file():
        raise ConfigError(
            f"with: `requirements` names {file.name}, which is not there. Give its path in the repository."
        )
    programs = venv / ("Scripts" if sys.platform == "win32" else "bin")
    python, env = str(programs / "python"), user_environment(options.env)
    for command in (
        [options.interpreter or sys.executable, "-I", "-m", "venv", "--clear", str(venv)],
        [python, "-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-input", "-r", str(file)],
    ):
        try:
            done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise ConfigError(f"with: `interpreter` cannot be started ({error.strerror}). Check its path.") from None
        if done.returncode:
            said = " ".join(Scrubber(options.env).text(done.stderr or done.stdout).splitlines()[-4:])
            raise BrokenSystem(f"The requirements in {file.name} could not be installed: {said}")
    path = os.pathsep.join([str(programs), env.get("PATH", "")])
    return replace(options, interpreter=python, env={**options.env, "PATH": path, "VIRTUAL_ENV": str(venv)})

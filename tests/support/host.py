"""The host action, run as a runner runs it, from a copy that needs no registry."""

import shutil
import site
import sys
from hashlib import sha256
from pathlib import Path

import pytest
import yaml
from uv import find_uv_bin

from tests.support.packages import wheel

ROOT = Path(__file__).parents[2]
MAIN = yaml.safe_load((ROOT / "host/action.yml").read_bytes())["runs"]["main"]


class HostAction:
    """A copy whose lock file pins one local wheel, which lends it the packages that the tests run with."""

    def __init__(self, folder):
        node = shutil.which("node")
        if not node:
            pytest.skip("node is not installed")
        self.folder = folder
        self.command = [node, str(folder / "host" / MAIN)]
        shutil.copytree(ROOT / "host", folder / "host")
        (folder / "src").symlink_to(ROOT / "src")
        lent = wheel(folder, "lent", "1", {"lent.pth": site.getsitepackages()[0]})
        (folder / "requirements.lock").write_text(f"{lent} --hash=sha256:{sha256(lent.read_bytes()).hexdigest()}\n")
        (folder / "tools").mkdir()
        (folder / "tools/uv").symlink_to(find_uv_bin())
        # uv finds a Python here, so it never downloads one.
        (folder / "tools" / f"python3.{sys.version_info.minor}").symlink_to(Path(sys.executable).resolve())

    def env(self, job):
        return {"PATH": f"{self.folder / 'tools'}:{job.env()['PATH']}", "UV_OFFLINE": "1"}

    def run(self, job, inputs=None, env=None, **options):
        return job.run(self.command, inputs, self.env(job) | (env or {}), **options)

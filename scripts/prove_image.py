"""Build the Action's image with buildah, and gate a pull request from inside it against the stand-in GitHub.

Run `python -m scripts.prove_image ROOTFS` as root from the top of the repository. It needs buildah and iproute2.
ROOTFS stands in for the official base image, which therefore stays untested. Make it with

    debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates,git,git-lfs bookworm ROOTFS

The wheels are fetched first. The build and the jobs then run in a network namespace that has only loopback.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from evalfence.authoring.demo.edits import EDITS
from tests.support.github.hub import Hub

ROOT = Path(__file__).resolve().parents[1]
BASE = "docker.io/library/" + re.search(r"^FROM (\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1]
IMAGE = "localhost/evalfence"
ISOLATION = ["--isolation", "chroot", "--network", "host"]
RUNNER_UID = 1001
MOUNTS = ("workspace", "home", "workflow", "file_commands", "runner_temp")
# The official image has these, and Debian's Python does not.
LIKE_THE_OFFICIAL_IMAGE = """
ln -s /usr/bin/python3 /usr/local/bin/python
rm -f /usr/lib/python3*/EXTERNALLY-MANAGED
wheel=$(ls /usr/share/python-wheels/pip-*.whl)
python "$wheel/pip" install --quiet --no-index --root-user-action ignore "$wheel"
"""


@contextmanager
def timed(name):
    """Prints how long the block took, and the CPU time of the processes that it ran."""
    before = os.times()
    yield
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"{name}: {after.elapsed - before.elapsed:.1f} s, {cpu:.1f} s of CPU", flush=True)


class Buildah:
    def __init__(self, folder):
        self.command = ["buildah", "--root", folder / "store", "--runroot", folder / "run"]
        self.command += ["--storage-driver", "overlay"]  # as Docker stores layers

    def __call__(self, *arguments):
        return subprocess.run([*self.command, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def megabytes(self, container):
        return int(self("run", *ISOLATION, container, "--", "du", "-sxm", "--apparent-size", "/").split()[0])


def make_base(buildah, rootfs):
    container = buildah("from", "scratch")
    buildah("add", "--quiet", container, rootfs, "/")
    buildah("run", *ISOLATION, container, "--", "sh", "-ec", LIKE_THE_OFFICIAL_IMAGE)
    size = buildah.megabytes(container)
    buildah("commit", "--quiet", "--rm", container, BASE)
    return size


def build(buildah, folder):
    (folder / "pip.conf").write_text("[global]\nno-index = true\nfind-links = /wheels\n")
    volumes = ["-v", f"{folder}/wheels:/wheels:ro", "-v", f"{folder}/pip.conf:/etc/pip.conf:ro"]
    (folder / "uv.toml").write_text('no-index = true\nfind-links = ["/wheels"]\n')
    volumes += ["-v", f"{folder}/uv.toml:/etc/uv/uv.toml:ro"]
    with timed("Build"):
        buildah("bud", *ISOLATION, "--layers", "--pull-never", *volumes, "-t", IMAGE, ROOT)


def run_job(buildah, job, name):
    """As a runner does it: a new container, the job's folders under /github, and paths rewritten to match."""
    for path in (job.workspace, *job.workspace.rglob("*")):
        os.lchown(path, RUNNER_UID, RUNNER_UID)
    env = {key: re.sub(f"^{re.escape(str(job.folder))}", "/github", value) for key, value in job.env().items()}
    options = [f"--env={key}={value}" for key, value in env.items() if key != "PATH"]
    options += [f"--volume={job.folder / mount}:/github/{mount}" for mount in MOUNTS]
    remote = job.hub.folder / "origin.git"  # the stand-in's remote is a folder, where GitHub's is an address
    options.append(f"--volume={remote}:{remote}:ro")
    entrypoint = json.loads(buildah("inspect", IMAGE))["OCIv1"]["config"]["Entrypoint"]
    container = buildah("from", "--pull-never", IMAGE)
    command = [*buildah.command, "run", *ISOLATION, *options, "--workingdir=/github/workspace", container, "--"]
    with timed(name):
        step = job.run([*command, *entrypoint], container=False)
    buildah("rm", container)
    assert any(job.workspace.glob(".evalfence/*")), f"No report was left in the workspace:\n{step.log}"
    foreign = [path for path in job.workspace.rglob("*") if path.lstat().st_uid != RUNNER_UID]
    assert not foreign, f"The workspace's owner does not own {foreign}"
    return step


def gate_a_pull_request(buildah, hub):
    project = {path.name: path.read_text() for path in (ROOT / "src/evalfence/authoring/demo/project").glob("*.*")}
    hub.commit("main", project)
    step = run_job(buildah, hub.job("push", "main"), "Push")
    assert step.exit_code == 0, step.log
    assert hub.artifacts, step.log

    pull, bodies = None, []
    harmless, harmful = EDITS
    for name, edit, code, state in (("Regression", harmful, 1, "failure"), ("Fix", harmless, 0, "success")):
        head = hub.commit("edit", {"extract.py": project["extract.py"].replace(edit.old, edit.new)})
        pull = pull or hub.open_pr("edit")
        step = run_job(buildah, hub.job("pull_request", pull), name)
        assert (step.exit_code, step.outputs.get("verdict")) == (code, edit.verdict), step.log
        assert hub.statuses(head)[0].state == state, step.log
        assert len(hub.comments(pull)) == 1, step.log
        bodies.append(hub.comments(pull)[0].body)
    assert "Blocked" in bodies[0]
    assert "Allowed" in bodies[1]
    assert not hub.crashes, hub.crashes


def prove(rootfs, folder):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    buildah = Buildah(folder)
    base_size = make_base(buildah, rootfs)
    build(buildah, folder)
    container = buildah("from", "--pull-never", IMAGE)
    print(f"The image adds {buildah.megabytes(container) - base_size} MB to the base")
    with_pip = "/opt/evalfence/bin/python -m venv /tmp/user && /tmp/user/bin/pip --version"
    buildah("run", *ISOLATION, container, "--", "sh", "-ec", with_pip)
    # The jobs below do not reach this import, and it loads the most of what the image has trimmed.
    buildah("run", *ISOLATION, container, "--", "/opt/evalfence/bin/python", "-c", "import scipy.stats")
    buildah("run", *ISOLATION, container, "--", "git", "config", "--system", "filter.lfs.process")
    buildah("rm", container)
    (folder / "hub").mkdir()
    with Hub(folder / "hub") as hub:
        gate_a_pull_request(buildah, hub)
    print("One comment, the status went from failure to success, and the workspace kept its owner.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rootfs", type=Path)
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        return prove(arguments.rootfs, arguments.inside)
    with TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", "--no-deps"]
        download += ["--python-version", re.search(r":([\d.]+)", BASE)[1], "--dest", f"{folder}/wheels"]
        subprocess.run([*download, "-r", ROOT / "requirements.lock", "-r", ROOT / "image/uv.txt"], check=True)
        again = [sys.executable, "-m", "scripts.prove_image", arguments.rootfs, "--inside", folder]
        return subprocess.call(["unshare", "--net", "--mount", *again])


if __name__ == "__main__":
    sys.exit(main())
